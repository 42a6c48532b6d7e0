"""Bring a person's decisions into the history: their prompts, faults, pins and rollbacks, and what they undid."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from mapro_core.search.chosen_set import choice_of
from mapro_core.search.context import Search
from mapro_core.search.mutations.by_a_person import candidate_for
from mapro_core.search.mutations.move import add_moves
from mapro_core.search.records import Blame, Candidate, Fault, PromptSet
from mapro_core.search.steps import Reviewed


def take_decisions(search: Search) -> Reviewed | None:
    """The first step of all brings in the candidates that the pipeline file gives, and the moves to other models."""
    history, steering = search.history, search.steering
    faults, blames = _stated_faults(search)
    written = _add_written(search, faults) if history.steps else [*_add_given(search), *add_moves(search)]
    displaced = _displaced(search)
    decisions_changed = displaced != history.displaced
    chosen = _chosen_anew(search) if decisions_changed else None
    incumbent = search.steered(_following(search, chosen))
    returned = tuple(i for decision, its in history.displaced.items() if decision not in displaced for i in its)
    must_compete = (*(c.id for c in written), *incumbent, *_cleared(search), *search.put_forward(returned))
    pools = _pools_with(search, must_compete)
    pooled = (*history.asks, *(i for pool in {**history.pools, **pools}.values() for i in pool))
    accepted = steering.undecided(history, pooled) if steering.review == "none" else ()
    if not (decisions_changed or pools or accepted or blames or incumbent != history.incumbent):
        return None
    # Until it is judged itself, an edited mutation keeps the judge's opinion of the one that it replaces.
    replaced = {d.id: d.candidate for d in steering.verdicts.values() if d.candidate in history.opinions}
    return Reviewed(
        pools=pools,
        accepted=accepted,
        incumbent=incumbent if incumbent != history.incumbent else None,
        faults=faults,
        blames=blames,
        opinions={c.id: history.opinions[replaced[c.decision]] for c in written if c.decision in replaced},
        displaced=displaced if decisions_changed else None,
        returned=returned,
        chosen=chosen,
    )


def _displaced(search: Search) -> dict[int, tuple[int, ...]]:
    """For each decision that bears on a selection, the candidates that compete again if it is undone."""
    history, steering = search.history, search.steering
    found: dict[int, tuple[int, ...]] = {}
    for decision in steering.decisions:
        if decision.id in history.displaced and decision.id in steering.ids:
            found[decision.id] = history.displaced[decision.id]
        elif decision.kind == "pin":
            found[decision.id] = (search.current(history.candidates[decision.candidate].agent).id,)
        elif decision.kind in ("veto", "edit", "ban", "override") and decision.id in steering.ids:
            found[decision.id] = decision.cell
        elif decision.kind in ("correct", "aside"):
            found[decision.id] = ()
    return found


def _chosen_anew(search: Search) -> PromptSet | None:
    """The latest selection's choice under today's decisions, unless another selection is next anyway."""
    history = search.history
    choice = None if history.asks or history.stopped else choice_of(history, search.steering)
    if choice is None:
        return None
    roots, parts = choice.history.roots, choice.history.parts
    return tuple(search.bundle(roots[i], parts[i]) if i in choice.stand_ins else i for i in choice.chosen)


def _following(search: Search, chosen: PromptSet | None) -> PromptSet:
    """The incumbent takes what the decisions changed in the choice, as the person was shown.

    A prompt that only lost a mutation keeps its others, and one with an undecided mutation waits for a selection.
    """
    history, steering = search.history, search.steering

    def follows(old: int, new: int) -> bool:
        lost_a_mutation = not steering.allows(history, old) and old not in steering.banned
        return new != old and not lost_a_mutation and not steering.undecided(history, [new])

    options = zip(history.incumbent, history.chosen, chosen or history.chosen, strict=True)
    return tuple(new if follows(old, new) else current for current, old, new in options)


def _cleared(search: Search) -> list[int]:
    """A pooled mutation of a prompt that was turned down stays in the running, without what was turned down."""
    history, steering = search.history, search.steering
    pooled = (i for pool in history.pools.values() for i in pool if not steering.allows(history, i))
    surviving = {i: steering.surviving(history, i) for i in pooled}
    return [search.bundle(root, parts) for i, (root, parts) in surviving.items() if i in parts]


def _pools_with(search: Search, candidates: Iterable[int]) -> Mapping[str, tuple[int, ...]]:
    """The pools that lack one of these."""
    history, pools = search.history, dict[str, tuple[int, ...]]()
    for candidate in candidates:
        agent = history.candidates[candidate].agent
        if candidate not in (pool := pools.get(agent, history.pools[agent])):
            pools[agent] = (*pool, candidate)
    return pools


def _add_given(search: Search) -> list[Candidate]:
    history = search.history
    texts = ((name, text) for name, given in search.task.given.items() for text in given)
    given = [Candidate(i, name, text, "given") for i, (name, text) in enumerate(texts, len(history.candidates))]
    for candidate in given:
        history.add_candidate(candidate)
    return given


def _add_written(search: Search, stated: Iterable[Fault]) -> list[Candidate]:
    history, steering = search.history, search.steering
    faults = {fault.decision: fault.id for fault in (*history.faults.values(), *stated)}
    written = []
    for decision in steering.decisions:
        is_due = decision.id in steering.ids and decision.id not in history.written
        if is_due and decision.kind in ("write", "edit", "rule"):
            if decision.kind == "rule":  # It goes into the prompt as that stands now.
                current = search.current(history.candidates[decision.candidate].agent).id
                base = replace(decision, candidate=search.bundle(*steering.surviving(history, current)))
                candidate = replace(candidate_for(history, base, search.round), fault=faults.get(decision.id))
            else:
                candidate = candidate_for(history, decision, search.round)
            history.add_candidate(candidate)
            written.append(candidate)
    return written


def _stated_faults(search: Search) -> tuple[tuple[Fault, ...], tuple[Blame, ...]]:
    history = search.history
    known = {blame.decision for blame in history.blames}
    stated = (d for d in search.steering.decisions if d.kind in ("blame", "rule") and d.id not in known)
    faults, blames = [], []
    for place, decision in enumerate(stated):
        agent, number = history.candidates[decision.candidate].agent, len(history.faults) + place
        trial = decision.other if decision.other in history.training else None
        rows = () if trial is None else (history.training[trial].rollout.row,)
        faults.append(Fault(number, decision.text, agent, rows, search.round, decision=decision.id))
        blames.append(
            Blame(len(history.blames) + place, agent, None, decision.text, trial, search.round, decision.id, number)
        )
    return tuple(faults), tuple(blames)
