"""The advisers of a search, each one call to its role's model."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from mapro_core.models.calls import Client, Reply, Request, UnansweredError
from mapro_core.search.advisers import answers, questions
from mapro_core.search.advisers.sheet import instruction
from mapro_core.search.edits import sentences, words
from mapro_core.search.lab import BlameCase, HandoffCase, MutationCase, PoolCase, Proposal, Ruling
from mapro_core.search.records import Example

Rulings = tuple[Ruling, ...]


@dataclass(frozen=True)
class ModelAdvisers:
    """Implements `Advisers`. A reply that is missing or unreadable is no answer, never a zero or an error."""

    client: Client

    def judge_pool(self, case: PoolCase) -> Ruling:
        order = _shuffled(len(case.prompts), case.seed)
        names = questions.keys("C", len(order))
        (ruling,) = self._judge(questions.about_pool(case, order), lambda reply: answers.pool_ruling(reply, names))
        places = _places(order)
        return Ruling(tuple(ruling.scores[i] for i in places), tuple(ruling.reasons[i] for i in places))

    def judge_handoff(self, case: HandoffCase) -> Rulings:
        distinct = list(dict.fromkeys(case.outputs))
        outputs = [distinct[i] for i in _shuffled(len(distinct), case.seed + 1)]
        order = _shuffled(len(case.prompts), case.seed)
        messages, names = questions.keys("M", len(outputs)), questions.keys("C", len(order))
        request = questions.about_handoff(case, outputs, order)
        rulings = self._judge(request, lambda reply: answers.handoff_rulings(reply, messages, names))
        places = _places(order)
        ordered = [replace(ruling, scores=tuple(ruling.scores[i] for i in places)) for ruling in rulings]
        return tuple(ordered[outputs.index(output)] for output in case.outputs)

    def degrade(self, agent: str, example: Example) -> str | None:
        bad = answers.words(self._fields(questions.about_degrading(agent, example)), "bad_output")
        return bad if bad and bad != example.output.strip() else None

    def criticise(self, agent: str, prompt: str, example: Example, feedback: str) -> bool | None:
        return answers.yes_or_no(self._fields(questions.about_demonstration(agent, prompt, example, feedback)), "good")

    def blame(self, case: BlameCase) -> dict[str, str]:
        if not case.parents:
            return {}
        fields = self._fields(questions.about_blame(case))
        entries = (answers.entry(fields, name) for name in questions.keys("M", len(case.parents)))
        return {
            parent.agent: complaint
            for parent, found in zip(case.parents, entries, strict=True)
            if answers.yes_or_no(found, "at_fault") and (complaint := answers.words(found, "complaint"))
        }

    def mutate(self, case: MutationCase) -> Proposal:
        reply = self._ask(questions.about_mutation(case))
        if reply is None:
            return Proposal(None, fault="the mutator's model did not answer")
        proposal = answers.proposal(reply, sentences(case.prompt))
        if proposal.edit and proposal.edit.kind in ("add", "replace") and _echoes_a_direction(proposal.edit.new):
            return Proposal(None, proposal.why, "it only echoes the mutator's own instructions")
        return proposal

    def vary(self, strategy: str, draw: int) -> str | None:
        return answers.words(self._fields(questions.about_strategy(strategy, draw)), "instruction") or None

    def _judge(self, request: Request, read: Callable[[Reply], Rulings]) -> Rulings:
        """Ask once more if a score is missing, and keep the fuller reply: scores of two replies are not comparable."""
        reply = self._ask(request)
        first = read(reply or Reply(""))
        if reply is None or not _unscored(first):
            return first
        room = request.max_tokens * (2 if reply.stop == "cut off" else 1)
        second = read(self._ask(replace(request, draw=request.draw + 1, max_tokens=room)) or Reply(""))
        return min(first, second, key=_unscored)

    def _fields(self, request: Request) -> answers.Fields:
        return answers.fields_of(self._ask(request) or Reply(""))

    def _ask(self, request: Request) -> Reply | None:
        try:
            return self.client.ask(request)
        except UnansweredError:
            return None


def _shuffled(count: int, seed: int) -> list[int]:
    return random.Random(seed).sample(range(count), count)


def _places(order: Sequence[int]) -> list[int]:
    """Where each item of the case was shown."""
    return sorted(range(len(order)), key=order.__getitem__)


def _unscored(rulings: Rulings) -> int:
    return sum(ruling.scores.count(None) for ruling in rulings)


def _echoes_a_direction(sentence: str) -> bool:
    """Small models hand the hint back instead of following it. Borrowing its example is fine."""
    said = set(words(sentence))
    hints = (set(words(line.partition(":")[0])) for line in instruction("directions").splitlines())
    return bool(said) and any(len(said & hint) >= 0.9 * min(len(said), len(hint)) for hint in hints)
