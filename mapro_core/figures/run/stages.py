"""The strip of a round's stages on the Run page."""

from collections.abc import Sequence
from dataclasses import dataclass

from mapro_core.search.context import Method
from mapro_core.search.history import History
from mapro_core.search.methods.catalog import METHODS
from mapro_core.search.steering.decisions import Review, Steering
from mapro_core.search.steps import Stage

ABOUT: dict[Stage, str] = {
    "survey": "The incumbent runs on training rows.",
    "blame": "Failures are followed upstream, to the agent with which they start.",
    "mutate": "The mutator proposes changes to the prompts.",
    "try": "Candidates run on training rows, to measure what they fix and break.",
    "score": "The judge ranks each pool and each hand-off.",
    "review": "You accept, edit or veto the mutations.",
    "select": "Max-product picks the best prompt set.",
    "check": "The incumbent meets the champion on validation rows.",
    "test": "The starting prompts and the champion run on the test rows, once.",
}


@dataclass(frozen=True)
class Strip:
    """Each stage is "done", "skipped" for want of work, "now" or "ahead"."""

    round: int
    states: dict[Stage, str]

    @property
    def html(self) -> str:
        def chip(stage: Stage, state: str) -> str:
            about = ABOUT[stage] + (" It was skipped." if state == "skipped" else "")
            return f'<li class="{state}" title="{about}">{stage}</li>'

        return f"<ol>{''.join(chip(stage, state) for stage, state in self.states.items())}</ol>"


def strip(
    method: Method,
    history: History,
    steering: Steering,
    upcoming: Stage | None,
    underway: tuple[int, Stage] | None = None,
) -> Strip:
    """`upcoming` is None for a run that has finished, and `underway` is the round and stage being worked on.

    No other stage is marked as the next, since whether it has anything to do is known only when it starts.
    """
    number = max(0, len(history.rounds) - 1)
    scheduled = [step for past in history.rounds[-1:] for step in past.steps if not step.at_once]
    done = [step.stage for step in scheduled if step.stage != "review"]
    round_underway, now = underway or (number, None)
    if now not in ABOUT or now == "review":  # The step that takes in decisions is not a person's review.
        now = None
    if history.stopped:
        return Strip(number, _ending(history, upcoming, now))
    if round_underway > number:
        number, done = round_underway, []
    is_opening = number == 0 and set(done) <= set(method.opening)
    stages = _with_review(_opening(method, history) if is_opening else list(method.round), steering.review)
    if upcoming == "review" and not now:
        return Strip(number, _states(stages if "review" in stages else [*stages, "review"], done, "review"))
    return Strip(number, _states(stages, done, now))


def _ending(history: History, upcoming: Stage | None, now: Stage | None) -> dict[Stage, str]:
    """A run that has finished shows only its test, since a last check is often not needed."""
    if upcoming is None:
        return {"test": "done" if history.test else "skipped"}
    stages: list[Stage] = ["review", "check", "test"] if upcoming == "review" else ["check", "test"]
    done: list[Stage] = ["check"] if history.steps[-1].stage == "check" else []
    return _states(stages, done, "review" if upcoming == "review" else now)


def _opening(method: Method, history: History) -> list[Stage]:
    """With nothing to choose from and no mutations, round 0 only measures. `mapro` has none there but refinements."""
    always_mutates = "mutate" in method.opening and method is not METHODS["mapro"]
    has_choice = always_mutates or any(len(pool) > 1 for pool in history.pools.values())
    return list(method.opening if has_choice else method.opening[:1])


def _with_review(stages: list[Stage], review: Review) -> list[Stage]:
    """The stages to show, with the review where the run would wait for it."""
    shown: list[Stage] = []
    for stage in stages:
        if stage == "select" and review == "adopted":
            shown.append("review")
        if stage in ABOUT:
            shown.append(stage)
        if stage == "mutate" and review == "all":
            shown.append("review")
    return shown


def _states(stages: list[Stage], done: Sequence[Stage], now: Stage | None) -> dict[Stage, str]:
    last_done = max((place for place, stage in enumerate(stages) if stage in done), default=-1)
    reached = stages.index(now) if now in stages else last_done

    def state(place: int, stage: Stage) -> str:
        if stage == now:
            return "now"
        if place > reached:
            return "ahead"
        return "done" if stage in done or stage == "review" else "skipped"

    return {stage: state(place, stage) for place, stage in enumerate(stages)}
