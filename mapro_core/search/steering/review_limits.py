"""How much a person who reviews the mutations that worked is asked. What is past the limit is not adopted."""

from collections.abc import Hashable, Iterable

from mapro_core.search.history import History
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Selected

MOST_IN_A_ROUND, MOST_IN_A_RUN = 8, 40  # At a quarter of a minute each, a run is reviewed in ten minutes.


def asked(history: History, steering: Steering, round: int | None = None) -> set[Hashable]:
    """The changes that were put to the person in a round, or in the whole run. A branch counts afresh."""
    steps = (step for step in history.steps[steering.inherited :] if round in (None, step.round))
    return {history.changes[mutation] for step in steps if isinstance(step, Selected) for mutation in step.asks}


def is_used_up(history: History, steering: Steering) -> bool:
    return steering.review == "adopted" and len(asked(history, steering)) >= MOST_IN_A_RUN


def has_more_to_ask(history: History, steering: Steering, round: int) -> bool:
    """Whether the round's review left mutations over."""
    return bool(history.deferred and asked(history, steering, round))


def past_the_limit(history: History, steering: Steering, round: int, ranked: Iterable[int]) -> tuple[int, ...]:
    """The undecided ones among these mutations, given best first, that this round has no room to ask about.

    A person who has asked to finish is asked nothing more.
    """
    if steering.review == "none":
        return ()
    pending = [mutation for mutation in ranked if steering.status(history, mutation) == "pending"]
    if steering.finish:
        return tuple(pending)
    if steering.review == "all":
        return ()
    in_round, in_run = asked(history, steering, round), asked(history, steering)
    deferred = []
    for mutation in pending:
        undecided = (half for half in history.halves(mutation) if steering.status(history, half) == "pending")
        changes = {history.changes[half] for half in undecided}
        has_room = len(in_round | changes) <= MOST_IN_A_ROUND and len(in_run | changes) <= MOST_IN_A_RUN
        if has_room or changes <= in_round:
            in_round, in_run = in_round | changes, in_run | changes
        else:
            deferred.append(mutation)
    return tuple(deferred)
