"""The routed world: a dispatcher sends each ticket to one of three teams, and one team has a tool."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchmarks.arena.calls import Client
from benchmarks.arena.task import TOOL_CALL, PromptSet, Task
from benchmarks.arena.worlds import rulebook
from benchmarks.arena.worlds.agents import HARD_ROWS, Agents
from benchmarks.arena.worlds.rulebook import Rule
from benchmarks.arena.worlds.tickets import DISPATCHER, PRODUCT_DESKS, TEAM_DESKS, TOOL, facts_in, luck, team_of
from benchmarks.arena.worlds.world import GOAL, REPLY_TOKENS, Seat, World, WorldTask
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout

TEAM_WITH_TOOL = "everyday"
DESCRIPTION = "Finds a customer's account.\nGive the reference."
DROPS_THE_SIGN = 0.35  # of the tickets, until the agent is told how to write a reference


def account(reference: str) -> str:
    if not reference.startswith("#"):
        raise ValueError(f"{reference} is no reference. One starts with #.")
    return "The account is in good standing."


@dataclass(frozen=True)
class RoutedWorld(World):
    """A team can name only its own desks. So a hidden rule that crosses teams must be known to the dispatcher."""

    def prompt(self, seat: Seat) -> str:
        desks = TEAM_DESKS.get(seat.name)
        lines = [f"You are the {seat.name} at the help desk of an online bank, where colleagues rely on your work."]
        if desks:
            lines.append(f"Choose the desk that can close the ticket: {', '.join(desks)}.")
        else:
            lines += [f"The team {team} runs the desks {', '.join(its)}." for team, its in TEAM_DESKS.items()]
        lines += [str(Rule(product, desk)) for product, desk in PRODUCT_DESKS.items() if not desks or desk in desks]
        if seat.name == TEAM_WITH_TOOL:
            lines.append("Look up the customer's account first.")
        return "\n".join([*lines, f"Reply with the name of one {'desk' if desks else 'team'}."])

    def task(self, seed: int) -> "RoutedTask":
        return RoutedTask(**vars(super().task(seed)) | {"tools": {TOOL: account}})

    def _document(self) -> Mapping[str, Any]:
        agents: dict[str, dict[str, Any]] = {
            seat.name: {"prompt": self.prompt(seat), "max_tokens": REPLY_TOKENS} for seat in self.seats
        }
        agents[TEAM_WITH_TOOL]["tools"] = [TOOL]
        parameters = {"type": "object", "properties": {"reference": {"type": "string"}}}
        return {
            "name": self.name,
            "goal": GOAL,
            "agents": agents,
            "edges": [{"from": DISPATCHER, "to": team, "when": team} for team in TEAM_DESKS],
            "tools": {TOOL: {"description": DESCRIPTION, "parameters": parameters}},
        }


class RoutedTask(WorldTask):
    def rollouts(self, chosen: PromptSet, rows: Sequence[Row], client: Client, concurrency: int = 1) -> list[Rollout]:
        return Task.rollouts(self, chosen, rows, client, concurrency)


class RoutedAgents(Agents):
    """A tool's description counts as a part of its agent's prompt, so any instruction works in either."""

    def answer(self, messages: Sequence[str], draw: int) -> str:
        """`messages` are the prompt, the input, and any call to the tool with its result."""
        prompt, message, *tool_turns = messages
        book, facts = rulebook.rulebook(prompt), facts_in(message)
        team = next((team for team in TEAM_DESKS if f"You are the {team} " in prompt), None)
        if team is None:
            desk = book.specific(facts)
            return f"Suggested desk: {desk}. Team: {team_of(desk)}" if desk else team_of(book.general(facts))
        if team == TEAM_WITH_TOOL and not tool_turns:
            slips = rulebook.WITH_SIGN not in prompt and self._luck("sign", facts) < DROPS_THE_SIGN
            return f"{TOOL_CALL}{TOOL} " + json.dumps({"reference": ("" if slips else "#") + facts.reference})
        if tool_turns and tool_turns[-1].startswith("Error"):
            return rulebook.NO_ACCOUNT
        desk = self._desk(book, facts)
        if luck(self._seed, book.digest, message, draw) < self._world.churn or self._luck("hard", facts) < HARD_ROWS:
            desk = self._other_than(desk, facts)
        return desk if desk in TEAM_DESKS[team] else TEAM_DESKS[team][0]
