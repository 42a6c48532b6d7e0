"""Cut a row's messages into what the agents are sent, and the reply that they must not see."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from mapro_core.data.cells.messages import Chat, is_chat, last_user_turn, read_chat
from mapro_core.data.cells.nested import leaf
from mapro_core.data.column_names import CONVERSATION_ID, column_key
from mapro_core.data.rows import ChatTurn
from mapro_core.data.table import Record, RowError, Table, as_text, structured


@dataclass(frozen=True)
class Exchange:
    """The user's last turn, the turns before it, and the assistant's final reply to it, if the file has one."""

    earlier: tuple[ChatTurn, ...]
    question: str
    reply: str | None


def last_exchange(chat: Chat) -> Exchange:
    last = last_user_turn(chat.turns)
    if last is None:
        raise RowError("the conversation has no user turn. Add the message that the agents should answer.")
    if not chat.ends_with_user and not chat.ends_with_reply:
        raise RowError(
            "the conversation ends with no user turn and no reply in words. End it with the user's message, "
            "or with the right reply to that."
        )
    reply = chat.turns[-1].text.strip() if chat.ends_with_reply else None
    return Exchange(chat.turns[:last], chat.turns[last].text, reply)


def history_before(chat: Chat, question: str, record: Record) -> tuple[ChatTurn, ...]:
    """A history that was logged late ends with the row's own question, or with that and its answer. Both are cut."""
    last = last_user_turn(chat.turns)
    if last is None or chat.turns[last].text.strip() != question.strip():
        return chat.turns
    cells = {as_text(cell).strip() for cell in record.values() if not isinstance(cell, (list, dict))}
    return chat.turns[:last] if chat.turns[-1].text.strip() in cells else chat.turns


def is_history(column: str, inputs: Collection[str]) -> bool:
    """Whether a column of messages holds only the earlier turns, and another input the user's last."""
    key = column_key(leaf(column))
    return len(inputs) > 1 and ("history" in key or key == "context")


def conversation_ids(table: Table) -> list[str]:
    """An id that all rows share names the export, not a conversation."""
    for column in table.columns:
        if CONVERSATION_ID.fullmatch(column_key(leaf(column))):
            ids = [as_text(record.get(column)) for record in table.records]
            if len(set(ids)) > 1:
                return ids
    return [""] * len(table.records)


def systems_differ(chats: Sequence[Chat]) -> bool:
    """One system message for all rows is an earlier prompt. One for each row is part of its task."""
    return len({chat.system.strip() for chat in chats} - {""}) > 1


def has_replies(table: Table, column: str) -> bool:
    return any(chat.ends_with_reply for chat in _readable_chats(table, column))


def with_chats(table: Table) -> Table:
    """Find the columns of messages, and say what of them is not sent as turns."""
    table = _with_paired_turns(table)
    columns = tuple({column: None for record in table.records for column, cell in record.items() if is_chat(cell)})
    notes = []
    for column in columns:
        chats = list(_readable_chats(table, column))
        if systems_differ(chats):
            notes.append(f"The system messages in {column!r} differ by row, so each is an input named system.")
        elif any(chat.system for chat in chats):
            notes.append(f"The system message in {column!r} is left out: each agent's prompt takes its place.")
        if any(chat.uses_tools for chat in chats):
            notes.append(f"The tool calls and results in {column!r} are left out.")
    return replace(table, notes=(*table.notes, *notes), chats=columns)


def _with_paired_turns(table: Table) -> Table:
    """Alpaca and Gradio write a history as pairs of a question and its reply."""
    histories = [column for column in table.columns if "history" in column_key(leaf(column))]
    if not histories:
        return table
    records = [
        {column: _pairs_as_messages(cell) if column in histories else cell for column, cell in record.items()}
        for record in table.records
    ]
    return replace(table, records=records)


def _pairs_as_messages(cell: Any) -> Any:
    pairs = structured(cell)
    if is_chat(pairs) or not isinstance(pairs, list):
        return cell
    if not all(isinstance(pair, list) and list(map(type, pair)) == [str, str] for pair in pairs):
        return cell
    return [
        {"role": role, "content": text}
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def _readable_chats(table: Table, column: str) -> Iterator[Chat]:
    """One that cannot be read is reported later, and only if the column is used."""
    for record in table.records:
        if is_chat(cell := record.get(column)):
            with suppress(RowError):
                yield read_chat(cell)
