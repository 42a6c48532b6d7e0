"""Where a round goes on: after its last stored step, after a review, or once the search has stopped."""

from mapro_core.search.context import Method
from mapro_core.search.history import History
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Stage


def rest_of_round(method: Method, history: History, steering: Steering) -> tuple[Stage, ...]:
    last = history.last_scheduled
    if history.stopped:
        return ("check", "test") if last and last.stage == "stop" else ("test",)
    if steering.finish:  # What the person has accepted is adopted first.
        return ("select", "stop") if history.asks else ("stop",)
    if last is None:
        return method.opening
    stages = method.opening if last.round == 0 and last.stage in method.opening else method.round
    if history.asks:  # The person may have edited a mutation, which is tried before it is chosen.
        return stages[stages.index("try" if "try" in stages else "select") :]
    return stages[stages.index(last.stage) + 1 :]
