"""What an agent is sent for a row that may be a conversation."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from mapro_core.data.rows import ChatTurn, Row
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.requests import row_text, turn_text, without_copies


class Sent(NamedTuple):
    system: str
    user: str
    earlier: tuple[ChatTurn, ...] = ()


def sent_to(pipeline: Pipeline, name: str, prompt: str, row: Row, heard: Mapping[str, str]) -> Sent:
    """An agent with no `input` of its own is sent a conversation as turns. A placeholder holds all of it as text."""
    inputs = whole_inputs(row)
    as_text = turn_text(pipeline, name, prompt, inputs, heard)
    if not (row.earlier and prompt and pipeline.agent(name).input is None):
        return Sent(*as_text)
    last_turn = turn_text(pipeline, name, prompt, row.inputs, without_copies(pipeline, heard, row_text(inputs)))
    return Sent(as_text.system, last_turn.user, row.earlier)


def whole_inputs(row: Row) -> Mapping[str, str]:
    """The row's inputs, where the column of a conversation holds all its turns and not just the last."""
    if not row.earlier:
        return row.inputs
    column, last = next(iter(row.inputs.items()))
    return {**row.inputs, column: as_lines(row.earlier, last)}


def as_lines(earlier: Sequence[ChatTurn], last: str) -> str:
    """A conversation as text. With no earlier turns it is just the user's last."""
    if not earlier:
        return last
    return "\n".join(f"{turn.role}: {turn.text}" for turn in (*earlier, ChatTurn("user", last)))


def whole_text(row: Row) -> str:
    """All that the row tells an agent, for an adviser or a person to read."""
    return row_text(whole_inputs(row))
