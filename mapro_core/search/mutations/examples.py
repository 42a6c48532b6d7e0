"""Examples: training rows, or turns of passing rollouts, chosen to cover faults. They need no adviser."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from mapro_core.data.rows import Row
from mapro_core.execution.metrics.verdict import answers
from mapro_core.models.cost import tokens_in
from mapro_core.pipeline.template import literal
from mapro_core.pipeline.tools import is_tool_node
from mapro_core.search.context import Search
from mapro_core.search.faults import fails, standing_trials
from mapro_core.search.likeness import interleaved, most_like, texts_of
from mapro_core.search.mutations.guards import guarded
from mapro_core.search.mutations.proposal import Proposal, change
from mapro_core.search.prompts.replacements import Replacement
from mapro_core.search.records import Fault, Mutation, Trial

MOST_EXAMPLES = 8
MOST_TOKENS = 800


class Example(NamedTuple):
    """What the agent read on a row, and what it should write."""

    row: str
    input: str
    output: str


def propose(search: Search, agent: str, faults: Sequence[Fault]) -> tuple[Proposal, tuple[str, ...]] | None:
    """A block of examples at the end of the prompt, and the rows in it."""
    if is_tool_node(agent):
        return None
    parent = search.current(agent)
    chosen: list[Example] = []
    for example in _examples(search, agent, faults):
        is_new = example.input not in parent.text and all(example.input != other.input for other in chosen)
        fits = tokens_in("".join(map(_written, (*chosen, example)))) <= MOST_TOKENS
        if is_new and fits and example.output.strip() and len(chosen) < MOST_EXAMPLES:
            chosen.append(example)
    if not chosen:
        return None
    block = Replacement(len(parent.text.rstrip()), "", "".join(map(_written, chosen)))
    proposal = Proposal(
        (change(search.history, parent, Mutation("examples", (block,))),),
        "rows",
        f"{len(chosen)} training rows that cover the open faults.",
    )
    return guarded(search, proposal), tuple(example.row for example in chosen)


def _examples(search: Search, agent: str, faults: Sequence[Fault]) -> Iterator[Example]:
    """Where the agent's reply is the bare answer, failing rows teach most. Elsewhere only a passing turn is known."""
    trials, rows = standing_trials(search.history), search.task.train_rows
    turns = {row: turn for row, trial in trials.items() if (turn := trial.rollout.turn(agent))}
    passing = {row: rows[row] for row in turns if not fails(trials[row])}
    alike = mixed(most_like([texts_of(rows, fault.rows) for fault in faults], passing, len(passing)), rows)
    if agent not in search.task.pipeline.outputs or not _answers_bare(search, agent, [trials[row] for row in passing]):
        yield from (Example(row, turns[row].input, turns[row].output) for row in alike if turns[row].stop == "done")
        return
    # Passing rows among those of the faults keep the answers mixed, and half of a fault's rows are left to try.
    halves = [[row for row in fault.rows if row in turns][: math.ceil(len(fault.rows) / 2)] for fault in faults]
    for row in interleaved([*halves, alike[:MOST_EXAMPLES]]):
        if rows[row].target is not None:
            yield Example(row, turns[row].input, answers(rows[row].target)[0])


def mixed(ranked: Sequence[str], rows: Mapping[str, Row]) -> list[str]:
    """The expected answers alternate. A block of examples with one answer teaches a small model to always give it."""
    by_answer: dict[str, list[str]] = defaultdict(list)
    for row in ranked:
        by_answer[str(rows[row].target).casefold()].append(row)
    return interleaved(by_answer.values())


def _answers_bare(search: Search, agent: str, passing: Sequence[Trial]) -> bool:
    """Not if the agent must keep to a schema, or passes with JSON or working around its answer."""
    is_laid_out = any("{" in trial.rollout.output or "\n" in trial.rollout.output.strip() for trial in passing)
    return not (is_laid_out or search.task.pipeline.agent(agent).schema)


def _written(example: Example) -> str:
    """No words of ours, so that it suits a prompt in any language."""
    return literal(f"\n\n{example.input.strip()}\n=> {example.output.strip()}")
