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
USELESS_ROUNDS = 2  # in a row, after which an adviser is no longer asked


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
    if not troubles or troubles == [CUT_OFF]:
        return False
    return all(troubles[-USELESS_ROUNDS:])


def mutator_is_weak(history: History) -> bool:
    """Nothing that it wrote in its rounds has worked. It gets one more round if any of that passed the guards."""
    written = [c for event in history.events(Mutated) for c in event.candidates if c.origin == "mutator"]
    rounds = sum(any(c.origin == "mutator" for c in event.candidates) for event in history.events(Mutated))
    tried = [history.evidence[c.id] for c in written if c.id in history.evidence]
    has_untried = any(not c.stopped and c.id not in history.evidence for c in written)
    if has_untried or any(evidence.worked for evidence in tried):
        return False
    return rounds >= (USELESS_ROUNDS + 1 if tried else USELESS_ROUNDS)
