"""Try: run each mutation on its fault's rows, and on passing rows that it might break.

Mutations for different faults share rollouts, and are parted only when something breaks.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from mapro_core.search.belief.posterior import Belief
from mapro_core.search.context import Search
from mapro_core.search.faults import rows_looked_at, standing_trials
from mapro_core.search.likeness import interleaved, most_like
from mapro_core.search.pools import next_pools, untried
from mapro_core.search.records import Evidence, Fault, PromptSet
from mapro_core.search.stages.trying.at_risk import PASSING_ROWS, rows_at_risk
from mapro_core.search.stages.trying.breakage import culprits
from mapro_core.search.stages.trying.reruns import A_CHANGE, luck_rate, rerun_scores
from mapro_core.search.stages.trying.subjects import FIRST_ROWS, Subject, failing_among, reaching, subjects_for
from mapro_core.search.steps import Tried

FAILING_SHARE = 0.6  # of the rollouts that can be paid for: the rest are for passing rows
# For the rows of a fault that a person stated, and that no row so far has shown.
SEARCH_WAVES, SEARCH_ROWS, SEARCH_SHARE = 3, 12, 0.25
# Any change of wording tips a few rows either way. A habit was not written for the rows that it fixes, so it must do
# clearly more than that.
HABIT_FIXES, HABIT_GAIN, HABIT_FIXES_PER_BREAK = 2, 0.05, 3

Group = Sequence[Subject]
"""Mutations that are in the prompts together."""


def try_mutations(search: Search) -> Tried | None:
    mutations = untried(search)
    return try_these(search, mutations) if mutations else None


def try_these(search: Search, mutations: Sequence[int], keep_pools: bool = False) -> Tried:
    trying = _Trying(search)
    subjects = subjects_for(search, mutations, trying.before)
    trying.run_failing_rows(subjects)
    trying.search_for_rows([subject for subject in subjects if subject.stated])
    trying.withdraw_shared_credit(subjects)
    trying.discount_luck(subjects)
    luck = luck_rate(search)
    promising = [subject for subject in subjects if _is_promising(subject, luck)]
    trying.run_rows_like_their_text([subject for subject in promising if subject.is_habit])
    trying.run_passing_rows(promising)
    evidence = {m: trying.evidence(subject, subject in promising) for subject in subjects for m in subject.mutations}
    search.history.evidence.update(evidence)
    search.history.to_retry.difference_update(evidence)
    if keep_pools:
        pools, belief = None, Belief(search.task, search.history, search.history.pools)
    else:
        pools, belief = next_pools(search, also=mutations)
    view = belief.view(search.rng, measured=True)
    effects = {m: view.effect(m) for m, found in evidence.items() if found.failing or found.passing}
    return Tried(evidence=evidence, effects=effects, faults=trying.revised_faults(subjects), pools=pools)


def _is_promising(subject: Subject, luck: float) -> bool:
    """Whether it is worth running on passing rows."""
    if subject.is_tidy:
        return True
    enough_fixes = min(HABIT_FIXES, len(subject.on_failing))
    if subject.is_habit and (len(subject.fixed) < enough_fixes or subject.gain < HABIT_GAIN):
        return False
    return subject.beats(luck)


class _Trying:
    def __init__(self, search: Search) -> None:
        self.search, self.rows = search, search.task.train_rows
        known = {row: trial.rollout.score for row, trial in standing_trials(search.history).items()}
        self.before = {row: score for row, score in known.items() if score is not None and row in self.rows}
        self._cleared: set[str] = set()  # rows that the blamer expected to fail, and that pass
        self._sets: dict[tuple[int, ...], PromptSet] = {}

    def run_failing_rows(self, subjects: Group) -> None:
        """One mutation that fixes nothing may spoil the others' rows, so a second wave leaves such mutations apart."""

        def first_rows(subject: Subject) -> Sequence[str]:
            """A fault's last row is kept for the second wave."""
            return subject.rows[:-1] if subject.fault and len(subject.rows) > FIRST_ROWS else subject.rows

        self._measure({subject: (group, first_rows(subject)) for group in self._groups(subjects) for subject in group})
        fixed_some = [subject for subject in self._together(subjects) if subject.fixed]
        fixed_none = [subject for subject in subjects if subject.fault and not subject.fixed]
        second_wave = {subject: ([*fixed_some, subject], subject.rows) for subject in fixed_none}
        for subject in fixed_some:
            second_wave[subject] = fixed_some, [row for row in subject.on_failing if row not in subject.fixed]
        self._measure(second_wave)

    def search_for_rows(self, subjects: Group) -> None:
        """While a mutation has fixed nothing, survey the fresh rows most like its fault, and try the failures."""
        search = self.search
        for _ in range(SEARCH_WAVES):
            if not (fixed_none := [subject for subject in subjects if not subject.fixed]):
                return
            fresh = {name: row for name, row in self.rows.items() if name not in self.before}
            count = min(SEARCH_ROWS, int(SEARCH_SHARE * search.budget.rollouts))
            rows = most_like([[subject.stated.text] for subject in fixed_none if subject.stated], fresh, count)
            self._run((search.history.incumbent, row) for row in rows)
            scores = search.history.scores("train", search.history.incumbent)
            self.before |= {row: scores[row] for row in rows if row in scores}
            for subject in fixed_none:
                failing = reaching(search, subject.mutations, failing_among(self.before))
                subject.rows += [row for row in failing if row not in subject.rows][:SEARCH_ROWS]
                subject.aim, subject.share = tuple(failing), self._share(failing)
            self._measure({subject: ([subject], subject.rows) for subject in fixed_none})

    def withdraw_shared_credit(self, subjects: Group) -> None:
        """Two faults may share rows. A mutation that has fixed only such rows must be needed for one of them."""
        credited = [subject for subject in self._together(subjects) if subject.fixed]
        for subject in sorted(credited, key=lambda each: len(each.fixed)):
            others = [other for other in credited if other is not subject]
            if not all(any(row in other.fixed for other in others) for row in subject.fixed):
                continue
            self._run([(self._with(others), row) for row in subject.fixed][: self.search.budget.rollouts])
            for row in subject.fixed:
                subject.on_failing[row] -= max(0.0, self._change(others, row) or 0.0)
            if not subject.fixed:
                credited.remove(subject)

    def discount_luck(self, subjects: Group) -> None:
        """A row that the incumbent now does as well on says nothing. Of any other, only the gain beyond that counts."""
        candidates = self.search.history.candidates
        fixed = {row: {candidates[m].agent for m in subject.mutations} for subject in subjects for row in subject.fixed}
        for row, score in rerun_scores(self.search, fixed).items():
            luck = score - (self._score_before(row) or 0.0)
            for subject in subjects:
                if luck >= A_CHANGE and row in subject.on_failing:
                    subject.on_failing[row] -= luck
                    if subject.on_failing[row] < A_CHANGE:
                        del subject.on_failing[row]

    def run_rows_like_their_text(self, subjects: Group) -> None:
        """A wrong rule mends some failing rows by chance. The rows most like its words, run or not, show its harm."""
        for subject in subjects:
            edit = self.search.history.candidates[subject.mutations[0]].edit
            others = {name: row for name, row in self.rows.items() if name not in subject.rows}
            subject.rows += most_like([[edit.new if edit else ""]], others, PASSING_ROWS)
        self._measure({subject: ([subject], subject.rows) for subject in subjects})

    def run_passing_rows(self, subjects: Group) -> None:
        groups = self._groups(subjects)
        each = self.search.budget.rollouts // max(1, len(groups))
        at_risk = [dict(list(rows_at_risk(self.search, group, self.before).items())[:each]) for group in groups]
        self._run([(self._with(group), row) for group, rows in zip(groups, at_risk, strict=True) for row in rows])
        for group, rows in zip(groups, at_risk, strict=True):
            changes = {row: change for row in rows if (change := self._change(group, row)) is not None}
            broken = {row: rows[row] for row, change in changes.items() if change <= -A_CHANGE}
            broken_by = broken if len(group) == 1 else culprits(group, broken, self._breaks)
            for subject in group:
                subject.unexplained = [row for row in broken if row not in broken_by]
                for row, change in changes.items():
                    if row in broken_by:
                        subject.on_passing[row] = change if broken_by[row] is subject else 0.0
                    elif row not in broken:
                        # A gain that may be another's must not make up for this one's harm.
                        subject.on_passing[row] = change if len(group) == 1 else min(0.0, change)

    def evidence(self, subject: Subject, is_promising: bool) -> Evidence:
        aim = tuple(row for row in subject.aim if row not in self._cleared)
        return Evidence(
            worked=is_promising and self._is_worth_its_harm(subject),
            failing=tuple(subject.on_failing),
            fixed=subject.fixed,
            passing=tuple(subject.on_passing),
            broken=subject.broken,
            unexplained=tuple(subject.unexplained),
            aim=aim,
            share=subject.share * len(aim) / len(subject.aim) if subject.aim else subject.share,
        )

    def revised_faults(self, subjects: Group) -> tuple[Fault, ...]:
        """A fault loses the rows that turned out to pass. One that a person stated gains those that were fixed."""
        revised = []
        for subject in subjects:
            if (fault := subject.fault) and self._cleared.intersection(fault.rows):
                revised.append(replace(fault, rows=tuple(row for row in fault.rows if row not in self._cleared)))
            if (stated := subject.stated) and subject.fixed:
                rows = tuple(dict.fromkeys((*stated.rows, *subject.fixed)))
                revised.append(replace(stated, rows=rows, share=self._share(rows)))
        return tuple(revised)

    def _measure(self, plan: Mapping[Subject, tuple[Group, Sequence[str]]]) -> None:
        """Run each subject's rows with its group in place. The money goes round the subjects.

        A row that the blamer only read is run with the incumbent too.
        """
        search, incumbent = self.search, self.search.history.incumbent
        prompts = {subject: self._with(group) for subject, (group, _) in plan.items()}
        jobs: list[tuple[PromptSet, str]] = []
        for subject, row in interleaved([(subject, row) for row in rows] for subject, (_, rows) in plan.items()):
            if row not in self.before:
                jobs.append((incumbent, row))
            jobs.append((prompts[subject], row))
        unknown = [job for job in dict.fromkeys(jobs) if search.score(*job) is None]
        self._run(unknown[: round(FAILING_SHARE * search.budget.rollouts)])
        for subject in plan:
            for row in dict.fromkeys((*subject.rows, *subject.aim)):  # Another fault's row may be this one's too.
                self._note(subject, row, search.score(prompts[subject], row))

    def _note(self, subject: Subject, row: str, after: float | None) -> None:
        before = self._score_before(row)
        if before is None or after is None:
            return
        if before < 1:
            subject.on_failing[row] = after - before
        else:
            subject.on_passing[row] = after - before
            if row not in self.before:
                self._cleared.add(row)

    def _together(self, subjects: Group) -> list[Subject]:
        """Those that share rollouts. One with no rows of its own runs alone, or nothing could be put down to it."""
        aimed = [subject for subject in subjects if subject.fault]
        held = self.search.history.held(self._with(aimed))
        return [subject for subject in aimed if held.issuperset(subject.mutations)]

    def _groups(self, subjects: Group) -> list[list[Subject]]:
        together = self._together(subjects)
        alone = [[subject] for subject in subjects if subject not in together]
        return [together, *alone] if together else alone

    def _breaks(self, jobs: Mapping[str, Group]) -> dict[str, bool]:
        self._run([(self._with(group), row) for row, group in jobs.items()][: self.search.budget.rollouts])
        changes = {row: self._change(group, row) for row, group in jobs.items()}
        return {row: change <= -A_CHANGE for row, change in changes.items() if change is not None}

    def _is_worth_its_harm(self, subject: Subject) -> bool:
        if subject.is_tidy:
            worse = [row for row, change in (subject.on_failing | subject.on_passing).items() if change <= -A_CHANGE]
            return bool(subject.on_passing) and len(worse) <= len(subject.fixed)
        if subject.is_habit and HABIT_FIXES_PER_BREAK * len(subject.broken) > len(subject.fixed):
            return False
        return subject.gain > self._loss(subject)

    def _loss(self, subject: Subject) -> float:
        """On the whole score: the rows that it broke, and others like them.

        The rows tried were those most at risk, so their rate of loss is squared: one broken row of eight then stands
        for few others, and eight of eight for all.
        """
        lost = -sum(subject.on_passing.values())
        on_those_rows = lost / max(1, len(rows_looked_at(self.search.history)))
        rate = max(0.0, lost) / max(PASSING_ROWS, len(subject.on_passing))
        scoring = [row for row, score in self.before.items() if score > 0]
        return on_those_rows + rate**2 * len(scoring) / max(1, len(self.before))

    def _share(self, rows: Iterable[str]) -> float:
        return self.search.task.clusters.share(rows, self.before)

    def _score_before(self, row: str) -> float | None:
        return self.before.get(row, self.search.score(self.search.history.incumbent, row))

    def _change(self, group: Group, row: str) -> float | None:
        before, after = self._score_before(row), self.search.score(self._with(group), row)
        return None if before is None or after is None else after - before

    def _with(self, group: Group) -> PromptSet:
        mutations = tuple(sorted({mutation for subject in group for mutation in subject.mutations}))
        if mutations not in self._sets:
            self._sets[mutations] = self.search.with_mutations(mutations)
        return self._sets[mutations]

    def _run(self, jobs: Iterable[tuple[PromptSet, str]]) -> None:
        self.search.roll_out((prompts, self.rows[row]) for prompts, row in jobs)
