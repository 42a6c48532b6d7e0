"""What the stages that call advisers share: whether a request fits, and whether an adviser is worth paying."""

from mapro_core.errors import MaproError
from mapro_core.models.calls import Request
from mapro_core.models.cost import Cost, tokens_in
from mapro_core.search.advisers.asking import CUT_OFF, NO_ANSWER
from mapro_core.search.context import Search
from mapro_core.search.history import History
from mapro_core.search.steps import Blamed, Mutated

USUAL_REPLY = 0.25  # of a request's limit
CONTEXT_MARGIN = 1.25  # Tokens are only guessed, and JSON takes more of them than prose.
NO_ROOM = "the request did not fit its context or the money left"
STRIKES = 2  # rounds in a row


class AdviserError(MaproError):
    """An adviser gives no answer, so the run pauses and its step is left to be done again."""


def expected_cost(search: Search, request: Request) -> Cost:
    """By its length, or as the role's latest calls cost if that is more, which it is for a model that thinks."""
    read, written = tokens_in(request.text), round(USUAL_REPLY * request.max_tokens)
    by_length = search.services.roster.expected(request.role, read, written)
    learned = search.budget.learned_advice(search.stage)
    return learned if learned and learned.over(by_length) > 1 else by_length


def fits(search: Search, request: Request, money: Cost) -> bool:
    """Whether the model can read the request whole, the money covers it, and the gate would let it through."""
    roster = search.services.roster
    return (
        CONTEXT_MARGIN * tokens_in(request.text) + USUAL_REPLY * request.max_tokens <= roster.context(request.role)
        and roster.most(roster.provider(request), request) <= search.budget.left.dollars
        and (cost := expected_cost(search, request)).dollars <= money.dollars
        and cost.calls <= money.calls
    )


def pause_if_unanswered(role: str, trouble: str | None) -> None:
    """An outage is no verdict on the search, so the step is left to be done again."""
    if trouble and trouble.startswith(NO_ANSWER):
        raise AdviserError(f"The run is paused at the {role}, because {trouble} Resume it when the model answers.")


def blamer_is_weak(history: History) -> bool:
    """Its replies were of no use in its first round, or in its latest few. One cut-off may have been mended since."""
    troubles = [event.trouble for event in history.events(Blamed) if event.shown and event.trouble != NO_ROOM]
    return troubles not in ([], [CUT_OFF]) and all(troubles[-STRIKES:])


def mutator_is_weak(history: History) -> bool:
    """It has had its rounds, and nothing that it wrote in any of them worked."""
    rounds = [[c for c in event.candidates if c.origin == "mutator"] for event in history.events(Mutated)]
    written = [candidate.id for candidates in rounds for candidate in candidates]
    worked = any(history.evidence[i].worked for i in written if i in history.evidence)
    awaiting = any(not history.candidates[i].stopped and i not in history.evidence for i in written)
    was_run = any(i in history.evidence for i in written)
    return sum(map(bool, rounds)) >= STRIKES + was_run and not worked and not awaiting
