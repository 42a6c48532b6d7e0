"""Simulated agents: a reply follows from the prompt's words, the row and what the parents wrote."""

import hashlib
import json
import random
import re
from collections.abc import Sequence

from mapro_core.data.rows import ChatTurn, Row
from mapro_core.errors import InputError
from mapro_core.models.calls import Reply, Request, ToolCall
from mapro_core.pipeline.conversations import as_lines, whole_inputs
from mapro_core.pipeline.tools import tool_node
from mapro_core.practice.script import Habit, Part, Script

QUOTED_WORDS = 6
# The small size falls into a habit on every row that invites it. As a first agent, it also slips on some rows
# whatever its prompt says.
SMALL_SLIPS = 0.3


class Cast:
    """Plays a script's agents. Luck is drawn from the row, so two prompts are compared on equal terms."""

    def __init__(self, script: Script, rows: Sequence[Row], is_small: bool = False) -> None:
        self._script, self._is_small = script, is_small
        # Longest first, so that a row is not mistaken for a shorter one that it contains.
        known = ((text_of(row), label_of(row)) for row in rows)
        self._rows = sorted(known, key=lambda row: (-len(row[0]), row))
        played = json.dumps([self._rows, repr(script.parts), script.hard_rows, script.sounds_like])
        self.fingerprint = hashlib.sha256(played.encode("utf-8")).hexdigest()[:12]

    def reply(self, request: Request) -> Reply:
        earlier = [ChatTurn("user" if turn.role == "user" else "assistant", turn.text) for turn in request.earlier]
        read = as_lines(earlier, request.user)
        row, label = self.row_in(read)
        agent, prompt = request.agent or "", request.system
        if not label or agent not in self._script.parts:
            raise InputError(
                f"The practice model cannot play agent '{agent}' on this input: it holds none of the rows. "
                "Keep the row's text in every agent's input, or choose a real model."
            )
        part, handed = self._script.parts[agent], read.replace(row, "")
        right = part.answer_for(label)
        call, tool_habit = self._call(request, row, right)
        if call and not request.later:
            return Reply("", tool_calls=(call,))

        line, answer = part.says, self._lure(part, row, right)
        habit = tool_habit or _spoiling(part.habits_under(prompt, handed), agent, row, right, self._is_small)
        if habit:
            line, answer = habit.says, habit.taken_for or answer
        elif self._is_misled(agent, handed):
            heard = (other for other in self._script.labels if other != right and other in handed)
            line, answer = part.misled, next(heard, answer)
        elif part.slips and re.search(self._script.hard_rows, row):
            line = part.slips
        elif self._is_small and (slip := self._slip(agent, row)):
            line = slip
        quote, cue = " ".join(row.split()[-QUOTED_WORDS:]), habit.cue(row) if habit else ""
        text = " ".join(
            [*_marks(part, prompt, row, right), line.format(right=right, wrong=answer, quote=quote, cue=cue)]
        )
        if part.actions:
            return Reply(json.dumps({"note": text, "action": right if line == part.says else answer}))
        return Reply(text)

    def row_in(self, text: str) -> tuple[str, str]:
        """The text and label of the row that this text holds, or two empty texts."""
        return next((row for row in self._rows if row[0] in text), ("", ""))

    def _call(self, request: Request, row: str, right: str) -> tuple[ToolCall | None, Habit | None]:
        """The call that the agent makes, and the habit that the tool's description gives it on this row."""
        for tool in request.tools:
            part = self._script.parts[tool_node(tool.name)]
            if part.call and (found := re.search(part.call.finds, row)):
                habit = _spoiling(part.habits_under(tool.description), tool.name, row, right)
                sends = habit.sends if habit else part.call.sends
                arguments = json.dumps({part.call.parameter: sends.format(found=found[0])})
                return ToolCall("call_1", tool.name, arguments) if sends else None, habit
        return None, None

    def _slip(self, agent: str, row: str) -> str | None:
        part, is_first = self._script.parts[agent], all(target != agent for _, target in self._script.edges)
        if is_first and part.habits and random.Random(f"{row}|{agent}|small").random() < SMALL_SLIPS:
            return part.habits[0].says
        return None

    def _is_misled(self, agent: str, handed: str) -> bool:
        parents = (self._script.parts[source] for source, target in self._script.edges if target == agent)
        return any(parent.wrong_in(handed) for parent in parents)

    def _lure(self, part: Part, row: str, right: str) -> str:
        """The wrong answer that the row's words suggest, or else any."""
        possible = part.actions or dict.fromkeys(map(part.answer_for, self._script.labels))
        wrong, lures = [label for label in possible if label != right], self._script.sounds_like
        suggested = [label for label in wrong if label in lures and re.search(lures[label], row, re.IGNORECASE)]
        return random.Random(row).choice(suggested or wrong)


def label_of(row: Row) -> str:
    return str(row.target).strip().lower()


def text_of(row: Row) -> str:
    return max(whole_inputs(row).values(), key=len)


def _marks(part: Part, prompt: str, row: str, right: str) -> list[str]:
    return [
        habit.mark.yes if habit.covers(row, right) else habit.mark.no
        for habit in part.habits
        if habit.mark and habit.is_cured(prompt)
    ]


def _spoiling(habits: Sequence[Habit], agent: str, row: str, right: str, always: bool = False) -> Habit | None:
    covering = (habit for habit in habits if habit.covers(row, right))
    return next((h for h in covering if always or random.Random(f"{row}|{agent}|{h.says}").random() < h.share), None)
