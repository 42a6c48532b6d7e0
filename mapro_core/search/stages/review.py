"""Bring a person's decisions into the history: their prompts, faults, pins and rollbacks."""

from mapro_core.search.context import Search
from mapro_core.search.mutations.written import candidate_for
from mapro_core.search.records import Blame, Candidate, Fault
from mapro_core.search.steps import Reviewed


def take_decisions(search: Search) -> Reviewed | None:
    """The first step of all brings in the candidates that the pipeline file gives."""
    history, steering = search.history, search.steering
    written = _add_written(search) if history.steps else _add_given(search)
    incumbent = search.steered(history.incumbent)
    pools: dict[str, tuple[int, ...]] = {}
    for candidate in (*written, *(history.candidates[i] for i in incumbent)):
        if candidate.id not in (pool := pools.get(candidate.agent, history.pools[candidate.agent])):
            pools[candidate.agent] = (*pool, candidate.id)
    pooled = (*history.asks, *(i for pool in history.pools.values() for i in pool))
    accepted = steering.undecided(history, pooled) if steering.review == "none" else ()
    faults, blames = _stated_faults(search)
    if not (pools or accepted or blames or incumbent != history.incumbent):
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
    )


def _add_given(search: Search) -> list[Candidate]:
    history = search.history
    texts = ((name, text) for name, given in search.task.given.items() for text in given)
    given = [Candidate(i, name, text, "given") for i, (name, text) in enumerate(texts, len(history.candidates))]
    for candidate in given:
        history.add_candidate(candidate)
    return given


def _add_written(search: Search) -> list[Candidate]:
    history, steering = search.history, search.steering
    written = []
    for decision in steering.decisions:
        stands = decision.kind == "write" or (
            decision.kind == "edit" and steering.verdicts[decision.candidate] is decision
        )
        if stands and decision.id not in history.written:
            written.append(candidate_for(history, decision, search.round))
            history.add_candidate(written[-1])
    return written


def _stated_faults(search: Search) -> tuple[tuple[Fault, ...], tuple[Blame, ...]]:
    history = search.history
    known = {blame.decision for blame in history.blames}
    faults, blames = [], []
    for place, decision in enumerate(d for d in search.steering.decisions if d.kind == "blame" and d.id not in known):
        agent, number = history.candidates[decision.candidate].agent, len(history.faults) + place
        rows = () if decision.other is None else (history.training[decision.other].rollout.row,)
        faults.append(Fault(number, decision.text, agent, rows, search.round, decision=decision.id))
        blame = len(history.blames) + place
        blames.append(Blame(blame, agent, None, decision.text, decision.other, search.round, decision.id, number))
    return tuple(faults), tuple(blames)
