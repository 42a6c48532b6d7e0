"""Try: run each mutation on its fault's rows, and on passing rows that it might break.

Mutations for different faults share rollouts, and are parted only when something breaks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from statistics import fmean

from mapro_core.search.context import Search
from mapro_core.search.faults import most_like, standing, texts_of
from mapro_core.search.pools import bundled, untried
from mapro_core.search.records import Evidence, Fault, PromptSet
from mapro_core.search.stages.luck import A_CHANGE, luck_rate, lucky_rows
from mapro_core.search.steps import Mutated, Tried

FIRST_ROWS = 2  # A rule that works fixes most of its rows, so two usually show it...
ROWS_PER_FAULT = 4  # ...and only one that has fixed none gets the rest.
ROWS_WITH_NO_FAULT = 8
PASSING_ROWS = 8
TIDY_ROWS = 16
LOOKALIKE_WEIGHT = 0.5  # The passing rows tried are those most at risk, so others break less often.
WORTH_PARTING = 0.25  # the loss, as a share of the gain, from which the mutation behind it is looked for
MOST_PARTED = 2  # rows: one mutation is usually behind them all
BEYOND_LUCK = 0.6  # rows fixed, over those expected to pass by luck
FIRST_SHARE = 0.6  # of the rollouts that can be paid for, on failing rows


@dataclass(eq=False)
class _Subject:
    """A mutation, or the two of a pair, and its change of score on each row so far."""

    mutations: tuple[int, ...]
    fault: Fault | None
    aim: tuple[str, ...]
    share: float
    rows: list[str]
    is_tidy: bool = False
    on_failing: dict[str, float] = field(default_factory=dict)
    on_passing: dict[str, float] = field(default_factory=dict)
    unexplained: list[str] = field(default_factory=list)

    @property
    def fixed(self) -> tuple[str, ...]:
        return tuple(row for row, change in self.on_failing.items() if change >= A_CHANGE)

    @property
    def broken(self) -> tuple[str, ...]:
        return tuple(row for row, change in self.on_passing.items() if change <= -A_CHANGE)

    def beats(self, luck: float) -> bool:
        return self.gain > 0 and len(self.fixed) - luck * len(self.on_failing) >= BEYOND_LUCK

    @property
    def gain(self) -> float:
        return self.share * fmean(self.on_failing.values() or [0.0])


def try_mutations(search: Search) -> Tried | None:
    if not (mutations := untried(search)):
        return None
    trial = _Trying(search)
    subjects = trial.subjects(mutations)
    trial.run_failing_rows(subjects, FIRST_ROWS)
    trial.run_failing_rows(subjects, ROWS_PER_FAULT)
    # A mutation that fixes nothing may also have spoiled the others' rows.
    trial.run_failing_rows([subject for subject in subjects if subject.fixed], 0)
    trial.discount_luck(subjects)
    hopeful = [subject for subject in subjects if subject.is_tidy or subject.beats(luck_rate(search))]
    trial.run_passing_rows(hopeful)
    evidence = {m: trial.evidence(subject, subject in hopeful) for subject in subjects for m in subject.mutations}
    search.history.evidence.update(evidence)
    pools, belief = bundled(search, also=mutations)
    view = belief.view(search.rng, measured=True)
    effects = {m: view.effect(m) for m, found in evidence.items() if found.failing or found.passing}
    return Tried(evidence=evidence, effects=effects, faults=trial.narrowed_faults(subjects), pools=pools)


class _Trying:
    def __init__(self, search: Search) -> None:
        history = search.history
        self.search, self.rows = search, search.task.train_rows
        known = {row: history.training[place].rollout.score for row, place in standing(history).items()}
        self.before = {row: score for row, score in known.items() if score is not None and row in self.rows}
        self.failing = [row for row, score in self.before.items() if score < 1]
        self.cleared: set[str] = set()  # rows that the blamer expected to fail, and that pass

    def subjects(self, mutations: Sequence[int]) -> list[_Subject]:
        history = self.search.history
        steering = self.search.steering

        def with_other_half(mutation: int) -> tuple[int, ...]:
            """A half that a person edited is tried with the other half, which has been tried before."""
            pair = history.candidates[mutation].pair
            halves = (c.id for c in history.candidates if pair is not None and c.pair == pair)
            return tuple(half for half in halves if steering.permits(history, half)) or (mutation,)

        return [self._subject(group) for group in dict.fromkeys(map(with_other_half, mutations))]

    def run_failing_rows(self, subjects: Sequence[_Subject], depth: int) -> None:
        """Run these mutations on the rows that they have not fixed so far, and on `depth` rows if they have fixed none.

        A row that the blamer only read is run with the incumbent too. The money goes round the mutations in turn.
        """
        search, incumbent = self.search, self.search.history.incumbent
        prompts = {subject: self._with(group) for group in self._groups(subjects) for subject in group}

        def due(subject: _Subject) -> list[str]:
            if not subject.fixed:
                return subject.rows[:depth] if subject.fault else subject.rows
            return [row for row in subject.on_failing if row not in subject.fixed]

        by_turns = zip_longest(*([(subject, row) for row in due(subject)] for subject in subjects))
        jobs: list[tuple[PromptSet, str]] = []
        for subject, row in (job for turn in by_turns for job in turn if job):
            jobs += [(prompts[subject], row)] if row in self.before else [(incumbent, row), (prompts[subject], row)]
        unknown = [job for job in dict.fromkeys(jobs) if search.score(*job) is None]
        self._run(unknown[: round(FIRST_SHARE * search.budget.rollouts)])
        for subject in subjects:
            for row in dict.fromkeys((*subject.rows, *subject.aim)):  # Another fault's row may be this one's too.
                before, after = self.before.get(row, search.score(incumbent, row)), search.score(prompts[subject], row)
                if before is not None and after is not None:
                    (subject.on_failing if before < 1 else subject.on_passing)[row] = after - before
                    self.cleared.update([row] if before == 1 and row not in self.before else [])

    def discount_luck(self, subjects: Sequence[_Subject]) -> None:
        candidates = self.search.history.candidates
        fixed = {row: {candidates[m].agent for m in subject.mutations} for subject in subjects for row in subject.fixed}
        lucky = lucky_rows(self.search, fixed)
        for subject in subjects:
            subject.on_failing = {row: change for row, change in subject.on_failing.items() if row not in lucky}

    def run_passing_rows(self, subjects: Sequence[_Subject]) -> None:
        groups = self._groups(subjects)
        each = self.search.budget.rollouts // max(1, len(groups))
        rows = [self._at_risk(group)[:each] for group in groups]
        self._run([(self._with(group), row) for group, its in zip(groups, rows, strict=True) for row in its])
        for group, its in zip(groups, rows, strict=True):
            changes = {row: change for row in its if (change := self._change(group, row)) is not None}
            broken = [row for row, change in changes.items() if change <= -A_CHANGE]
            loss = self._loss(changes.values())
            culprits = dict.fromkeys(broken, group[0]) if len(group) == 1 else {}
            if len(group) > 1 and loss >= WORTH_PARTING * sum(subject.gain for subject in group):
                culprits = self._part(group, broken[:MOST_PARTED])
                culprits |= self._mended_without(group, set(culprits.values()), broken[MOST_PARTED:])
            for subject in group:
                subject.unexplained = [row for row in broken if row not in culprits]
                own = (row for row in changes if row not in subject.unexplained)
                subject.on_passing |= {
                    row: changes[row] if culprits.get(row, subject) is subject else 0.0 for row in own
                }

    def evidence(self, subject: _Subject, is_hopeful: bool) -> Evidence:
        if subject.is_tidy:
            worked = bool(subject.on_passing) and len(subject.broken) <= len(subject.fixed)
        else:
            worked = is_hopeful and subject.gain > self._loss(subject.on_passing.values())
        return Evidence(
            worked,
            tuple(subject.on_failing),
            subject.fixed,
            tuple(subject.on_passing),
            subject.broken,
            tuple(subject.unexplained),
            tuple(row for row in subject.aim if row not in self.cleared),
            subject.share * fmean([row not in self.cleared for row in subject.aim] or [True]),
        )

    def narrowed_faults(self, subjects: Sequence[_Subject]) -> tuple[Fault, ...]:
        faults = (s.fault for s in subjects if s.fault and self.cleared.intersection(s.fault.rows))
        return tuple(replace(f, rows=tuple(row for row in f.rows if row not in self.cleared)) for f in faults)

    def _subject(self, mutations: tuple[int, ...]) -> _Subject:
        """Rows that the mutator was not shown come first, and of those the ones known to fail."""
        search, history = self.search, self.search.history
        candidate = history.candidates[mutations[0]]
        fault = None if candidate.fault is None else history.faults[candidate.fault]
        shown = {row for event in history.events(Mutated)[-1:] for row in event.shown}
        if candidate.edit and candidate.edit.kind == "tidy":
            return _Subject(mutations, None, (), 0.0, self.failing[:FIRST_ROWS], is_tidy=True)
        if fault and fault.decision is None and search.task.options.targeted_trials:
            aim = tuple(row for row in fault.rows if self.before.get(row, 0) < 1 and row in self.rows)
            rows = sorted(aim, key=lambda row: (row not in self.before, row in shown))[:ROWS_PER_FAULT]
            return _Subject(mutations, fault, aim, fault.share, rows)
        is_in_prompt = shown if candidate.origin == "rows" else set()
        others = [row for row in map(str, search.rng.permutation(self.failing)) if row not in is_in_prompt]
        stated = [row for row in fault.rows if row in self.before] if fault and fault.decision else []
        wording = [candidate.edit.new] if candidate.edit and search.task.options.targeted_trials else []
        alike = most_like([wording], {row: self.rows[row] for row in others}, ROWS_PER_FAULT if wording else 0)
        rows = list(dict.fromkeys((*stated, *alike, *others)))[:ROWS_WITH_NO_FAULT]
        return _Subject(mutations, None, tuple(self.failing), len(self.failing) / max(1, len(self.before)), rows)

    def _groups(self, subjects: Sequence[_Subject]) -> list[list[_Subject]]:
        """Those that share rollouts. One with no rows of its own runs alone, or nothing could be put down to it."""
        together = [subject for subject in subjects if subject.fault]
        held = self.search.history.held(self._with(together))
        together = [subject for subject in together if held.issuperset(subject.mutations)]
        alone = [[subject] for subject in subjects if subject not in together]
        return [together, *alone] if together else alone

    def _at_risk(self, group: Sequence[_Subject]) -> list[str]:
        """The best rows outside the faults: half like the faults' own, and half as they come."""
        history = self.search.history
        if group[0].is_tidy:
            fixed = (
                row
                for m in sorted(history.held(history.incumbent))
                if m in history.evidence
                for row in history.evidence[m].fixed[:2]
            )
            return [row for row in dict.fromkeys((*fixed, *self.before)) if self.before.get(row) == 1][:TIDY_ROWS]
        tried = {row for subject in group for row in subject.rows}
        others = sorted((row for row in self.before if row not in tried), key=lambda row: -self.before[row])
        good = [
            row
            for place, row in enumerate(others)
            if self.before[row] == 1 or (place < PASSING_ROWS and self.before[row])
        ]
        faults = [texts_of(self.rows, subject.rows) for subject in group]
        alike = most_like(faults, {row: self.rows[row] for row in good}, PASSING_ROWS // 2)
        return list(dict.fromkeys((*alike, *map(str, self.search.rng.permutation(good)))))[:PASSING_ROWS]

    def _part(self, group: Sequence[_Subject], rows: Sequence[str]) -> dict[str, _Subject]:
        """Halve the suspects for each row until one is left. It is the culprit if it breaks the row by itself."""
        suspects = dict.fromkeys(rows, group)
        culprits = {}
        while suspects and self.search.budget.rollouts >= len(suspects):
            halves = {row: its[: (len(its) + 1) // 2] for row, its in suspects.items()}
            self._run([(self._with(half), row) for row, half in halves.items()])
            for row, half in halves.items():
                breaks = (self._change(half, row) or 0) <= -A_CHANGE
                suspects[row] = half if breaks else suspects[row][len(half) :]
                if breaks and len(half) == 1:
                    culprits[row] = half[0]
            suspects = {row: its for row, its in suspects.items() if its and row not in culprits}
        return culprits

    def _mended_without(
        self, group: Sequence[_Subject], culprits: set[_Subject], rows: Sequence[str]
    ) -> dict[str, _Subject]:
        """A lone culprit also answers for the other broken rows that pass without it."""
        if len(culprits) != 1:
            return {}
        rest, rows = [subject for subject in group if subject not in culprits], rows[: self.search.budget.rollouts]
        self._run([(self._with(rest), row) for row in rows])
        return {row: next(iter(culprits)) for row in rows if self._change(rest, row) == 0}

    def _loss(self, changes: Iterable[float]) -> float:
        """On the whole score."""
        found = list(changes)
        at_risk = fmean([score > 0 for score in self.before.values()] or [False])
        return -LOOKALIKE_WEIGHT * at_risk * sum(found) / max(PASSING_ROWS, len(found))

    def _change(self, group: Sequence[_Subject], row: str) -> float | None:
        after = self.search.score(self._with(group), row)
        return None if after is None else after - self.before[row]

    def _with(self, group: Sequence[_Subject]) -> PromptSet:
        return self.search.with_mutations([mutation for subject in group for mutation in subject.mutations])

    def _run(self, jobs: Iterable[tuple[PromptSet, str]]) -> None:
        self.search.roll_out((prompts, self.rows[row]) for prompts, row in jobs)
