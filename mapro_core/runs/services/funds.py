"""What the caps leave for the rest of a run to plan on."""

import math
from collections.abc import Sequence
from itertools import pairwise

from mapro_core.models.budget import Caps
from mapro_core.models.cost import Cost
from mapro_core.search.spending import Funds
from mapro_core.search.steps import Event

LOST_SHARE = 0.02  # of each cap, kept back for calls that are sent and paid for but never answered
LOST_MARGIN = 1.5  # times the share of calls lost so far, which the rest of a run allows for
CLEAN_PRIOR = 30  # Imagined calls that were answered, so that one early loss is not taken for the rule.
SMALL_CAP = 300  # calls. A smaller cap keeps none back.


def funds(caps: Caps, last: Event | None = None, outage_calls: float = 0) -> Funds:
    """Read only totals stored with the last step, so that a resumed step plans what the lost one planned.

    A few calls lost to a timeout or a crash fit in what is kept back, and leave the plan as it was.
    """
    whole = Cost(caps.calls, math.inf, math.inf if caps.cost is None else caps.cost)
    last = last or Event()
    worth, sent, paid = last.worth, last.sent, last.cost
    kept_back = math.floor(LOST_SHARE * caps.calls) if caps.calls >= SMALL_CAP else 0
    calls = caps.calls - max(worth.calls + kept_back, sent)
    dollars = whole.dollars - max(worth.dollars + LOST_SHARE * (caps.cost or 0.0), paid)
    left = Cost(calls, math.inf, dollars)
    # Where calls keep getting lost, expect that of the rest too. An outage is over, so it says nothing of them.
    lost = sent - worth.calls - outage_calls
    if lost > kept_back:
        left *= 1 / (1 + LOST_MARGIN * lost / (worth.calls + CLEAN_PRIOR))
    return Funds(whole, left)


def outage_loss(steps: Sequence[Event]) -> Cost:
    """What the step that lost most calls paid for them, beyond what is lost in the other steps as a rule."""
    pairs = list(pairwise((Event(), *steps)))
    used = [after.worth - before.worth for before, after in pairs]
    paid = [Cost(after.sent - before.sent, 0, after.cost - before.cost) for before, after in pairs]
    lost = [max(0, sent.calls - worth.calls) for sent, worth in zip(paid, used, strict=True)]
    if not any(lost):
        return Cost()
    worst = lost.index(max(lost))
    usual_share = (sum(lost) - lost[worst]) / max(1, steps[-1].worth.calls - used[worst].calls)
    lost_as_usual = usual_share * used[worst].calls
    return (paid[worst] - used[worst]) * max(0, 1 - lost_as_usual / lost[worst])
