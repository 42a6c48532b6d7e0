"""Simulated agents: a reply follows from the prompt's words, the row and what the parents wrote."""

import json
import random
import re
from collections.abc import Sequence

from mapro_core.data.rows import ChatTurn
from mapro_core.errors import InputError
from mapro_core.models.calls import Reply, Request, ToolCall
from mapro_core.pipeline.conversations import as_lines
from mapro_core.pipeline.tools import tool_node
from mapro_core.practice.known_rows import KnownRows
from mapro_core.practice.script import Habit, Part, Script

QUOTED_WORDS = 6
# The small size falls into a habit on every row that invites it. As a first agent, it also slips on some rows
# whatever its prompt says.
SMALL_SLIPS = 0.3


class SimulatedAgents:
    """Chance is seeded by the row, so two prompts are compared on equal terms."""

    def __init__(self, script: Script, rows: KnownRows, is_small: bool = False) -> None:
        self._script = script
        self._rows = rows
        self._is_small = is_small

    def reply(self, request: Request) -> Reply:
        earlier = [ChatTurn("user" if turn.role == "user" else "assistant", turn.text) for turn in request.earlier]
        read = as_lines(earlier, request.user)
        known, agent = self._rows.find(read), request.agent or ""
        if known is None or agent not in self._script.parts:
            raise InputError(
                f"The practice model cannot play agent '{agent}' on this input: it holds none of the rows. "
                "Keep the row's text in every agent's input, or choose a real model."
            )
        part, row = self._script.parts[agent], known.text
        right = part.answer_for(known.label)
        call, tool_habit = self._call(request, row, right)
        if call and not request.later:
            return Reply("", tool_calls=(call,))

        handed = read.replace(row, "")
        habits = part.habits_under(request.system, handed)
        habit = tool_habit or _habit_shown(habits, agent, row, right, always=self._is_small)
        line, wrong = self._line(agent, row, right, handed, habit)
        quote = " ".join(row.split()[-QUOTED_WORDS:])
        said = line.format(right=right, wrong=wrong, quote=quote, cue=habit.cue(row) if habit else "")
        text = " ".join([*_marks(part, request.system, row, right), said])
        if part.actions:
            return Reply(json.dumps({"note": text, "action": right if line == part.says else wrong}))
        return Reply(text)

    def _line(self, agent: str, row: str, right: str, handed: str, habit: Habit | None) -> tuple[str, str]:
        """The script's line that the agent says, and the answer that it gives if that line is a faulty one."""
        part = self._script.parts[agent]
        wrong = self._wrong_answer(part, row, right)
        if habit:
            return habit.says, habit.taken_for or wrong
        if self._is_misled(agent, handed):
            heard = (label for label in self._script.labels if label != right and label in handed)
            return part.misled, next(heard, wrong)
        if part.slips and re.search(self._script.hard_rows, row):
            return part.slips, wrong
        if self._is_small and self._small_size_slips(agent, row):
            return part.habits[0].says, wrong
        return part.says, wrong

    def _call(self, request: Request, row: str, right: str) -> tuple[ToolCall | None, Habit | None]:
        """The call that the agent makes, and the habit that the tool's description gives it on this row."""
        for tool in request.tools:
            part = self._script.parts[tool_node(tool.name)]
            if part.call and (found := re.search(part.call.finds, row)):
                habit = _habit_shown(part.habits_under(tool.description), tool.name, row, right)
                sends = habit.sends if habit else part.call.sends
                arguments = json.dumps({part.call.parameter: sends.format(found=found[0])})
                return ToolCall("call_1", tool.name, arguments) if sends else None, habit
        return None, None

    def _small_size_slips(self, agent: str, row: str) -> bool:
        is_first = not self._script.parents(agent)
        return is_first and random.Random(f"{row}|{agent}|small").random() < SMALL_SLIPS

    def _is_misled(self, agent: str, handed: str) -> bool:
        return any(self._script.parts[parent].wrong_in(handed) for parent in self._script.parents(agent))

    def _wrong_answer(self, part: Part, row: str, right: str) -> str:
        """The wrong answer that the row's words suggest, or else any."""
        possible = part.actions or dict.fromkeys(map(part.answer_for, self._script.labels))
        wrong = [label for label in possible if label != right]
        cues = self._script.sounds_like
        suggested = [label for label in wrong if label in cues and re.search(cues[label], row, re.IGNORECASE)]
        return random.Random(row).choice(suggested or wrong)


def _marks(part: Part, prompt: str, row: str, right: str) -> list[str]:
    return [
        habit.mark.yes if habit.covers(row, right) else habit.mark.no
        for habit in part.habits
        if habit.mark and habit.is_cured(prompt)
    ]


def _habit_shown(habits: Sequence[Habit], agent: str, row: str, right: str, always: bool = False) -> Habit | None:
    """The first habit that covers the row and strikes on it. Each strikes on its share of rows, unless `always`."""
    for habit in habits:
        if habit.covers(row, right) and (always or random.Random(f"{row}|{agent}|{habit.says}").random() < habit.share):
            return habit
    return None
