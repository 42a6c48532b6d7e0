"""The roles that models play, their prices, and the defaults for calling them."""

from mapro_core.models.budget import DEFAULT_CALLS, DEFAULT_COST
from mapro_core.models.calls import Effort, Role
from mapro_core.models.concurrency import DEFAULT_CONCURRENCY
from mapro_core.models.endpoint import USUAL_KEYS
from mapro_core.models.ledger import total
from mapro_core.models.prices import Price

__all__ = ["DEFAULT_CALLS", "DEFAULT_CONCURRENCY", "DEFAULT_COST", "USUAL_KEYS", "Effort", "Price", "Role", "total"]
