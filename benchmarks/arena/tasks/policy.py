"""Route bank tickets by a house policy that the starting prompts state only in part.

The tickets and their intents are banking77 (PolyAI; Casanueva et al. 2020; CC BY 4.0). The policy is model-written.
"""

from pathlib import Path

from benchmarks.arena.task import Task
from benchmarks.arena.tasks.sources import HELD_OUT_ROWS, TRAINING_AND_VALIDATION_ROWS, document, tickets

GOAL = "Send each ticket to the queue that the bank's own routing policy gives it."

# Each intent's queue, and its rows in 60.
STATED = {
    "card_arrival": ("cards", 3),
    "activate_my_card": ("cards", 2),
    "card_about_to_expire": ("cards", 2),
    "pending_transfer": ("transfers", 2),
    "cancel_transfer": ("transfers", 2),
    "transaction_charged_twice": ("billing", 2),
    "request_refund": ("billing", 2),
    "lost_or_stolen_card": ("security", 2),
    "compromised_card": ("security", 1),
    "edit_personal_details": ("accounts", 2),
    "age_limit": ("accounts", 1),
}
HOUSE_RULES = {
    # Top-ups.
    "top_up_failed": ("cards", 3),
    "pending_top_up": ("cards", 3),
    "automatic_top_up": ("cards", 2),
    # Exchange rates.
    "exchange_rate": ("transfers", 3),
    "card_payment_wrong_exchange_rate": ("transfers", 4),
    # Cash withdrawals.
    "wrong_amount_of_cash_received": ("accounts", 3),
    "declined_cash_withdrawal": ("accounts", 3),
    # Virtual cards.
    "getting_virtual_card": ("security", 3),
    "get_disposable_virtual_card": ("security", 2),
    # The rest are one rule each.
    "terminate_account": ("billing", 4),
    "change_pin": ("security", 3),
    "apple_pay_or_google_pay": ("accounts", 2),
    "verify_source_of_funds": ("security", 1),
    "balance_not_updated_after_cheque_or_cash_deposit": ("billing", 2),
    "card_swallowed": ("security", 1),
}


def load(data: Path) -> Task:
    intents = STATED | HOUSE_RULES
    rows = tickets(data / "banking77" / "train.csv", intents, TRAINING_AND_VALIDATION_ROWS)
    held_out = tickets(data / "banking77" / "test.csv", intents, HELD_OUT_ROWS)
    return Task("policy", GOAL, document("policy"), "label", "smol:3b", rows, held_out)
