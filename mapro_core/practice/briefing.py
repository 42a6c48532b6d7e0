"""What a simulated adviser knows: the sheet that a real model would be sent, and nothing else of the run."""

import json
import random
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mapro_core.models.calls import Request
from mapro_core.practice.script import Habit, Script
from mapro_core.search.advisers.sheet import read_sheet

Fields = dict[str, Any]


@dataclass(frozen=True)
class Briefing:
    """`refused` is the adviser's first reply, when it is asked again. `rng` is seeded by the request."""

    script: Script
    sheet: Mapping[str, str]
    refused: str
    rng: random.Random

    @classmethod
    def of(cls, script: Script, request: Request) -> "Briefing":
        sheet, *later = (message.text for message in request.messages)
        return cls(script, read_sheet(sheet), "\n".join(later), random.Random(f"{request.draw}|{sheet}|{later}"))

    @property
    def agent(self) -> str:
        """The agent whose prompt a mutator is asked to edit."""
        return self.sheet["edit"]

    @property
    def prompt(self) -> str:
        return self.sheet[f"prompt:{self.agent}"]

    def lines(self, section: str) -> list[Any]:
        return [json.loads(line) for line in self.sheet.get(section, "").split("\n") if line]

    def each(self, tag: str) -> dict[str, str]:
        """The sections with this tag, by whose they are."""
        return {name.partition(":")[2]: text for name, text in self.sheet.items() if name.startswith(f"{tag}:")}

    def habits_shown(self, rollout: Fields) -> dict[str, Habit]:
        """By agent or tool. A rollout may be older than the prompts, so a habit that they have cured is left out."""
        prompts = self.each("prompt")
        shown = {
            node: self.script.parts[node].habit_in(reply)
            for agent, reply, *_ in rollout["replies"]
            for node in (*self.script.tools(agent), agent)
        }
        return {
            agent: habit
            for agent, habit in shown.items()
            if habit and (agent not in prompts or habit.held_under(prompts[agent]))
        }
