"""Make rows of a table's input and target columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

from mapro_core.data.chat import Chat, is_chat, read_chat
from mapro_core.data.choices import lettered, without_key
from mapro_core.data.conversations import conversation_ids, history_before, last_exchange, systems_differ
from mapro_core.data.decimals import DECIMAL_COMMA, decimal_commas
from mapro_core.data.names import CHOICE_NAMES, INPUT_NAMES, TARGET_NAMES, column_key, listed
from mapro_core.data.nested import INPUT_HOLDERS, holder_of, is_inside, leaf
from mapro_core.data.roles import NO_TARGET, choose_columns, is_history
from mapro_core.data.rows import ChatTurn, Row, make_row
from mapro_core.data.table import Record, RowError, Table, as_text
from mapro_core.data.targets import Outcome, Targets
from mapro_core.errors import InputError

__all__ = ["NO_TARGET", "choose_columns", "to_rows"]

LEAST_ROWS_ALIKE = 3
"""An input that equals the target in every one of this many rows is a copy of it, and not a coincidence."""

_NOT_LOGGED = Outcome()


@dataclass
class _Draft:
    """A row before what depends on whole columns is settled. `inputs` go by their columns' names."""

    inputs: dict[str, str]
    earlier: tuple[ChatTurn, ...] = ()
    chat: Chat | None = None
    reply: str | None = None
    target: Any = None
    logged: Outcome = _NOT_LOGGED


def to_rows(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[Row, ...]:
    """The table's rows. See `choose_columns` for the arguments."""
    chosen, answers = choose_columns(table, inputs, target, wanted=wanted)
    sources, chat = _chat_first(table, chosen)
    targets = Targets(table, answers, sources)
    drafts = []
    for index, record in enumerate(table.records):
        try:
            draft = _draft(record, sources, chat)
            draft.logged = targets.of(index, record, draft.reply, draft.chat.last if draft.chat else None)
            draft.target = draft.logged.target
        except RowError as error:
            raise InputError(f"{table.name}, {table.place(index)}{_start(record, sources)}: {error}") from None
        drafts.append(draft)
    _check_no_copy(table, drafts)
    _letter_choices(table, sources, drafts)
    return _rows(table, drafts, _input_names(table, sources, chat, wanted))


def _chat_first(table: Table, sources: Sequence[str]) -> tuple[list[str], str | None]:
    """The inputs, starting with the one that holds the user's last turn, and the one that holds messages."""
    chats = [column for column in sources if column in table.chats]
    if len(chats) > 1:
        raise InputError(f"{table.name}: each of {listed(chats)} holds a conversation. Name one with --input.")
    if not chats:
        return list(sources), None
    others = [column for column in sources if column not in chats]
    if is_history(chats[0], sources):
        return [*sorted(others, key=lambda column: column_key(leaf(column)) not in INPUT_NAMES), *chats], chats[0]
    return [*chats, *others], chats[0]


def _draft(record: Record, sources: Sequence[str], chat: str | None) -> _Draft:
    draft = _Draft({column: "" if column == chat else as_text(record.get(column)) for column in sources})
    if chat is not None:
        cell = record.get(chat)
        draft.chat = read_chat(cell) if is_chat(cell) else None
        if chat != sources[0]:
            del draft.inputs[chat]
            draft.earlier = history_before(draft.chat, draft.inputs[sources[0]], record) if draft.chat else ()
        elif draft.chat:
            exchange = last_exchange(draft.chat)
            draft.earlier, draft.inputs[chat], draft.reply = exchange.earlier, exchange.question, exchange.reply
        else:
            draft.inputs[chat] = as_text(cell or None)
        if not draft.inputs[sources[0]].strip():
            raise RowError("the conversation has no user turn to answer. Add one or delete the row.")
    if not any(value.strip() for value in draft.inputs.values()):
        raise RowError(f"{listed(sources)} is empty. Fill it in or delete the row.")
    return draft


def _start(record: Record, sources: Sequence[str]) -> str:
    text = " ".join(cell for column in sources if isinstance(cell := record.get(column), str)).strip()
    return f" ({text[:40]!r})" if text else ""


def _check_no_copy(table: Table, drafts: Sequence[_Draft]) -> None:
    """Refuse a further input, or a field of an input, that repeats the target."""
    inputs = list(drafts[0].inputs)
    fields = [column for column in table.columns if any(is_inside(column, holder) for holder in inputs)]
    for column in [*inputs, *fields] if len(inputs) > 1 else fields:
        if len(drafts) < LEAST_ROWS_ALIKE and column_key(leaf(column)) not in TARGET_NAMES:
            continue
        pairs = zip(table.records, drafts, strict=True)
        if all(
            d.target is not None and as_text(record.get(column)).strip() == as_text(d.target) for record, d in pairs
        ):
            raise InputError(
                f"{table.name}: the input {column!r} is the right answer in every row, and agents must not see that. "
                "Name the other inputs with --input."
            )


def _letter_choices(table: Table, sources: Sequence[str], drafts: Sequence[_Draft]) -> None:
    for column in sources:
        if column_key(leaf(column)) not in CHOICE_NAMES or column in table.chats:
            continue
        cells = [without_key(table.name, record.get(column)) for record in table.records]
        for draft, cell in zip(drafts, cells, strict=True):
            draft.inputs[column] = as_text(cell)
        if found := lettered(table.name, cells, [draft.target for draft in drafts]):
            for draft, lines, target in zip(drafts, *found, strict=True):
                draft.inputs[column], draft.target = lines, target


def _input_names(table: Table, sources: Sequence[str], chat: str | None, wanted: Collection[str]) -> dict[str, str]:
    """What each input is called: as a placeholder spells it, or else by the last part of a nested name."""
    spelling = {column_key(name): name for name in wanted}
    short = {}
    for column in sources:
        holder = holder_of(column, {*table.columns, *INPUT_HOLDERS})
        short[column] = column.removeprefix(f"{holder}.") if holder else column
        is_named = column_key(short[column]) in {*spelling, *INPUT_NAMES}
        if column == chat == sources[0] and not is_named:
            short[column] = "input"
    uses = Counter(map(column_key, short.values()))
    names = {}
    for column, name in short.items():
        if uses[column_key(name)] > 1 or column_key(column) in spelling:
            name = column
        names[column] = name if name in wanted else spelling.get(column_key(name), name)
    return names


def _rows(table: Table, drafts: Sequence[_Draft], names: dict[str, str]) -> tuple[Row, ...]:
    with_system = systems_differ([draft.chat for draft in drafts if draft.chat])
    conversations = conversation_ids(table)
    commas = decimal_commas([draft.target for draft in drafts], table.separator)
    rows = []
    for index, draft in enumerate(drafts):
        inputs = {names[column]: text for column, text in draft.inputs.items()}
        if with_system:
            inputs.setdefault("system", draft.chat.system if draft.chat else "")
        has_comma = commas[index] or table.records[index].get(DECIMAL_COMMA) is True
        _, output, rejected, complaint = draft.logged
        fields = (inputs, draft.target, draft.earlier, conversations[index], table.place(index), has_comma)
        rows.append(make_row(*fields, complaint=complaint, output=output, rejected=rejected))
    return tuple(rows)
