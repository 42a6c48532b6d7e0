"""Mutate: propose small edits (10), guard them, and make the next pools."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from mapro_core.data.rows import Row
from mapro_core.search import guards
from mapro_core.search.context import Search
from mapro_core.search.edits import apply
from mapro_core.search.lab import MutationCase, Proposal
from mapro_core.search.records import Blame, Candidate, Edit, Example, Step
from mapro_core.search.task import Refinement

MOST_OFFERS = 3  # of one refinement to one agent


@dataclass(frozen=True)
class Order:
    """A request for one mutation of `parent`: by the mutator, or by adding a refinement."""

    parent: int
    variant: int = 0
    strategy: str = ""
    refinement: Refinement | None = None


def affordable(search: Search, most: int) -> int:
    """The most new candidates an agent for which a whole round can still be paid."""
    return next((n for n in range(most, 1, -1) if search.method.round_calls(search.task, n) <= search.spare), 1)


def mutate_incumbent(search: Search, count: int, kept: Mapping[str, Sequence[int]] | None = None) -> Step | None:
    """Each agent's next pool is its incumbent, the `kept` candidates and `count` mutations."""
    history, pins = search.history, search.steering.pins(search.history)
    orders: list[Order] = []
    survivors: dict[str, Sequence[int]] = {}
    for name, parent in zip(history.pipeline.names, history.incumbent, strict=True):
        if name in search.task.mutable and name not in pins:
            seeds = [Order(parent, refinement=lesson) for lesson in _untried(search, parent)[: max(1, count // 2)]]
            orders += [*seeds, *(Order(parent, variant) for variant in range(count - len(seeds)))]
            survivors[name] = (parent, *(kept or {}).get(name, ()), *_never_selected_from(search, name))
    return mutate(search, orders, survivors)


def mutate(search: Search, orders: Sequence[Order], survivors: Mapping[str, Sequence[int]]) -> Step | None:
    history = search.history
    if not (orders := orders[: max(0, search.spare)]):
        return None
    briefs = {name: _Brief(search, name) for name in {history.candidates[order.parent].agent for order in orders}}
    jobs = [(briefs[history.candidates[order.parent].agent], order, search.seed()) for order in orders]
    proposals = list(search.lab.each(lambda job: job[0].propose(job[1], job[2]), jobs))
    made = tuple(
        brief.guarded(i, order, proposal)
        for i, ((brief, order, _), proposal) in enumerate(zip(jobs, proposals, strict=True), len(history.candidates))
    )
    sound = [candidate for candidate in made if not candidate.stopped]
    # A duplicate is not a new candidate, but proposing it again brings the old one back for another chance.
    again = {(c.agent, c.text) for c in made if c.stopped == guards.DUPLICATE}
    fresh = [*(c for c in history.candidates if (c.agent, c.text) in again and search.allowed([c.id])), *sound]
    pools = {
        name: tuple(dict.fromkeys((*kept, *(c.id for c in fresh if c.agent == name))))
        for name, kept in survivors.items()
    }
    accepted = tuple(c.id for c in sound) if search.steering.review == "none" else ()
    return search.step(candidates=made, pools=pools, accepted=accepted)


def _never_selected_from(search: Search, name: str) -> tuple[int, ...]:
    """Given and typed candidates stay until a selection has had the chance to choose them."""
    seen = search.history.selection.pools[name] if search.history.selection else ()
    return search.allowed(i for i in search.history.pools[name] if i not in seen)


def _untried(search: Search, parent: int) -> list[Refinement]:
    """The refinements that fit the agent and are not yet in its prompt, the most promising first."""
    history, base = search.history, search.history.candidates[parent]
    lessons = [r for r in search.task.refinements if base.agent in r.agents and not r.avoid and r.text not in base.text]
    offered = [c for c in history.candidates if c.refinement and c.agent == base.agent] if lessons else []
    offers = Counter(c.refinement for c in offered)
    closed = {c.refinement for c in offered if c.parent == parent or not search.steering.allows(history, c.id)}
    liking: Counter[str | None] = Counter()
    for offer in (c for c in offered if c.id in history.opinions):
        liking[offer.refinement] += 1 if history.opinions[offer.id].mean > 0 else -1
    closed |= {lesson for lesson, votes in liking.items() if votes <= 0}

    def promise(lesson: Refinement) -> float:
        return lesson.prior.mean if lesson.prior else 0.0

    lessons = [r for r in lessons if r.id not in closed and offers[r.id] < (MOST_OFFERS if promise(r) > 0 else 1)]
    return sorted(lessons, key=lambda lesson: (offers[lesson.id], -promise(lesson)))


class _Brief:
    """What the mutator is told about one agent in this round, and what its proposals are held against."""

    def __init__(self, search: Search, name: str) -> None:
        history, steering = search.history, search.steering
        self.search, self.name = search, name
        self.known = [c for c in history.candidates if c.agent == name and not c.stopped]
        turned_down = ((history.candidates[i], d) for i, d in steering.verdicts.items() if d.kind == "veto")
        self.vetoes = tuple((c.edit, d.text) for c, d in turned_down if c.agent == name and c.edit)
        latest = [b for b in history.blames if b.round == search.round and b.decision is None]
        personal = [b for b in history.blames if b.decision in steering.ids and b.round >= search.round - 2]
        self.blames: list[Blame] = [b for b in (*personal, *latest) if b.agent == name]
        self.failure = history.trials[latest[0].trial].rollout if latest and latest[0].trial is not None else None
        shown = {history.trials[b.trial].rollout.row for b in (*latest[:1], *self.blames) if b.trial is not None}
        self.shown: list[Row] = [search.task.train_rows[row] for row in sorted(shown & search.task.train_rows.keys())]

    def propose(self, order: Order, draw: int) -> Proposal:
        if order.refinement:
            return Proposal(Edit("add", new=order.refinement.text), "An approved refinement fits this agent.")
        task, prompt = self.search.task, self.search.history.candidates[order.parent].text
        lessons = [r for r in task.refinements if self.name in r.agents and r.text not in prompt]
        turn = self.failure.turn(self.name) if self.failure else None
        first = order.variant % max(1, len(self.blames))
        case = MutationCase(
            self.name,
            prompt,
            tuple(blame.text for blame in self.blames[first:] + self.blames[:first]),
            self.failure.feedback if self.failure else "",
            Example(turn.input, turn.output) if turn else None,
            self.vetoes[-8:],
            tuple(r.text for r in lessons if not r.avoid)[:5],
            tuple(r.text for r in lessons if r.avoid)[:5],
            self.name == task.pipeline.output,
            order.variant,
            draw,
            order.strategy,
        )
        return self.search.lab.advisers.mutate(case)

    def guarded(self, number: int, order: Order, proposal: Proposal) -> Candidate:
        parent = self.search.history.candidates[order.parent]
        candidate = Candidate(
            number,
            self.name,
            apply(parent.text, proposal.edit) if proposal.edit else parent.text,
            "knowledge" if order.refinement else "mutator",
            self.search.round,
            parent.id,
            proposal.edit,
            proposal.why,
            self.blames[order.variant % len(self.blames)].id if self.blames and not order.refinement else None,
            order.refinement.id if order.refinement else None,
        )
        if reason := proposal.fault or self._objection(parent, candidate):
            return replace(candidate, stopped=reason)
        self.known.append(candidate)
        return candidate

    def _objection(self, parent: Candidate, candidate: Candidate) -> str | None:
        history, edit, text = self.search.history, candidate.edit, candidate.text
        if edit is None or text.split() == parent.text.split():
            return "it changes nothing"
        return (
            guards.objection_to_person(history, parent.id, text)
            or guards.objection_to_size(history.candidates[history.root(parent.id)].text, text, edit)
            or guards.objection_to_repeat(text, edit, self.known, (vetoed for vetoed, _ in self.vetoes))
            or guards.objection_to_copying(parent.text, edit.new, self.shown, self.search.task.splits.train)
        )
