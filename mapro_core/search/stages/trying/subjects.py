"""A mutation that is being tried: the rows on which it should act, and what it has done to each so far."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from mapro_core.search.context import Search
from mapro_core.search.faults import rows_looked_at, standing_trials
from mapro_core.search.likeness import interleaved, most_like
from mapro_core.search.records import Candidate, Fault
from mapro_core.search.stages.trying.reruns import A_CHANGE
from mapro_core.search.steps import Mutated

FIRST_ROWS = 2  # A rule that works fixes most of its rows, so two usually show it...
ROWS_PER_FAULT = 3  # ...and only one that has fixed none gets the last.
ROWS_PER_SHARE = 25  # A fault on a fifth of all rows gets five, since much depends on it.
ROWS_WITH_NO_FAULT = 8
ROWS_OF_A_RECAST = 12
BEYOND_LUCK = 0.6  # rows fixed, over those expected to pass by luck

Scores = Mapping[str, float]
"""By training row, as things stand."""


@dataclass(eq=False)
class Subject:
    """A mutation, or the two of a pair. It should act on the rows of `aim`, which are `share` of all rows.

    `rows` are those that it is run on. `on_failing` and `on_passing` have its change of score on each so far.
    """

    mutations: tuple[int, ...]
    aim: tuple[str, ...]
    share: float
    rows: list[str]
    fault: Fault | None = None  # found by the blamer, with its rows
    stated: Fault | None = None  # by a person, so that its rows have yet to be found
    is_tidy: bool = False
    is_habit: bool = False  # a refinement that answers no fault of this run
    on_failing: dict[str, float] = field(default_factory=dict)
    on_passing: dict[str, float] = field(default_factory=dict)
    unexplained: list[str] = field(default_factory=list)

    @property
    def fixed(self) -> tuple[str, ...]:
        return tuple(row for row, change in self.on_failing.items() if change >= A_CHANGE)

    @property
    def broken(self) -> tuple[str, ...]:
        return tuple(row for row, change in self.on_passing.items() if change <= -A_CHANGE)

    @property
    def gain(self) -> float:
        return self.share * fmean(self.on_failing.values()) if self.on_failing else 0.0

    def beats(self, luck: float) -> bool:
        return self.gain > 0 and len(self.fixed) - luck * len(self.on_failing) >= BEYOND_LUCK


def subjects_for(search: Search, mutations: Sequence[int], before: Scores) -> list[Subject]:
    """A half of a pair that a person edited is tried with the other half, which has been tried before."""
    history, steering = search.history, search.steering
    wholes = (tuple(sorted(half for half in history.halves(m) if steering.permits(history, half))) for m in mutations)
    return [_subject(search, whole, before) for whole in dict.fromkeys(wholes)]


def reaching(search: Search, mutations: Iterable[int], rows: Iterable[str]) -> list[str]:
    """Without the rows that are routed past the mutations' agents, on which they can change nothing."""
    agents = {search.history.candidates[mutation].agent for mutation in mutations}
    ran = {row: trial.rollout.nodes for row, trial in standing_trials(search.history).items()}
    return [row for row in rows if not ran.get(row) or agents & ran[row]]


def failing_among(scores: Scores) -> list[str]:
    return [row for row, score in scores.items() if score < 1]


def _subject(search: Search, mutations: tuple[int, ...], before: Scores) -> Subject:
    candidate = search.history.candidates[mutations[0]]
    fault = None if candidate.fault is None else search.history.faults[candidate.fault]
    if candidate.edit and candidate.edit.kind == "tidy":
        return Subject(mutations, (), 0.0, failing_among(before)[:FIRST_ROWS], is_tidy=True)
    # A row that a person complained of may pass its metric, and can then show no fix.
    has_rows = fault is not None and fault.decision is None and _may_fail(search, fault.rows, before)
    if fault and has_rows and search.task.options.targeted_trials:
        return _for_its_fault(search, mutations, fault, before)
    if candidate.faults:
        return _for_several_faults(search, mutations, candidate, before)
    stated = fault if fault and fault.decision is not None else None
    subject = _for_any_failure(search, mutations, candidate, stated, before)
    subject.is_habit = candidate.origin == "knowledge" and fault is None
    return subject


def _for_its_fault(search: Search, mutations: tuple[int, ...], fault: Fault, before: Scores) -> Subject:
    """Rows that are known to fail come first, and of those the ones that the mutator was not shown."""
    own, shown = _may_fail(search, fault.rows, before), _last_shown(search)
    rows = sorted(own, key=lambda row: (row not in before, row in shown))
    count = max(ROWS_PER_FAULT, min(ROWS_WITH_NO_FAULT, round(ROWS_PER_SHARE * fault.share)))
    members = search.task.clusters.members
    aim = _may_fail(search, [*own, *(member for row in own for member in members[row])], before)
    return Subject(mutations, aim, fault.share, rows[:count], fault=fault)


def _for_several_faults(search: Search, mutations: tuple[int, ...], recast: Candidate, before: Scores) -> Subject:
    history = search.history
    aim = _may_fail(search, interleaved(history.faults[fault].rows for fault in recast.faults), before)
    share = search.task.clusters.share(aim, rows_looked_at(history))
    return Subject(mutations, aim, share, [row for row in aim if row in before][:ROWS_OF_A_RECAST])


def _for_any_failure(
    search: Search, mutations: tuple[int, ...], candidate: Candidate, stated: Fault | None, before: Scores
) -> Subject:
    """First the rows that a person named, then those most like its words, then any. Never one that it quotes."""
    train = search.task.train_rows
    failing = reaching(search, mutations, failing_among(before))
    quoted = _last_shown(search) if candidate.origin == "rows" else set()
    others = [row for row in map(str, search.rng.permutation(failing)) if row not in quoted]
    named = [row for row in stated.rows if row in before] if stated else []
    alike = []
    if candidate.edit and search.task.options.targeted_trials:
        alike = most_like([[candidate.edit.new]], {row: train[row] for row in others}, ROWS_PER_FAULT)
    rows = list(dict.fromkeys((*named, *alike, *others)))[:ROWS_WITH_NO_FAULT]
    return Subject(mutations, tuple(failing), search.task.clusters.share(failing, before), rows, stated=stated)


def _may_fail(search: Search, rows: Iterable[str], before: Scores) -> tuple[str, ...]:
    return tuple(row for row in dict.fromkeys(rows) if row in search.task.train_rows and before.get(row, 0) < 1)


def _last_shown(search: Search) -> set[str]:
    return {row for event in search.history.events(Mutated)[-1:] for row in event.shown}
