"""Simulated agents: a reply follows from the prompt's words, the row and what the parents wrote."""

import hashlib
import json
import random
import re
from collections.abc import Sequence

from mapro_core.data.rows import Row
from mapro_core.errors import InputError
from mapro_core.models.calls import Request
from mapro_core.practice.script import Habit, Script

QUOTED_WORDS = 6


class Cast:
    """Plays a script's agents. Luck is drawn from the row, so two prompts are compared on equal terms."""

    def __init__(self, script: Script, rows: Sequence[Row]) -> None:
        self._script = script
        # Longest first, so that a row is not mistaken for a shorter one that it contains.
        known = ((text_of(row), label_of(row)) for row in rows)
        self._rows = sorted(known, key=lambda row: (-len(row[0]), row))
        played = json.dumps([self._rows, repr(script.parts), script.hard_rows, script.sounds_like])
        self.fingerprint = hashlib.sha256(played.encode("utf-8")).hexdigest()[:12]

    def reply(self, request: Request) -> str:
        row, right = next((row for row in self._rows if row[0] in request.user), ("", ""))
        agent, prompt = request.agent or "", request.system
        if not right or agent not in self._script.parts:
            raise InputError(
                f"The practice model cannot play agent '{agent}' on this input: it holds none of the rows. "
                "Keep the row's text in every agent's input, or choose a real model."
            )
        part, handed = self._script.parts[agent], request.user.replace(row, "")
        blanks = {"right": right, "wrong": self._lure(row, right), "quote": " ".join(row.split()[-QUOTED_WORDS:])}
        marks = [
            habit.mark.yes if habit.covers(row, right) else habit.mark.no
            for habit in part.habits
            if habit.mark and habit.is_cured(prompt)
        ]
        if habit := next((h for h in part.habits_under(prompt, handed) if _spoils(h, agent, row, right)), None):
            line = habit.says.format_map(blanks | {"wrong": habit.taken_for or blanks["wrong"], "cue": habit.cue(row)})
        elif self._is_misled(agent, handed):
            heard = [label for label in self._script.labels if label != right and label in handed]
            line = part.misled.format(wrong=heard[0] if heard else blanks["wrong"])
        else:
            line = (part.slips if part.slips and re.search(self._script.hard_rows, row) else part.says).format_map(
                blanks
            )
        return " ".join([*marks, line])

    def _is_misled(self, agent: str, handed: str) -> bool:
        parents = (self._script.parts[source] for source, target in self._script.edges if target == agent)
        return any(parent.wrong_in(handed) for parent in parents)

    def _lure(self, row: str, right: str) -> str:
        """The wrong label that the row's words suggest, or else any."""
        wrong, lures = [label for label in self._script.labels if label != right], self._script.sounds_like
        suggested = [label for label in wrong if label in lures and re.search(lures[label], row, re.IGNORECASE)]
        return random.Random(row).choice(suggested or wrong)


def label_of(row: Row) -> str:
    return str(row.target).strip().lower()


def text_of(row: Row) -> str:
    return max(row.inputs.values(), key=len)


def _spoils(habit: Habit, agent: str, row: str, right: str) -> bool:
    return habit.covers(row, right) and random.Random(f"{row}|{agent}|{habit.says}").random() < habit.share
