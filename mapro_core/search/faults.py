"""Which training rows fail as things stand, and how each fault is doing."""

from collections import Counter
from collections.abc import Collection, Mapping
from functools import cache
from typing import Literal
from weakref import WeakKeyDictionary

from mapro_core.search.history import History
from mapro_core.search.records import Candidate, Fault, Trial
from mapro_core.search.steps import Blamed

FaultStatus = Literal["open", "partly fixed", "fixed", "given up"]

MOST_LOOKS = 3  # A row that three rounds of advice have not mended is a wrong label, or beyond the agents.
MOST_STILL_FAILING = 0.25  # the share of its rows with which a fault still counts as fixed
GOOD_SCORE = 0.75

_STANDING: WeakKeyDictionary[History, tuple[object, Mapping[str, int]]] = WeakKeyDictionary()


def fails(trial: Trial) -> bool:
    return trial.rollout.score is not None and trial.rollout.score < 1


def passes(trial: Trial) -> bool:
    """Well enough for its replies to serve as a model."""
    return (trial.rollout.score or 0) >= GOOD_SCORE


def standing(history: History) -> Mapping[str, int]:
    """For each training row that has a score, the place of the trial that best shows what the incumbent does on it.

    That is the trial of the most similar set, leaving out sets with a mutation that the incumbent lacks and that was
    meant for the row, and sets on other models. It saves running passing rows again after each small change.
    """
    state = len(history.training), history.incumbent, tuple(history.evidence.values())
    known = _STANDING.get(history)
    if known is None or known[0] != state:
        known = _STANDING[history] = state, _standing(history)
    return known[1]


def standing_trials(history: History) -> dict[str, Trial]:
    return {row: history.training[place] for row, place in standing(history).items()}


def _standing(history: History) -> dict[str, int]:
    incumbent = history.incumbent
    own = history.held(incumbent)

    @cache
    def departure(prompts: tuple[int, ...]) -> tuple[int, frozenset[str]]:
        held = history.held(prompts)
        other_roots = sum(history.roots[a] != history.roots[b] for a, b in zip(prompts, incumbent, strict=True))
        aims = (history.evidence[mutation].aim for mutation in held - own if mutation in history.evidence)
        return len(held ^ own) + len(history.candidates) * other_roots, frozenset().union(*aims)

    models_of = cache(history.models)
    best: dict[str, tuple[int, int]] = {}
    for place, trial in history.training.items():
        if models_of(trial.prompts) != models_of(incumbent):
            continue
        distance, aimed_at = departure(trial.prompts)
        row = trial.rollout.row
        usable = trial.rollout.score is not None and not trial.rerun and row not in aimed_at
        if usable and (row not in best or distance <= best[row][0]):
            best[row] = distance, place
    return {row: place for row, (_, place) in best.items()}


def failing_rows(history: History) -> dict[str, int]:
    return {row: place for row, place in standing(history).items() if fails(history.training[place])}


def rows_looked_at(history: History) -> set[str]:
    """Those that were run or read: the rows of which a fault's share is taken."""
    run = (trial.rollout.row for trial in history.training.values() if trial.rollout.score is not None)
    return {*run, *(row for event in history.events(Blamed) for row in event.read)}


def looks(history: History) -> Counter[str]:
    """How often each row has been examined as a failure. One whose answer is in doubt needs no further look."""
    counts: Counter[str] = Counter()
    for event in history.events(Blamed):
        outdated = history.outdated_rows(event)
        counts.update(row for row in event.shown if row not in outdated)
    counts.update(dict.fromkeys(doubted_rows(history), MOST_LOOKS))
    return counts


def doubted_rows(history: History) -> dict[str, int]:
    """By row whose answer looks wrong to the blamer, the latest round in which it said so."""
    return {
        row: event.round
        for event in history.events(Blamed)
        for row in event.doubted
        if row not in history.corrections and row not in event.corrections
    }


def answers_to(history: History, fault: Fault) -> list[Candidate]:
    """The mutations that were proposed for the fault, oldest first."""
    return [candidate for candidate in history.candidates if fault.id in candidate.answers]


def credited_faults(history: History, mutation: int) -> tuple[int, ...]:
    """The faults that it answers. A recast gets no credit for a stated one that no row has shown."""
    found = history.candidates[mutation]
    return tuple(fault for fault in found.answers if fault == found.fault or history.faults[fault].rows)


def statuses(history: History, held: Collection[int]) -> dict[int, FaultStatus]:
    """By fault, for prompts that hold these mutations. A row that was later put down to something else is left out."""
    trials, failing, seen = standing_trials(history), failing_rows(history), looks(history)
    last_blamed = doubted_rows(history)
    for fault in sorted(history.faults.values(), key=lambda fault: fault.round):
        last_blamed.update((row, max(fault.round, last_blamed.get(row, 0))) for row in fault.rows)
    answered = {fault for mutation in held for fault in credited_faults(history, mutation)}
    unpromoted = history.held(history.incumbent) - set(held)
    lacking = {fault for mutation in unpromoted for fault in history.candidates[mutation].answers}

    def status(fault: Fault) -> FaultStatus:
        left = [row for row in fault.rows if row in failing and last_blamed.get(row, 0) <= fault.round]
        answers = {answer.id for answer in answers_to(history, fault)}
        if fault.id in answered:
            fixes = answers.intersection(held)
            retried = {row for row in fault.rows if row in trials and fixes & history.held(trials[row].prompts)}
            if len(retried.intersection(left)) <= MOST_STILL_FAILING * len(retried):
                return "fixed"
            return "open" if all(row in failing for row in fault.rows) else "partly fixed"
        was_tried = not answers.isdisjoint(history.evidence)
        if held and was_tried and fault.rows and not left and fault.id not in lacking:
            return "fixed"  # by another fault's mutation
        is_new = history.first_found[fault.id].round == history.round
        return "given up" if left and not is_new and all(seen[row] >= MOST_LOOKS for row in left) else "open"

    return {fault.id: status(fault) for fault in history.faults.values()}
