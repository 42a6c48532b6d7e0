"""Make rows of a table's input and target columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from mapro_core.data.cells.conversations import (
    conversation_ids,
    history_before,
    is_history,
    last_exchange,
    systems_differ,
)
from mapro_core.data.cells.decimal_commas import DECIMAL_COMMA, decimal_commas
from mapro_core.data.cells.messages import Chat, is_chat, read_chat
from mapro_core.data.cells.multiple_choice import lettered, without_answer_key
from mapro_core.data.cells.nested import INPUT_HOLDERS, holder_of, leaf
from mapro_core.data.column_names import CHOICE_NAMES, INPUT_NAMES, column_key, listed
from mapro_core.data.columns.answer_leaks import check_no_copy
from mapro_core.data.columns.choose import choose_columns
from mapro_core.data.columns.targets import Outcome, Targets
from mapro_core.data.rows import ChatTurn, Row, make_row
from mapro_core.data.table import Record, RowError, Table, as_text
from mapro_core.errors import InputError

SHOWN_CHARACTERS = 40  # of a row's text, to help find the row that an error is about


@dataclass
class _Draft:
    """A row before what depends on whole columns is settled. `inputs` go by their columns' names."""

    inputs: dict[str, str]
    earlier: tuple[ChatTurn, ...] = ()
    chat: Chat | None = None
    reply: str | None = None
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def reply_fields(self) -> Record:
        return self.chat.last_fields if self.chat and self.reply is not None else {}


def to_rows(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[Row, ...]:
    """The table's rows. See `choose_columns` for the arguments."""
    input_columns, target_columns = choose_columns(table, inputs, target, wanted=wanted)
    input_columns, chat_column = _last_turn_first(table, input_columns)
    drafts = _drafts(table, input_columns, chat_column, target_columns)
    check_no_copy(table, list(drafts[0].inputs), [draft.outcome.target for draft in drafts])
    for column in input_columns:
        if column_key(leaf(column)) in CHOICE_NAMES and column not in table.chats:
            _letter_choices(table, column, drafts)
    return _rows(table, drafts, _input_names(table, input_columns, chat_column, wanted))


def _last_turn_first(table: Table, inputs: Sequence[str]) -> tuple[tuple[str, ...], str | None]:
    """The inputs, starting with the one that holds the user's last turn. And the one that holds messages, if any."""
    chats = [column for column in inputs if column in table.chats]
    if len(chats) > 1:
        raise InputError(f"{table.name}: each of {listed(chats)} holds a conversation. Name one with --input.")
    if not chats:
        return tuple(inputs), None
    chat = chats[0]
    others = [column for column in inputs if column != chat]
    if not is_history(chat, inputs):
        return (chat, *others), chat
    questions = [column for column in others if column_key(leaf(column)) in INPUT_NAMES]
    rest = [column for column in others if column not in questions]
    return (*questions, *rest, chat), chat


def _drafts(table: Table, inputs: Sequence[str], chat: str | None, target_columns: Sequence[str]) -> list[_Draft]:
    drafts = []
    for index, record in enumerate(table.records):
        try:
            drafts.append(_draft(record, inputs, chat))
        except RowError as error:
            raise _at_row(table, index, inputs, error) from None
    targets = Targets(table, target_columns, inputs, [draft.reply_fields for draft in drafts])
    for index, draft in enumerate(drafts):
        try:
            draft.outcome = targets.of(index, table.records[index], draft.reply)
        except RowError as error:
            raise _at_row(table, index, inputs, error) from None
    return drafts


def _draft(record: Record, inputs: Sequence[str], chat_column: str | None) -> _Draft:
    texts = {column: as_text(record.get(column)) for column in inputs if column != chat_column}
    if chat_column is None:
        if not any(text.strip() for text in texts.values()):
            raise RowError(f"{listed(inputs)} is empty. Fill it in or delete the row.")
        return _Draft(texts)
    cell = record.get(chat_column)
    chat = read_chat(cell) if is_chat(cell) else None
    if chat_column != inputs[0]:
        earlier = history_before(chat, texts[inputs[0]], record) if chat else ()
        draft = _Draft(texts, earlier, chat)
    elif chat:
        exchange = last_exchange(chat)
        draft = _Draft({chat_column: exchange.question, **texts}, exchange.earlier, chat, exchange.reply)
    else:  # A plain question, in a column whose other cells are conversations.
        draft = _Draft({chat_column: as_text(cell or None), **texts})
    if not draft.inputs[inputs[0]].strip():
        raise RowError("the conversation has no user turn to answer. Add one or delete the row.")
    return draft


def _at_row(table: Table, index: int, inputs: Sequence[str], error: RowError) -> InputError:
    cells = [table.records[index].get(column) for column in inputs]
    text = " ".join(cell for cell in cells if isinstance(cell, str)).strip()
    start = f" ({text[:SHOWN_CHARACTERS]!r})" if text else ""
    return InputError(f"{table.name}, {table.place(index)}{start}: {error}")


def _letter_choices(table: Table, column: str, drafts: Sequence[_Draft]) -> None:
    cells = [without_answer_key(table.name, record.get(column)) for record in table.records]
    targets = [draft.outcome.target for draft in drafts]
    texts, targets = lettered(table.name, cells, targets) or ([as_text(cell) for cell in cells], targets)
    for draft, text, target in zip(drafts, texts, targets, strict=True):
        draft.inputs[column] = text
        draft.outcome = draft.outcome._replace(target=target)


def _input_names(table: Table, inputs: Sequence[str], chat: str | None, wanted: Collection[str]) -> dict[str, str]:
    """What each input is called: as a placeholder spells it, or else by the last part of a nested name."""
    placeholders = {column_key(name): name for name in wanted}
    holders = {*table.columns, *INPUT_HOLDERS}
    short_names = {}
    for column in inputs:
        holder = holder_of(column, holders)
        name = column.removeprefix(f"{holder}.") if holder else column
        is_usual = column_key(name) in placeholders or column_key(name) in INPUT_NAMES
        holds_last_turn = column == chat == inputs[0]
        short_names[column] = "input" if holds_last_turn and not is_usual else name
    uses = Counter(map(column_key, short_names.values()))
    names = {}
    for column, name in short_names.items():
        if uses[column_key(name)] > 1 or column_key(column) in placeholders:
            name = column
        names[column] = name if name in wanted else placeholders.get(column_key(name), name)
    return names


def _rows(table: Table, drafts: Sequence[_Draft], names: dict[str, str]) -> tuple[Row, ...]:
    with_system = systems_differ([draft.chat for draft in drafts if draft.chat])
    conversations = conversation_ids(table)
    commas = decimal_commas([draft.outcome.target for draft in drafts], table.separator)
    rows = []
    for index, draft in enumerate(drafts):
        inputs = {names[column]: text for column, text in draft.inputs.items()}
        if with_system:
            inputs.setdefault("system", draft.chat.system if draft.chat else "")
        row = make_row(
            inputs,
            draft.outcome.target,
            earlier=draft.earlier,
            conversation=conversations[index],
            place=table.place(index),
            decimal_comma=commas[index] or table.records[index].get(DECIMAL_COMMA) is True,
            complaint=draft.outcome.complaint,
            output=draft.outcome.output,
            rejected=draft.outcome.rejected,
        )
        rows.append(row)
    return tuple(rows)
