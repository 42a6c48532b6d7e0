"""The state of a search: everything that its steps have produced so far."""

import copy
from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.template import literal
from mapro_core.search.corrections import changed_rows, evidence_without, fault_without
from mapro_core.search.prompts.replacements import difference, wording
from mapro_core.search.prompts.weave import Weave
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
    Mutation,
    Origin,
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
    """One turn of the loop. Round 0 opens the search."""

    number: int
    steps: list[Step] = field(default_factory=list)
    judgements: dict[str, PoolJudgement] = field(default_factory=dict)
    handoff_judgements: dict[tuple[str, str], HandoffJudgement] = field(default_factory=dict)
    demonstrations: dict[str, Demonstrations] = field(default_factory=dict)
    selection: Selection | None = None
    check: Check | None = None


class History:
    """A fold over steps.

    By candidate: `roots` is the whole prompt from which it descends, `parts` the mutations that it holds, oldest first,
    and `changes` what it changes, which is the same for two mutations of the same wording. By mutation: `evidence`,
    and `opinions` and `effects`, its judged and its measured worth.

    What a step found on a row under another answer than `corrections` now gives it stays in `steps` and `trials`,
    and counts nowhere else.
    """

    def __init__(self, pipeline: Pipeline, steps: Iterable[Step] = (), corrections: Corrections | None = None) -> None:
        self.pipeline = pipeline
        self.corrections = corrections or {}
        self.candidates: list[Candidate] = []
        self.roots: list[int] = []
        self.parts: list[tuple[int, ...]] = []
        self.changes: list[Hashable] = []
        self.start: PromptSet = tuple(range(len(pipeline.agents)))
        self.incumbent = self.champion = self.start
        self.chosen = self.start  # by the latest selection, under the decisions taken in so far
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
        self.written: dict[int, int] = {}  # decision -> the candidate that a person wrote by it
        self.displaced: Mapping[int, tuple[int, ...]] = {}  # as in the latest `Reviewed`
        self.returned: set[int] = set()  # candidates that an undo has brought back for the next selection
        self.to_retry: set[int] = set()  # mutations whose trial turned on a row that has since been corrected
        self.wrong_examples: set[int] = set()  # mutations that copy such a row into a prompt
        self.selection: Selection | None = None
        self.stopped: str | None = None
        self.test: Comparison | None = None
        self._holding: dict[tuple[int, tuple[int, ...]], int] = {}
        self._weaves: dict[int, Weave] = {}
        self._twins: dict[Hashable, tuple[int, ...]] = {}
        self._pairs: dict[int, tuple[int, ...]] = {}
        for i, agent in enumerate(pipeline.agents):
            self.add_candidate(Candidate(i, agent.name, agent.prompt, "start"))
        for step in steps:
            self.add(step)

    @property
    def finished(self) -> bool:
        return bool(self.steps) and self.steps[-1].stage == "test"

    @property
    def round(self) -> int:
        return self.steps[-1].round if self.steps else 0

    @property
    def last_judged(self) -> Round | None:
        return next((past for past in reversed(self.rounds) if past.judgements), None)

    @property
    def asks(self) -> tuple[int, ...]:
        """The mutations that the latest selection wants to adopt, if it is still waiting for a person."""
        last = self.last_in_turn
        return last.asks if isinstance(last, Selected) else ()

    @property
    def deferred(self) -> tuple[int, ...]:
        """The mutations that the latest selection had no room to ask a person about."""
        return self.selection.deferred if self.selection else ()

    @property
    def last_in_turn(self) -> Step | None:
        """The step after which the round goes on."""
        return next((step for step in reversed(self.steps) if step.stage != "review" and not step.at_once), None)

    def under(self, corrections: Corrections) -> "History":
        return self if corrections == self.corrections else History(self.pipeline, self.steps, corrections)

    def outdated_rows(self, step: Event) -> set[str]:
        """The training rows whose answer is no longer what it was for this step."""
        return changed_rows(step.corrections, self.corrections)

    def start_of(self, agent: str) -> int:
        return self.pipeline.names.index(agent)

    def twins(self, mutation: int) -> tuple[int, ...]:
        """The mutations that make the same change, this one included."""
        return self._twins[self.changes[mutation]]

    def halves(self, mutation: int) -> tuple[int, ...]:
        """The mutation and, if it is half of a pair, those at the other end of the hand-off."""
        found = self.candidates[mutation]
        pair = () if found.pair is None else self._pairs[found.pair]
        return mutation, *(half for half in pair if self.candidates[half].agent != found.agent)

    def events(self, kind: type[Kind]) -> list[Kind]:
        return [step for step in self.steps if isinstance(step, kind)]

    def prompts(self, prompt_set: PromptSet) -> dict[str, str]:
        return {name: self.candidates[i].text for name, i in zip(self.pipeline.names, prompt_set, strict=True)}

    def model_of(self, candidate: int) -> str | None:
        """The spec of the model to which the candidate moves its agent, if it does."""
        return self.model_under(self.parts[candidate])

    def model_under(self, mutations: Iterable[int]) -> str | None:
        return next((edit.model for m in mutations if (edit := self.candidates[m].edit) and edit.model), None)

    def models(self, prompt_set: PromptSet) -> dict[str, str]:
        """By agent that the set moves."""
        return {self.candidates[i].agent: model for i in prompt_set if (model := self.model_of(i))}

    def as_run(self, prompt_set: PromptSet) -> tuple[dict[str, str], dict[str, str]]:
        """The prompts and the models: all that tells two sets apart when they run."""
        return self.prompts(prompt_set), self.models(prompt_set)

    def held(self, candidates: Iterable[int]) -> set[int]:
        return {mutation for i in candidates for mutation in self.parts[i]}

    def holding(self, root: int, parts: tuple[int, ...]) -> int | None:
        """The candidate that holds just these mutations, if there is one."""
        return self._holding.get((root, parts))

    def scores(self, split: Split, prompt_set: PromptSet) -> dict[str, float]:
        """The set's score on each row of the split that it has a score for."""
        trials = self.results.get((split, prompt_set), {})
        return {row: trial.rollout.score for row, trial in trials.items() if trial.rollout.score is not None}

    def weave(self, root: int) -> Weave:
        """Every version of a whole prompt. It is not to be changed."""
        if root not in self._weaves:
            weave = Weave(self.candidates[root].text)
            for found in self.candidates:
                if found.edit and not found.stopped and self.roots[found.id] == root:
                    _weave_in(weave, found, self.parts[found.id][:-1])
            self._weaves[root] = weave
        return self._weaves[root]

    def mutated(self, parent: int, edit: Mutation, origin: Origin) -> tuple[str, int]:
        """The text that this mutation of the parent would give, and how much of the whole prompt that keeps."""
        weave, seen = self.weave(self.roots[parent]).copy(), self.parts[parent]
        _weave_in(weave, Candidate(len(self.candidates), "", "", origin, edit=edit), seen)
        held = {*seen, len(self.candidates)}
        return weave.text(held), weave.kept(held)

    def draft(self) -> "History":
        """A copy for a stage to add its candidates and trials to, until they are stored with its step."""
        draft = copy.copy(self)
        by_candidate = ("candidates", "roots", "parts", "changes", "written", "_holding", "_weaves", "_twins", "_pairs")
        for name in (*by_candidate, "trials", "training", "evidence", "to_retry"):
            setattr(draft, name, copy.copy(getattr(self, name)))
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

    def add_candidate(self, candidate: Candidate) -> None:
        parent, edit = candidate.parent, candidate.edit
        root, parts = candidate.id, candidate.parts
        if parent is not None:
            root = self.roots[parent]
            if edit and not (edit.replacements or edit.model):  # It came as a whole text.
                edit = replace(edit, replacements=difference(self.candidates[parent].text, candidate.text))
            if candidate.origin != "bundle":
                parts = (*self.parts[parent], candidate.id)
        self.candidates.append(replace(candidate, edit=edit))
        if edit and not candidate.stopped and root in self._weaves:
            self._weaves[root] = self._weaves[root].copy()  # Other drafts share it.
            _weave_in(self._weaves[root], self.candidates[-1], parts[:-1])
        self.roots.append(root)
        self.parts.append(parts)
        self.changes.append((candidate.agent, edit.model or wording(edit.replacements)) if edit else candidate.id)
        self._twins[self.changes[-1]] = (*self._twins.get(self.changes[-1], ()), candidate.id)
        if candidate.pair is not None:
            self._pairs[candidate.pair] = (*self._pairs.get(candidate.pair, ()), candidate.id)
        if not candidate.stopped:
            self._holding.setdefault((root, parts), candidate.id)
        if candidate.decision is not None:
            self.written[candidate.decision] = candidate.id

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
        ranked = sorted(mutations, key=lambda m: (self.effects[m].mean if m in self.effects else 0.0, m))
        weaker = ranked[: (len(ranked) + 1) // 2]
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


def _weave_in(weave: Weave, candidate: Candidate, seen: tuple[int, ...]) -> None:
    """List items are renumbered in what the search places, and never in a text that a person typed."""
    assert candidate.edit
    renumber = candidate.edit.kind in ("rule", "pair", "refinement", "tidy", "edit")
    weave.add(candidate.id, set(seen), candidate.edit.replacements, renumber)
    if candidate.edit.kind == "sentence":  # Format 1 took every later edit out with an earlier one.
        weave.needs[candidate.id].update(seen)
