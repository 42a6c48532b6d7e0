"""How many calls the rest of a run may plan on."""

from mapro_core.models.budget import Caps
from mapro_core.search.records import Step

RETRY_SHARE = 0.02
RETRY_MARGIN = 1.5
CLEAN_PRIOR = 30  # Imagined calls with no retry, so that one early failure is not taken for the rule.
SMALL_CAP = 300
COST_MARGIN = 1.25


def calls_left(caps: Caps, last: Step | None) -> int:
    """Read only totals stored with the last step, so that a resumed step plans what the lost one planned.

    A few retries, or calls lost in a crash, fit in the slack and leave the plan as it was.
    """
    used, sent, cost = (last.calls, last.sent, last.cost) if last else (0, 0, 0.0)
    slack = int(RETRY_SHARE * caps.calls) if caps.calls >= SMALL_CAP else 0
    left = caps.calls - max(used + slack, sent)
    if sent - used > slack:  # Calls are failing, so expect the rest to need retries too.
        waste = (sent - used) / (used + CLEAN_PRIOR)
        left = int(left / (1 + RETRY_MARGIN * waste))
    if caps.cost is not None and cost and sent:
        left = min(left, affordable(caps.cost - cost, cost / sent))
    return max(0, left)


def affordable(dollars: float, per_call: float) -> int:
    return int(dollars / (COST_MARGIN * per_call))
