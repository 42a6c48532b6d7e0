"""A world's agents and adviser as a backend of the arena's meter."""

import json
import math
import random

from benchmarks.arena.calls import ADVISER, Answer, Call
from benchmarks.arena.meter import Meter
from benchmarks.arena.worlds import judging, rewrites, sheets
from benchmarks.arena.worlds.agents import Agents
from benchmarks.arena.worlds.routed import RoutedAgents, RoutedWorld
from benchmarks.arena.worlds.world import World
from mapro_core.search.advisers.sheet import instruction, read_sheet

CHARACTERS_A_TOKEN = 4
TOKENS_A_MESSAGE = 4

_JOBS = (
    *(sheets.blame, sheets.complain, sheets.mutate, sheets.mutate_small, sheets.tidy, sheets.reword, sheets.degrade),
    *(judging.judge_pool, judging.judge_handoff, judging.criticise, sheets.recast),
)
"""Each is named as the instruction that it follows."""


def meter_for(world: World, seed: int) -> Meter:
    agents = (RoutedAgents if isinstance(world, RoutedWorld) else Agents)(world, seed)

    def backend(call: Call) -> Answer:
        if call.model == ADVISER:
            text = advise(call)
        else:
            text = agents.answer([message.content for message in call.messages], call.seed)
        read = sum(_tokens(message.content) + TOKENS_A_MESSAGE for message in call.messages)
        if call.max_tokens and _tokens(text) > call.max_tokens:
            return Answer(text[: call.max_tokens * CHARACTERS_A_TOKEN], read, call.max_tokens, "length")
        return Answer(text, read, _tokens(text))

    return Meter(backend, replies_vary=world.replies_vary)


def advise(call: Call) -> str:
    """The adviser is given nothing but the call, so it knows neither the world nor its policy."""
    first, *rest = (message.content for message in call.messages)
    chance = random.Random(f"{call.seed} {call.messages}")
    if not rest:
        return (rewrites.reflect if rewrites.is_reflection(first) else rewrites.answer_one_request)(first, chance)
    jobs = {instruction(job.__name__): job for job in _JOBS}
    if first not in jobs:
        raise ValueError(f"The simulated adviser does not know this instruction: {first[:80]}")
    reply = jobs[first](read_sheet(rest[0]), chance)
    if len(rest) > 1:
        reply = sheets.only_refused(reply, rest[-1])
    return json.dumps(reply, separators=(",", ":"))


def _tokens(text: str) -> int:
    return math.ceil(len(text) / CHARACTERS_A_TOKEN)
