"""Try: run each mutation on its fault's rows, and on passing rows that it might break.

Mutations for different faults share rollouts, and are parted only when something breaks.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from mapro_core.search.belief.posterior import Belief
from mapro_core.search.context import Search
from mapro_core.search.faults import in_turns, most_like, rows_looked_at, standing_trials, texts_of
from mapro_core.search.pools import bundled, untried
from mapro_core.search.records import Evidence, Fault, PromptSet
from mapro_core.search.stages.trials.breakage import culprits
from mapro_core.search.stages.trials.reruns import A_CHANGE, luck_rate, lucky_rows
from mapro_core.search.steps import Mutated, Tried

FIRST_ROWS = 2  # A rule that works fixes most of its rows, so two usually show it...
ROWS_PER_FAULT = 3  # ...and only one that has fixed none gets the last.
ROWS_PER_SHARE = 25  # A fault on a fifth of all rows gets five, since much depends on it.
ROWS_WITH_NO_FAULT = 8
ROWS_OF_A_RECAST = 12
SEARCH_WAVES, SEARCH_ROWS = 3, 12  # for the rows of a fault that a person stated, and that no row so far has shown
PASSING_ROWS, MOST_PASSING_ROWS = 8, 12
TIDY_ROWS = 16
FIXES_PER_BREAK = 3  # asked of a lesson that answers no fault: it acts on rows that nobody has looked at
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
    is_unaimed_lesson: bool = False  # from the knowledge base, and for no fault of this run
    stated: Fault | None = None  # by a person, so that its rows have yet to be found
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
    mutations = untried(search)
    return try_these(search, mutations) if mutations else None


def try_these(search: Search, mutations: Sequence[int], keep_pools: bool = False) -> Tried:
    trial = _Trying(search)
    subjects = trial.subjects(mutations)
    trial.run_failing_rows(subjects)
    trial.search_for_rows([subject for subject in subjects if subject.stated])
    trial.discount_luck(subjects)
    luck = luck_rate(search)
    hopeful = [subject for subject in subjects if subject.is_tidy or subject.beats(luck)]
    trial.run_rows_spoken_of([subject for subject in hopeful if subject.is_unaimed_lesson])
    trial.run_passing_rows(hopeful)
    evidence = {m: trial.evidence(subject, subject in hopeful) for subject in subjects for m in subject.mutations}
    search.history.evidence.update(evidence)
    search.history.to_retry.difference_update(evidence)
    if keep_pools:
        pools, belief = None, Belief(search.task, search.history, search.history.pools)
    else:
        pools, belief = bundled(search, also=mutations)
    view = belief.view(search.rng, measured=True)
    effects = {m: view.effect(m) for m, found in evidence.items() if found.failing or found.passing}
    return Tried(evidence=evidence, effects=effects, faults=trial.revised_faults(subjects), pools=pools)


class _Trying:
    def __init__(self, search: Search) -> None:
        self.search, self.rows = search, search.task.train_rows
        known = {row: trial.rollout.score for row, trial in standing_trials(search.history).items()}
        self.before = {row: score for row, score in known.items() if score is not None and row in self.rows}
        self.failing = [row for row, score in self.before.items() if score < 1]
        self._sets: dict[tuple[int, ...], PromptSet] = {}
        self.cleared: set[str] = set()  # rows that the blamer expected to fail, and that pass

    def subjects(self, mutations: Sequence[int]) -> list[_Subject]:
        history = self.search.history
        steering = self.search.steering

        def with_other_half(mutation: int) -> tuple[int, ...]:
            """A half that a person edited is tried with the other half, which has been tried before."""
            return tuple(sorted(half for half in history.halves(mutation) if steering.permits(history, half)))

        return [self._subject(group) for group in dict.fromkeys(map(with_other_half, mutations))]

    def run_failing_rows(self, subjects: Sequence[_Subject]) -> None:
        """One mutation that fixes nothing may spoil the others' rows, so a second wave leaves such mutations apart."""
        self._measure(
            {
                s: (group, s.rows[:-1] if s.fault and len(s.rows) > FIRST_ROWS else s.rows)
                for group in self._groups(subjects)
                for s in group
            }
        )
        helpful = [subject for subject in self._groups(subjects)[0] if subject.fault and subject.fixed]
        idle = [subject for subject in subjects if subject.fault and not subject.fixed]
        unfixed = {s: (helpful, [row for row in s.on_failing if row not in s.fixed]) for s in helpful}
        self._measure({s: ([*helpful, s], s.rows) for s in idle} | unfixed)

    def search_for_rows(self, subjects: Sequence[_Subject]) -> None:
        """While a mutation has fixed nothing, survey the fresh rows most like its fault, and try the failures."""
        search = self.search
        for _ in range(SEARCH_WAVES):
            if not (idle := [subject for subject in subjects if not subject.fixed]):
                return
            fresh = {name: row for name, row in self.rows.items() if name not in self.before}
            count = min(SEARCH_ROWS, search.budget.rollouts // 4)
            rows = most_like([[subject.stated.text] for subject in idle if subject.stated], fresh, count)
            self._run((search.history.incumbent, row) for row in rows)
            scores = search.history.scores("train", search.history.incumbent)
            self.before |= {row: scores[row] for row in rows if row in scores}
            self.failing = [row for row, score in self.before.items() if score < 1]
            for subject in idle:
                failing = self._reaching(subject.mutations, self.failing)
                subject.rows += [row for row in failing if row not in subject.rows][:SEARCH_ROWS]
                subject.aim, subject.share = tuple(failing), len(failing) / max(1, len(self.before))
            self._measure({subject: ([subject], subject.rows) for subject in idle})

    def _measure(self, plan: Mapping[_Subject, tuple[Sequence[_Subject], Sequence[str]]]) -> None:
        """Run each subject's rows with its group in place. The money goes round the subjects in turn.

        A row that the blamer only read is run with the incumbent too.
        """
        search, incumbent = self.search, self.search.history.incumbent
        prompts = {subject: self._with(group) for subject, (group, _) in plan.items()}
        jobs: list[tuple[PromptSet, str]] = []
        for subject, row in in_turns([(subject, row) for row in rows] for subject, (_, rows) in plan.items()):
            jobs += [(prompts[subject], row)] if row in self.before else [(incumbent, row), (prompts[subject], row)]
        unknown = [job for job in dict.fromkeys(jobs) if search.score(*job) is None]
        self._run(unknown[: round(FIRST_SHARE * search.budget.rollouts)])
        for subject in plan:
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

    def run_rows_spoken_of(self, subjects: Sequence[_Subject]) -> None:
        """A wrong rule mends some failing rows by chance. The rows most like its words, run or not, show its harm."""
        for subject in subjects:
            edit = self.search.history.candidates[subject.mutations[0]].edit
            others = {name: row for name, row in self.rows.items() if name not in subject.rows}
            subject.rows += most_like([[edit.new if edit else ""]], others, PASSING_ROWS)
        self._measure({subject: ([subject], subject.rows) for subject in subjects})

    def run_passing_rows(self, subjects: Sequence[_Subject]) -> None:
        groups = self._groups(subjects)
        each = self.search.budget.rollouts // max(1, len(groups))
        at_risk = [dict(list(self._at_risk(group).items())[:each]) for group in groups]
        self._run([(self._with(group), row) for group, rows in zip(groups, at_risk, strict=True) for row in rows])
        for group, rows in zip(groups, at_risk, strict=True):
            changes = {row: change for row in rows if (change := self._change(group, row)) is not None}
            broken = {row: rows[row] for row, change in changes.items() if change <= -A_CHANGE}
            behind = broken if len(group) == 1 else culprits(group, broken, self._breaks)
            for subject in group:
                subject.unexplained = [row for row in broken if row not in behind]
                own = (row for row in changes if row not in subject.unexplained)
                subject.on_passing |= {row: changes[row] if behind.get(row, subject) is subject else 0.0 for row in own}

    def evidence(self, subject: _Subject, is_hopeful: bool) -> Evidence:
        if subject.is_tidy:
            worked = bool(subject.on_passing) and len(subject.broken) <= len(subject.fixed)
        else:
            breaks_much = subject.is_unaimed_lesson and FIXES_PER_BREAK * len(subject.broken) > len(subject.fixed)
            worked = is_hopeful and not breaks_much and subject.gain > self._loss(subject)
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

    def revised_faults(self, subjects: Sequence[_Subject]) -> tuple[Fault, ...]:
        """A fault loses the rows that turned out to pass. One that a person stated gains those that were fixed."""
        faults = (s.fault for s in subjects if s.fault and self.cleared.intersection(s.fault.rows))
        narrowed = (replace(f, rows=tuple(row for row in f.rows if row not in self.cleared)) for f in faults)
        found = ((s.stated, tuple(dict.fromkeys((*s.stated.rows, *s.fixed)))) for s in subjects if s.stated and s.fixed)
        return *narrowed, *(replace(fault, rows=rows, share=len(rows) / len(self.before)) for fault, rows in found)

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
            rows = sorted(aim, key=lambda row: (row not in self.before, row in shown))
            rows = rows[: max(ROWS_PER_FAULT, min(ROWS_WITH_NO_FAULT, round(ROWS_PER_SHARE * fault.share)))]
            return _Subject(mutations, fault, aim, fault.share, rows)
        if candidate.faults:
            own = [[row for row in history.faults[fault].rows if row in self.rows] for fault in candidate.faults]
            aim = tuple(row for row in dict.fromkeys(in_turns(own)) if self.before.get(row, 0) < 1)
            rows = [row for row in aim if row in self.before][:ROWS_OF_A_RECAST]
            return _Subject(mutations, None, aim, len(aim) / len(rows_looked_at(history)), rows)
        is_in_prompt = shown if candidate.origin == "rows" else set()
        failing = self._reaching(mutations, self.failing) if fault and fault.decision else self.failing
        others = [row for row in map(str, search.rng.permutation(failing)) if row not in is_in_prompt]
        stated = [row for row in fault.rows if row in self.before] if fault and fault.decision else []
        wording = [candidate.edit.new] if candidate.edit and search.task.options.targeted_trials else []
        alike = most_like([wording], {row: self.rows[row] for row in others}, ROWS_PER_FAULT if wording else 0)
        rows = list(dict.fromkeys((*stated, *alike, *others)))[:ROWS_WITH_NO_FAULT]
        subject = _Subject(mutations, None, tuple(failing), len(failing) / max(1, len(self.before)), rows)
        subject.stated = fault if fault and fault.decision else None
        subject.is_unaimed_lesson = candidate.origin == "knowledge" and not fault
        return subject

    def _reaching(self, mutations: Sequence[int], rows: Iterable[str]) -> list[str]:
        """Without the rows that are routed past the mutations' agents, on which they can change nothing."""
        history = self.search.history
        agents = {history.candidates[mutation].agent for mutation in mutations}
        ran = {row: trial.rollout.nodes for row, trial in standing_trials(history).items()}
        return [row for row in rows if not ran.get(row) or agents & ran[row]]

    def _groups(self, subjects: Sequence[_Subject]) -> list[list[_Subject]]:
        """Those that share rollouts. One with no rows of its own runs alone, or nothing could be put down to it."""
        together = [subject for subject in subjects if subject.fault]
        held = self.search.history.held(self._with(together))
        together = [subject for subject in together if held.issuperset(subject.mutations)]
        alone = [[subject] for subject in subjects if subject not in together]
        return [together, *alone] if together else alone

    def _at_risk(self, group: Sequence[_Subject]) -> dict[str, _Subject]:
        """The rows to try, each with the mutation most likely to break it. The least proven mutations choose first."""
        history = self.search.history
        tried = {row for subject in group for row in subject.rows}
        others = sorted((row for row in self.before if row not in tried), key=lambda row: -self.before[row])
        if group[0].stated:
            others = self._reaching(group[0].mutations, others)
        perfect = sum(self.before[row] == 1 for row in others)
        good = {row: self.rows[row] for row in others[: max(perfect, PASSING_ROWS)] if self.before[row]}
        count = TIDY_ROWS if group[0].is_tidy else min(MOST_PASSING_ROWS, max(PASSING_ROWS, 2 * len(group)))

        def ranked(subject: _Subject) -> list[tuple[str, _Subject]]:
            """What earlier mutations fixed with the text that it changes, then lookalikes with another answer."""
            changed = (m for own in subject.mutations for m in sorted(history.weave(history.roots[own]).needs[own]))
            theirs = in_turns(history.evidence[m].fixed for m in changed if m in history.evidence)
            answers = [self.rows[row].target for row in subject.rows]
            alike = most_like([texts_of(self.rows, subject.rows)], good, len(good))
            rows = (*theirs, *sorted(alike, key=lambda row: good[row].target in answers))
            return [(row, subject) for row in dict.fromkeys(rows) if row in good]

        chosen: dict[str, _Subject] = {}
        for turn in zip(*map(ranked, sorted(group, key=lambda subject: subject.gain)), strict=True):
            for row, subject in turn:
                chosen.setdefault(row, subject)
        return dict(list(chosen.items())[:count])

    def _breaks(self, jobs: Mapping[str, Sequence[_Subject]]) -> dict[str, bool]:
        self._run([(self._with(group), row) for row, group in jobs.items()][: self.search.budget.rollouts])
        changes = {row: self._change(group, row) for row, group in jobs.items()}
        return {row: change <= -A_CHANGE for row, change in changes.items() if change is not None}

    def _loss(self, subject: _Subject) -> float:
        """On the whole score. The rows tried were those most at risk, so one broken row stands for few others."""
        lost = -sum(subject.on_passing.values())
        share_lost = max(0.0, lost) / max(PASSING_ROWS, len(subject.on_passing))
        at_risk = fmean([score > 0 for score in self.before.values()] or [False])
        return lost / max(1, len(rows_looked_at(self.search.history))) + at_risk * share_lost**2

    def _change(self, group: Sequence[_Subject], row: str) -> float | None:
        after = self.search.score(self._with(group), row)
        return None if after is None else after - self.before[row]

    def _with(self, group: Sequence[_Subject]) -> PromptSet:
        mutations = tuple(sorted({mutation for subject in group for mutation in subject.mutations}))
        if mutations not in self._sets:
            self._sets[mutations] = self.search.with_mutations(mutations)
        return self._sets[mutations]

    def _run(self, jobs: Iterable[tuple[PromptSet, str]]) -> None:
        self.search.roll_out((prompts, self.rows[row]) for prompts, row in jobs)
