"""What a search among models found: each measured set's score against its cost, and what the test lets it claim."""

import shlex
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import fmean, median
from typing import Any

from mapro_core.runs.view import RunView
from mapro_core.search.history import History
from mapro_core.search.outcome import Champion
from mapro_core.search.records import Comparison, PromptSet, Split, Trial
from mapro_core.search.statistics import mean_band
from mapro_core.wording import dollars_text

LEAST_ROWS = 8  # A set that was run on fewer is not shown.
SPLITS: tuple[Split, ...] = ("test", "validation", "train")  # the most telling first


@dataclass(frozen=True)
class MeasuredSet:
    """A prompt set on the rows of one split. `cost` is the agents' dollars for 1,000 rows, with nothing cached.

    `seconds` is the median time of a row's calls, added up. `role` is "start", "champion" or empty.
    """

    role: str
    models: Mapping[str, str]
    mutations: int
    split: Split
    rows: int
    score: float
    interval: tuple[float, float]
    cost: float
    seconds: float | None


@dataclass(frozen=True)
class Frontier:
    """`before` and `models` are every agent's model, today and in the champion. `sets` has the cheapest first.

    `no_worse` says that the test has ruled out a loss as large as the `margin`, and is None where there is no margin.
    """

    before: Mapping[str, str]
    models: Mapping[str, str]
    margin: float | None
    no_worse: bool | None
    sets: tuple[MeasuredSet, ...]

    @property
    def moved(self) -> dict[str, str]:
        return {agent: spec for agent, spec in self.models.items() if spec != self.before[agent]}

    @property
    def options(self) -> str:
        """What gives the agents these models in a command."""
        return " ".join(f"--model-for {shlex.quote(f'{agent}={spec}')}" for agent, spec in self.moved.items())

    @property
    def cost_change(self) -> str:
        """Empty unless both sets have been tested."""
        tested = {each.role: each.cost for each in self.sets if each.split == "test"}
        if not (tested.get("start") and "champion" in tested):
            return ""
        before, after = tested["start"], tested["champion"]
        share = after / before
        return f"1,000 rows cost {dollars_text(after)} against {dollars_text(before)}, {share:.0%} of today's."

    def to_json(self) -> dict[str, Any]:
        sets = [asdict(each) for each in self.sets]
        return {"models": dict(self.models), "margin": self.margin, "no_worse": self.no_worse, "frontier": sets}


def frontier(run: RunView) -> Frontier | None:
    """None for a run with no choice of models."""
    if not run.setup.models.choices:
        return None
    setup, history, champion = run.setup, run.history, run.champion
    before = setup.agent_models
    sets: dict[PromptSet, MeasuredSet] = {}
    for (split, prompts), trials in _fair_trials(history):
        if prompts not in sets and len(trials) >= LEAST_ROWS:
            score, low, high = mean_band([trial.rollout.score or 0.0 for trial in trials])
            times = [trial.seconds for trial in trials if trial.seconds is not None]
            sets[prompts] = MeasuredSet(
                role=_role(history, champion, prompts),
                models=before | history.models(prompts),
                mutations=sum(not history.candidates[mutation].is_move for mutation in history.held(prompts)),
                split=split,
                rows=len(trials),
                score=score,
                interval=(low, high),
                cost=1000 * fmean(trial.dollars or 0.0 for trial in trials),
                seconds=median(times) if times and not run.simulated else None,
            )
    margin = setup.options.margin
    no_worse = None if margin is None else bool(champion.test and is_no_worse(champion.test, margin))
    ranked = tuple(sorted(sets.values(), key=lambda each: each.cost))
    return Frontier(before, before | champion.models, margin, no_worse, ranked)


def is_no_worse(test: Comparison, margin: float) -> bool:
    """The interval spans the worst that the unscored rows could have been."""
    return test.interval[0] > -margin


def margin_claim(test: Comparison, margin: float) -> str:
    if is_no_worse(test, margin):
        return f"No worse, within {100 * margin:g} points"
    loss = f"A loss of {100 * margin:g} points"
    return f"{loss} or more" if test.interval[1] <= -margin else f"{loss} is not ruled out"


def _role(history: History, champion: Champion, prompts: PromptSet) -> str:
    as_run = history.as_run(prompts)
    if as_run == history.as_run(history.start):
        return "start"
    return "champion" if as_run == (champion.prompts, champion.models) else ""


def _fair_trials(history: History) -> list[tuple[tuple[Split, PromptSet], list[Trial]]]:
    """By split and set. Training rows count only from the opening, since later ones are picked for their faults."""
    found: dict[tuple[Split, PromptSet], list[Trial]] = {}
    for step in history.steps:
        is_opening = step.round == 0
        for trial in step.trials:
            if trial.rollout.score is not None and not trial.rerun and (is_opening or trial.split != "train"):
                found.setdefault((trial.split, trial.prompts), []).append(trial)
    return sorted(found.items(), key=lambda entry: SPLITS.index(entry[0][0]))
