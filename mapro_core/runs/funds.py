"""What the caps leave for the rest of a run to plan on."""

import math

from mapro_core.models.budget import Caps
from mapro_core.models.cost import Cost
from mapro_core.search.budget import Funds
from mapro_core.search.steps import Step

LOST_SHARE = 0.02  # of each cap, kept back for calls that are sent and paid for but never answered
LOST_MARGIN = 1.5
CLEAN_PRIOR = 30  # Imagined calls that were answered, so that one early loss is not taken for the rule.
SMALL_CAP = 300


def funds(caps: Caps, last: Step | None = None) -> Funds:
    """Read only totals stored with the last step, so that a resumed step plans what the lost one planned.

    A few calls lost to a timeout or a crash fit in what is kept back, and leave the plan as it was.
    """
    whole = Cost(caps.calls, math.inf, math.inf if caps.cost is None else caps.cost)
    worth, sent, paid = (last.worth, last.sent, last.cost) if last else (Cost(), 0, 0.0)
    kept_back = math.floor(LOST_SHARE * caps.calls) if caps.calls >= SMALL_CAP else 0
    calls = caps.calls - max(worth.calls + kept_back, sent)
    dollars = whole.dollars - max(worth.dollars + LOST_SHARE * (caps.cost or 0.0), paid)
    left = Cost(calls, math.inf, dollars)
    if (lost := sent - worth.calls) > kept_back:  # Calls keep getting lost, so expect that of the rest too.
        left *= 1 / (1 + LOST_MARGIN * lost / (worth.calls + CLEAN_PRIOR))
    return Funds(whole, left)
