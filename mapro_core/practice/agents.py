"""Simulated agents: a reply follows from the prompt's words, the row and what the parents wrote."""

import hashlib
import json
import random
from collections.abc import Sequence

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.models.calls import Request
from mapro_core.practice.script import Script

HARD_ROWS = 0.04
"""The share of rows that the last agent gets wrong under any prompt."""


class Cast:
    """Plays a script's agents. Luck is drawn from the row, so two prompts are compared on equal terms."""

    def __init__(self, script: Script, rows: Sequence[Row]) -> None:
        self._script = script
        # Longest first, so that a row is not mistaken for a shorter one that it contains.
        known = ((text_of(row), label_of(row)) for row in rows)
        self._rows = sorted(known, key=lambda row: (-len(row[0]), row))
        self.fingerprint = hashlib.sha256(json.dumps(self._rows).encode("utf-8")).hexdigest()[:12]

    def reply(self, request: Request) -> str:
        text, right = next((row for row in self._rows if row[0] in request.user), ("", ""))
        if not right or request.agent not in self._script.parts:
            raise InputError(
                f"The practice model cannot play agent '{request.agent}' on this input: it holds none of the rows. "
                "Keep the row's text in every agent's input, or choose a real model."
            )
        wrong = random.Random(text).choice([label for label in self._script.labels if label != right])
        line = self._line(request.agent, request.system, request.user.replace(text, ""), text)
        return line.format(right=right, wrong=wrong, quote=" ".join(text.split()[-6:]))

    def _line(self, agent: str, prompt: str, handed: str, row: str) -> str:
        part = self._script.parts[agent]
        for habit in part.habits_under(prompt):
            if random.Random(f"{row}|{agent}|{habit.blame}").random() < habit.share:
                return habit.says
        parents = (self._script.parts[source] for source, target in self._script.edges if target == agent)
        if any(parent.wrong_in(handed) for parent in parents):
            return part.misled
        return part.slips if part.slips and random.Random(f"{row}|hard").random() < HARD_ROWS else part.says


def label_of(row: Row) -> str:
    return str(row.target).strip().lower()


def text_of(row: Row) -> str:
    return max(row.inputs.values(), key=len)
