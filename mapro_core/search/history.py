"""The state of a search: everything that its steps have produced so far."""

import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self, TypeVar

from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import literal
from mapro_core.search.corrections import changed_rows, evidence_without, fault_without
from mapro_core.search.lineage import Lineage
from mapro_core.search.records import (
    Blame,
    Candidate,
    Check,
    Comparison,
    Corrections,
    Demonstrations,
    Estimate,
    Evidence,
    Fault,
    HandoffJudgement,
    PoolJudgement,
    PromptSet,
    Selection,
    Split,
    Trial,
)
from mapro_core.search.steps import (
    Blamed,
    Checked,
    Event,
    Mutated,
    Reviewed,
    Scored,
    Selected,
    Step,
    Stopped,
    Surveyed,
    Tested,
    Tried,
)

Kind = TypeVar("Kind", bound=Event)


@dataclass
class Round:
    """One pass through the stages of a method. Round 0 opens the search."""

    number: int
    steps: list[Step] = field(default_factory=list)
    judgements: dict[str, PoolJudgement] = field(default_factory=dict)
    handoff_judgements: dict[tuple[str, str], HandoffJudgement] = field(default_factory=dict)
    demonstrations: dict[str, Demonstrations] = field(default_factory=dict)
    selection: Selection | None = None
    check: Check | None = None


