"""Bring a person's decisions into the history: their prompts, blames, pins and rollbacks."""

from mapro_core.search.edits import difference
from mapro_core.search.history import History
from mapro_core.search.records import Blame, Candidate, Step
from mapro_core.search.steering import Steering
from mapro_core.search.task import Task


def take_decisions(task: Task, history: History, steering: Steering) -> Step | None:
    """The first step of all brings in the candidates that the pipeline file gives."""
    if history.finished:
        return None
    number = history.steps[-1].round if history.steps else 0
    written = _written(history, steering, number) if history.steps else _given(task, history)
    incumbent = steering.rolled_back(history, history.incumbent)
    needed = [*written, *(history.candidates[i] for i in (*steering.pins(history).values(), *incumbent))]
    pools: dict[str, tuple[int, ...]] = {}
    for candidate in needed:
        if candidate.id not in (pool := pools.get(candidate.agent, history.pools[candidate.agent])):
            pools[candidate.agent] = (*pool, candidate.id)
    pooled = tuple(i for pool in history.pools.values() for i in pool)
    accepted = steering.undecided(history, pooled) if steering.review == "none" else ()
    blames = _blames(history, steering, number)
    if not (pools or accepted or blames or incumbent != history.incumbent):
        return None
    # Until it is judged itself, an edited mutation keeps the judge's opinion of the one that it replaces.
    replaced = {d.id: d.candidate for d in steering.verdicts.values() if d.candidate in history.opinions}
    return Step(
        number,
        "review",
        candidates=written,
        pools=pools,
        opinions={c.id: history.opinions[replaced[c.decision]] for c in written if c.decision in replaced},
        incumbent=incumbent if incumbent != history.incumbent else None,
        blames=blames,
        accepted=accepted,
    )


def _given(task: Task, history: History) -> tuple[Candidate, ...]:
    texts = ((name, text) for name, given in task.given.items() for text in given)
    return tuple(Candidate(i, name, text, "given") for i, (name, text) in enumerate(texts, len(history.candidates)))


def _written(history: History, steering: Steering, number: int) -> tuple[Candidate, ...]:
    written: list[Candidate] = []
    for decision in steering.decisions:
        standing = decision.kind == "write" or steering.verdicts.get(decision.candidate) is decision
        if decision.kind not in ("write", "edit") or not standing or decision.id in history.written:
            continue
        base = history.candidates[decision.candidate]
        parent = history.candidates[base.parent] if decision.kind == "edit" and base.parent is not None else base
        written.append(
            Candidate(
                len(history.candidates) + len(written),
                base.agent,
                decision.text,
                "person",
                number,
                parent.id,
                difference(parent.text, decision.text),
                blame=base.blame if decision.kind == "edit" else None,
                decision=decision.id,
            )
        )
    return tuple(written)


def _blames(history: History, steering: Steering, number: int) -> tuple[Blame, ...]:
    raised = [d for d in steering.decisions if d.kind == "blame"]
    known = {blame.decision for blame in history.blames} if raised else set()
    return tuple(
        Blame(i, history.candidates[d.candidate].agent, None, d.text, d.other, number, d.id)
        for i, d in enumerate((d for d in raised if d.id not in known), len(history.blames))
    )
