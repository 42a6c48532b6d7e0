"""`policy` before half of its house rules changed, on other tickets. A run on it fills a knowledge base."""

from pathlib import Path

from benchmarks.arena.task import Task
from benchmarks.arena.tasks.policy import GOAL, HOUSE_RULES, STATED
from benchmarks.arena.tasks.sources import TRAINING_AND_VALIDATION_ROWS, document, tickets

FEW_HELD_OUT_ROWS = 10  # Its score is not reported.

EARLIER_QUEUES = {
    "exchange_rate": "billing",
    "card_payment_wrong_exchange_rate": "billing",
    "getting_virtual_card": "accounts",
    "get_disposable_virtual_card": "accounts",
    "terminate_account": "security",
    "apple_pay_or_google_pay": "transfers",
    "card_swallowed": "billing",
}


def load(data: Path) -> Task:
    rules = {intent: (EARLIER_QUEUES.get(intent, queue), weight) for intent, (queue, weight) in HOUSE_RULES.items()}
    rows = tickets(data / "banking77" / "train.csv", STATED | rules, TRAINING_AND_VALIDATION_ROWS, others=True)
    held_out = tickets(data / "banking77" / "test.csv", STATED | rules, FEW_HELD_OUT_ROWS, others=True)
    return Task("earlier_policy", GOAL, document("policy"), "label", "smol:3b", rows, held_out)