class History(Lineage):
    """A fold over steps: the candidates, what was found out about them, and what was chosen.

    By mutation there are `evidence`, and `opinions` and `effects`, its judged and its measured worth.

    What a step found on a row under another answer than `corrections` now gives it stays in `steps` and `trials`,
    and counts nowhere else.
    """

    def __init__(self, pipeline: Pipeline, steps: Iterable[Step] = (), corrections: Corrections | None = None) -> None:
        super().__init__(pipeline)
        self.corrections = corrections or {}
        self.incumbent = self.champion = self.start
        self.chosen = self.start  # by the latest selection, under the decisions taken in so far
        self.adopted_over: dict[int, PromptSet] = {}  # by place in `steps`, the incumbent that a selection replaced
        self.pools: dict[str, tuple[int, ...]] = {name: (i,) for i, name in enumerate(pipeline.names)}
        self.steps: list[Step] = []
        self.rounds: list[Round] = []
        self.trials: list[Trial] = []
        self.training: dict[int, Trial] = {}  # by place in `trials`
        self.results: dict[tuple[Split, PromptSet], dict[str, Trial]] = {}
        self.faults: dict[int, Fault] = {}
        self.first_found: dict[int, Fault] = {}  # for people: later texts are the blamer's notes on what was tried
        self.blames: list[Blame] = []
        self.demonstrations: dict[str, Demonstrations] = {}
        self.evidence: dict[int, Evidence] = {}
        self.opinions: dict[int, Estimate] = {}
        self.effects: dict[int, Estimate] = {}
        self.accepted: set[int] = set()
        self.adopted: set[int] = set()
        self.refuted: set[int] = set()  # mutations that are held to have lost a challenger its check
        self.displaced: Mapping[int, tuple[int, ...]] = {}  # as in the latest `Reviewed`
        self.returned: set[int] = set()  # candidates that an undo has brought back for the next selection
        self.to_retry: set[int] = set()  # mutations whose evidence rests on a row that has since been corrected
        self.wrong_examples: set[int] = set()  # mutations that copy such a row into a prompt
        self.selection: Selection | None = None
        self.stopped: str | None = None
        self.test: Comparison | None = None
        for step in steps:
            self.add(step)

    @property
    def finished(self) -> bool:
        return bool(self.steps) and self.steps[-1].stage == "test"

    @property
    def current(self) -> PromptSet:
        """What a page shows as the prompts: the incumbent while the run goes on, and then the champion."""
        return self.champion if self.finished else self.incumbent

    @property
    def round(self) -> int:
        return self.steps[-1].round if self.steps else 0

    @property
    def last_judged(self) -> Round | None:
        return next((past for past in reversed(self.rounds) if past.judgements), None)

    @property
    def asks(self) -> tuple[int, ...]:
        """The mutations that the latest selection wants to adopt, if it is still waiting for a person."""
        last = self.last_scheduled
        return last.asks if isinstance(last, Selected) else ()

    @property
    def deferred(self) -> tuple[int, ...]:
        """The mutations that the latest selection had no room to ask a person about."""
        return self.selection.deferred if self.selection else ()

    @property
    def last_scheduled(self) -> Step | None:
        """The step after which the round goes on. A review, and what was done at once, come between its stages."""
        return next((step for step in reversed(self.steps) if step.stage != "review" and not step.at_once), None)

    def under(self, corrections: Corrections) -> "History":
        return self if corrections == self.corrections else History(self.pipeline, self.steps, corrections)

    def outdated_rows(self, step: Event) -> set[str]:
        """The training rows whose answer is no longer what it was for this step."""
        return changed_rows(step.corrections, self.corrections)

    def events(self, kind: type[Kind]) -> list[Kind]:
        return [step for step in self.steps if isinstance(step, kind)]

    def scores(self, split: Split, prompt_set: PromptSet) -> dict[str, float]:
        """The set's score on each row of the split that it has a score for."""
        trials = self.results.get((split, prompt_set), {})
        return {row: trial.rollout.score for row, trial in trials.items() if trial.rollout.score is not None}

    def effect(self, mutation: int) -> float:
        """The mutation's measured effect on the score, or 0 if it has none."""
        return self.effects[mutation].mean if mutation in self.effects else 0.0

    def draft(self) -> Self:
        """A copy for a stage to add its candidates, trials and evidence to, until they are stored with its step."""
        draft = super().draft()
        draft.trials, draft.training = list(self.trials), dict(self.training)
        draft.evidence, draft.to_retry = dict(self.evidence), set(self.to_retry)
        draft.results = {key: dict(trials) for key, trials in self.results.items()}
        return draft

    def forget_held_out(self) -> None:
        """Leave a draft with no rollout of a validation or test row."""

        def training(steps: Collection[Step]) -> list[Step]:
            return [step for step in steps if not isinstance(step, Checked | Tested)]

        self.trials = []
        self.results = {key: trials for key, trials in self.results.items() if key[0] == "train"}
        self.steps = training(self.steps)
        self.rounds = [replace(past, steps=training(past.steps)) for past in self.rounds]

    def add_trial(self, trial: Trial) -> None:
        if trial.split == "train":
            self.training[len(self.trials)] = trial
        self.trials.append(trial)
        if not trial.rerun:
            self.results.setdefault((trial.split, trial.prompts), {})[trial.rollout.row] = trial

    def add(self, step: Step) -> None:
        while step.round >= len(self.rounds):  # A round in which no stage had work stored no step.
            self.rounds.append(Round(len(self.rounds), demonstrations=dict(self.demonstrations)))
        now = self.rounds[step.round]
        outdated = self.outdated_rows(step)
        for candidate in step.candidates:
            self.add_candidate(candidate)
            if outdated and self._copies_one_of(candidate, outdated):
                self.wrong_examples.add(candidate.id)
        for trial in step.trials:
            if trial.split == "train" and trial.rollout.row in outdated:
                self.trials.append(trial)
            else:
                self.add_trial(trial)
        self._add_findings(step, now, outdated)
        self._add_choices(step, now)
        now.steps.append(step)
        self.steps.append(step)

    def _copies_one_of(self, candidate: Candidate, rows: Collection[str]) -> bool:
        if candidate.origin != "rows" or not candidate.edit:
            return False
        turns = (trial.rollout.turn(candidate.agent) for trial in self.trials if trial.rollout.row in rows)
        return any(literal(turn.input.strip()) in candidate.edit.new for turn in turns if turn)

    def _add_findings(self, step: Step, now: Round, outdated: Collection[str]) -> None:
        if isinstance(step, Surveyed | Blamed | Tried):
            self.demonstrations.update(step.demonstrations)
        if isinstance(step, Blamed | Mutated | Tried | Reviewed):
            self.faults.update((f.id, fault_without(f, outdated) if outdated else f) for f in step.faults)
            self.first_found.update((f.id, f) for f in step.faults if f.id not in self.first_found)
        if isinstance(step, Blamed | Reviewed):
            self.blames += (b if b.trial in self.training else replace(b, trial=None) for b in step.blames)
        if isinstance(step, Tried | Stopped):
            # Format 1 stored effects of more than the whole score.
            self.effects.update((m, Estimate(min(1, max(-1, e.mean)), e.sd)) for m, e in step.effects.items())
        if isinstance(step, Tried):
            self._add_evidence(step, outdated)
        if isinstance(step, Scored | Reviewed):
            self.opinions.update(step.opinions)
        if isinstance(step, Scored):
            now.judgements.update((j.agent, j) for j in step.judgements)
            now.handoff_judgements.update(((j.source, j.target), j) for j in step.handoff_judgements)

    def _add_evidence(self, step: Tried, outdated: Collection[str]) -> None:
        for mutation, found in step.evidence.items():
            if outdated and mutation in self.evidence and mutation not in self.to_retry:
                continue  # It was tried again for a correction that has since been undone.
            self.evidence[mutation] = left = evidence_without(found, outdated) if outdated else found
            self.to_retry.discard(mutation)
            if (left.failing, left.broken) != (found.failing, found.broken):
                self.to_retry.add(mutation)
                self.effects.pop(mutation, None)

    def _weaker_half(self, mutations: set[int]) -> set[int]:
        """One bad mutation can lose a check, so those with the best evidence may challenge again without the rest."""
        ranked = sorted(mutations, key=lambda m: (self.effect(m), m))
        weaker = ranked[: math.ceil(len(ranked) / 2)]
        pairs = {self.candidates[m].pair for m in weaker} - {None}
        return {m for m in mutations if m in weaker or self.candidates[m].pair in pairs}

    def _add_choices(self, step: Step, now: Round) -> None:
        if isinstance(step, Mutated | Tried | Reviewed):
            self.pools.update(step.pools or {})
        if isinstance(step, Mutated | Reviewed):
            self.accepted.update(step.accepted)
        if isinstance(step, Selected):
            self.selection = now.selection = step.selection
            self.chosen = step.selection.chosen
        if isinstance(step, Selected) and step.incumbent:
            self.returned = set()
            self.adopted_over[len(self.steps)] = self.incumbent
        if isinstance(step, Reviewed):
            self.displaced = self.displaced if step.displaced is None else step.displaced
            self.returned.update(step.returned)
            self.chosen = step.chosen or self.chosen
        if isinstance(step, Selected | Reviewed) and step.incumbent:
            self.incumbent = step.incumbent
            self.adopted |= self.held(step.incumbent)
        if isinstance(step, Checked):
            now.check = step.check
            if step.check.outcome == "promoted":
                self.champion = step.check.challenger
            if step.check.outcome == "lost":
                self.refuted |= self._weaker_half(self.held(step.check.challenger) - self.held(self.champion))
                self.incumbent = self.champion
        if isinstance(step, Stopped):
            self.stopped = step.stopped
        if isinstance(step, Tested):
            self.test = step.test
