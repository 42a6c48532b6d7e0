"""What was spent, and what a trial is expected to cost, in words."""

from mapro_core.models.cost import Cost
from mapro_core.models.ledger import Spend
from mapro_core.wording import counted, dollars_text


def dollars(spend: Spend) -> str:
    """An unknown price is never shown as nothing spent."""
    if spend.unpriced:
        return f"over {dollars_text(spend.cost)}" if spend.cost else "unpriced"
    return dollars_text(spend.cost)


def priced(cost: Cost, bound: str = "about") -> str:
    """In dollars, or in tokens where the models have no price."""
    price = dollars_text(cost.dollars) if cost.dollars else f"{cost.tokens:,.0f} tokens"
    return f"{bound} {counted(round(cost.calls), 'call')}, {price}"
