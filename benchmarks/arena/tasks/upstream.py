"""File bank tickets from a note. The first agent's prompt keeps out of the note what the last agent needs.

The tickets and their intents are banking77 (PolyAI; Casanueva et al. 2020; CC BY 4.0). The folders are model-written.
"""

from pathlib import Path

from benchmarks.arena.task import Task
from benchmarks.arena.tasks.sources import HELD_OUT_ROWS, TRAINING_AND_VALIDATION_ROWS, document, tickets

GOAL = "File each ticket in the folder for its subject."

FOLDERS = {
    "transfer": ("pending_transfer", "failed_transfer"),
    "cash": ("declined_cash_withdrawal", "cash_withdrawal_charge"),
    "exchange": ("exchange_rate", "exchange_via_app"),
    "identity": ("verify_my_identity", "unable_to_verify_identity"),
    "refund": ("request_refund", "Refund_not_showing_up"),
    "pin": ("change_pin", "pin_blocked"),
}


def load(data: Path) -> Task:
    intents = {intent: (folder, 1) for folder, held in FOLDERS.items() for intent in held}
    rows = tickets(data / "banking77" / "train.csv", intents, TRAINING_AND_VALIDATION_ROWS)
    held_out = tickets(data / "banking77" / "test.csv", intents, HELD_OUT_ROWS)
    return Task("upstream", GOAL, document("upstream"), "label", "smol:3b", rows, held_out)
