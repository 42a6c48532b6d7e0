"""The state of a search: everything that its steps have produced so far."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.records import (
    Blame,
    Candidate,
    Check,
    Comparison,
    Demonstrations,
    Estimate,
    HandoffJudgement,
    PoolJudgement,
    PromptSet,
    Selection,
    Split,
    Step,
    Trial,
)


@dataclass
class Round:
    """One turn of the loop. Round 0 only rolls out the starting prompts and fills the pools."""

    number: int
    steps: list[Step] = field(default_factory=list)
    judgements: dict[str, PoolJudgement] = field(default_factory=dict)
    handoff_judgements: dict[tuple[str, str], HandoffJudgement] = field(default_factory=dict)
    demonstrations: dict[str, Demonstrations] = field(default_factory=dict)
    selection: Selection | None = None
    check: Check | None = None


class History:
    """A fold over steps. `opinions` and `effects` hold the judged and the measured worth of each edit."""

    def __init__(self, pipeline: Pipeline, steps: Iterable[Step] = ()) -> None:
        self.pipeline = pipeline
        self.candidates = [Candidate(i, agent.name, agent.prompt, "start") for i, agent in enumerate(pipeline.agents)]
        self.lineages: list[tuple[int, ...]] = [() for _ in self.candidates]
        self.start: PromptSet = tuple(range(len(self.candidates)))
        self.incumbent = self.champion = self.start
        self.pools: dict[str, tuple[int, ...]] = {name: (i,) for i, name in enumerate(pipeline.names)}
        self.steps: list[Step] = []
        self.rounds: list[Round] = []
        self.trials: list[Trial] = []
        self.results: dict[tuple[Split, PromptSet], dict[str, Trial]] = {}
        self.blames: list[Blame] = []
        self.demonstrations: dict[str, Demonstrations] = {}
        self.opinions: dict[int, Estimate] = {}
        self.effects: dict[int, Estimate] = {}
        self.accepted: set[int] = set()
        self.written: dict[int, int] = {}  # decision -> the candidate that a person wrote by it
        self.adopted: set[int] = set()
        self.selection: Selection | None = None
        self.stopped: str | None = None
        self.test: Comparison | None = None
        for step in steps:
            self.add(step)

    @property
    def finished(self) -> bool:
        return bool(self.steps) and self.steps[-1].stage == "test"

    @property
    def last_judged(self) -> Round | None:
        return next((turn for turn in reversed(self.rounds) if turn.judgements), None)

    def prompts(self, prompt_set: PromptSet) -> dict[str, str]:
        return {name: self.candidates[i].text for name, i in zip(self.pipeline.names, prompt_set, strict=True)}

    def root(self, candidate: int) -> int:
        """The starting or given prompt from which the candidate descends."""
        first = self.candidates[next(iter(self.lineages[candidate]), candidate)]
        return first.id if first.parent is None else first.parent

    def scores(self, split: Split, prompt_set: PromptSet) -> dict[str, float]:
        """The set's score on each row of the split that it has a score for."""
        trials = self.results.get((split, prompt_set), {})
        return {row: trial.rollout.score for row, trial in trials.items() if trial.rollout.score is not None}

    def add(self, step: Step) -> None:
        for candidate in step.candidates:
            above = () if candidate.parent is None else self.lineages[candidate.parent]
            self.lineages.append((*above, candidate.id))
            self.candidates.append(candidate)
            if candidate.decision is not None:
                self.written[candidate.decision] = candidate.id
        for trial in step.trials:
            self.results.setdefault((trial.split, trial.prompts), {})[trial.rollout.row] = trial
        self.trials += step.trials
        self.blames += step.blames
        self.pools.update(step.pools or {})
        self.opinions.update(step.opinions)
        self.effects.update(step.effects)
        self.accepted.update(step.accepted)
        if step.incumbent:
            self.incumbent = step.incumbent
            self.adopted.update(edit for i in step.incumbent for edit in self.lineages[i])
        if step.check and step.check.outcome == "promoted":
            self.champion = step.check.challenger
        self.selection = step.selection or self.selection
        self.stopped = step.stopped or self.stopped
        self.test = step.test or self.test
        self._add_to_round(step)
        self.demonstrations.update(step.demonstrations)
        self.steps.append(step)

    def _add_to_round(self, step: Step) -> None:
        if step.round == len(self.rounds):
            self.rounds.append(Round(step.round, demonstrations=dict(self.demonstrations)))
        turn = self.rounds[step.round]
        turn.steps.append(step)
        turn.judgements.update((j.agent, j) for j in step.judgements)
        turn.handoff_judgements.update(((j.source, j.target), j) for j in step.handoff_judgements)
        turn.selection = step.selection or turn.selection
        turn.check = step.check or turn.check
