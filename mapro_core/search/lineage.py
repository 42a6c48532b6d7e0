"""The candidates of a search: which prompt each descends from, which mutations it holds, and the text that gives."""

import copy
from collections.abc import Hashable, Iterable
from dataclasses import replace
from typing import Self

from mapro_core.pipeline.graph import Pipeline
from mapro_core.search.prompts.replacements import difference, wording
from mapro_core.search.prompts.versions import Versions
from mapro_core.search.records import Candidate, Mutation, MutationKind, PromptSet

# List items are renumbered in what the search places, and never in a text that a person typed.
RENUMBERED: tuple[MutationKind, ...] = ("rule", "pair", "refinement", "tidy", "edit")


class Lineage:
    """A candidate's id is its place in `candidates`, and in these lists.

    `roots` has the whole prompt from which it descends, `parts` the mutations that it holds, oldest first, and
    `changes` what it changes, which is the same for two mutations of the same wording.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline
        self.start: PromptSet = tuple(range(len(pipeline.agents)))
        self.candidates: list[Candidate] = []
        self.roots: list[int] = []
        self.parts: list[tuple[int, ...]] = []
        self.changes: list[Hashable] = []
        self.written: dict[int, int] = {}  # decision -> the candidate that a person wrote by it
        self._holding: dict[tuple[int, tuple[int, ...]], int] = {}
        self._versions: dict[int, Versions] = {}
        self._twins: dict[Hashable, tuple[int, ...]] = {}
        self._pairs: dict[int, tuple[int, ...]] = {}
        for i, agent in enumerate(pipeline.agents):
            self.add_candidate(Candidate(i, agent.name, agent.prompt, "start"))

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

    def versions(self, root: int) -> Versions:
        """Every version of a whole prompt. It is not to be changed."""
        if root not in self._versions:
            versions = Versions(self.candidates[root].text)
            for found in self.candidates:
                if found.edit and not found.stopped and self.roots[found.id] == root:
                    _add_version(versions, found.id, found.edit, self.parts[found.id][:-1])
            self._versions[root] = versions
        return self._versions[root]

    def mutated(self, parent: int, edit: Mutation) -> tuple[str, int]:
        """The text that this mutation of the parent would give, and how much of the whole prompt that keeps."""
        versions, seen = self.versions(self.roots[parent]).copy(), self.parts[parent]
        _add_version(versions, len(self.candidates), edit, seen)
        held = {*seen, len(self.candidates)}
        return versions.text(held), versions.kept(held)

    def draft(self) -> Self:
        """A copy to which candidates can be added without changing this one."""
        draft = copy.copy(self)
        draft.candidates, draft.changes = list(self.candidates), list(self.changes)
        draft.roots, draft.parts = list(self.roots), list(self.parts)
        draft.written, draft._holding, draft._versions = dict(self.written), dict(self._holding), dict(self._versions)
        draft._twins, draft._pairs = dict(self._twins), dict(self._pairs)
        return draft

    def add_candidate(self, candidate: Candidate) -> None:
        parent, edit = candidate.parent, candidate.edit
        root, parts = candidate.id, candidate.parts
        if parent is not None:
            root = self.roots[parent]
            if edit and not (edit.replacements or edit.model):  # It came as a whole text.
                edit = replace(edit, replacements=difference(self.candidates[parent].text, candidate.text))
            if candidate.origin != "bundle":
                parts = (*self.parts[parent], candidate.id)
        change = (candidate.agent, edit.model or wording(edit.replacements)) if edit else candidate.id
        self.candidates.append(replace(candidate, edit=edit))
        self.roots.append(root)
        self.parts.append(parts)
        self.changes.append(change)
        self._twins[change] = (*self._twins.get(change, ()), candidate.id)
        if candidate.pair is not None:
            self._pairs[candidate.pair] = (*self._pairs.get(candidate.pair, ()), candidate.id)
        if candidate.decision is not None:
            self.written[candidate.decision] = candidate.id
        if candidate.stopped:
            return
        self._holding.setdefault((root, parts), candidate.id)
        if edit and root in self._versions:
            self._versions[root] = self._versions[root].copy()  # Other drafts share it.
            _add_version(self._versions[root], candidate.id, edit, parts[:-1])


def _add_version(versions: Versions, mutation: int, edit: Mutation, seen: tuple[int, ...]) -> None:
    versions.add(mutation, set(seen), edit.replacements, renumber=edit.kind in RENUMBERED)
    if edit.kind == "sentence":  # Format 1 took every later edit out with an earlier one.
        versions.needs[mutation].update(seen)
