"""Choose which of a table's columns are the inputs, and which hold the right answers."""

import re
from collections.abc import Collection, Sequence

from mapro_core.data.conversations import has_replies
from mapro_core.data.leaks import check_no_leak
from mapro_core.data.logs import Log
from mapro_core.data.marks import holds_bad_outputs, is_models_output
from mapro_core.data.names import (
    BODY_NAMES,
    CONTEXT_NAMES,
    HEADING_NAMES,
    INPUT_NAMES,
    SERIAL_NAME,
    TARGET_NAMES,
    column_key,
    is_answer_name,
    is_bookkeeping,
    listed,
)
from mapro_core.data.nested import INPUT_HOLDERS, OUTPUT_HOLDERS, holder_of, is_inside, leaf, outer
from mapro_core.data.promptfoo import assertion_columns
from mapro_core.data.table import Table
from mapro_core.errors import InputError

NO_TARGET = ""
"""As `target`, says that the rows have none."""


def choose_columns(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The input columns, and the columns that hold right answers: none, one, or a numbered series.

    What is not named is recognised by its usual name, and an ambiguous choice is an InputError. `wanted` holds the
    placeholders of a pipeline: a column that one names is an input, unless it is the target. A column of messages is
    both an input and the target when its last reply is the right answer.
    """
    named = [_find(table, name) for name in ([inputs] if isinstance(inputs, str) else inputs or ())]
    asked = _asked(table, wanted)
    if target is None:
        targets = _usual_targets(table, named, asked)
    else:
        targets = () if target == NO_TARGET else (_find(table, target),)
    chosen = _opened(table, named or _usual_inputs(table, targets, asked), targets, asked, bool(named))
    if not chosen:
        raise InputError(f"{table.name} has only the target {listed(targets)}. Add a column of inputs.")
    for column in chosen:
        if (column in targets and column not in table.chats) or any(is_inside(t, column) for t in targets):
            raise InputError(
                f"{table.name}: {column!r} is both an input and the target, or holds it. Agents must not see the "
                "target: name other inputs with --input."
            )
    if bad := [column for column in targets if holds_bad_outputs(column)]:
        raise InputError(f"{table.name}: {listed(bad)} holds bad outputs. Name the right answers with --target.")
    if target is None and not targets:
        chats = [column for column in chosen if column in table.chats and not is_history(column, chosen)]
        targets = tuple(column for column in chats if has_replies(table, column))
    if not named and not table.inputs:
        check_no_leak(table, chosen, targets)
    if target is None and not table.target:
        _check_not_marked(table, chosen, targets)
    return chosen, targets


def _check_not_marked(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> None:
    """Marks come in every language and scale, so a model's output is right unasked only where nothing may be one."""
    outputs = [column for column in targets if is_models_output(column) or column in inputs]
    if outputs and (unread := Log(table, inputs, targets).unread()):
        raise InputError(
            f"{table.name}: {outputs[0]!r} may hold what a model wrote, and {listed(unread)} may mark some of it as "
            f"bad. If all of it is right, say so with --target {outputs[0]!r}. Otherwise remove the bad rows, mark "
            'them false in a column named correct, or use a rubric with --target "".'
        )


def is_history(column: str, inputs: Collection[str]) -> bool:
    """Whether a column of messages holds only the earlier turns, and another input the user's last."""
    key = column_key(leaf(column))
    return len(inputs) > 1 and ("history" in key or key == "context")


def _find(table: Table, name: str) -> str:
    if name in table.columns:
        return name
    key = column_key(name)
    alike = [column for column in table.columns if column_key(column) == key]
    alike = alike or [column for column in table.columns if column_key(leaf(column)) == key]
    if len(alike) != 1:
        raise InputError(f"{table.name} has no column {name!r}. Choose from {listed(table.columns)}.")
    return alike[0]


def _outermost(table: Table) -> list[str]:
    return _fields(table, "")


def _fields(table: Table, holder: str) -> list[str]:
    known = set(table.columns)
    return [column for column in table.columns if holder_of(column, known) == holder]


def _role_name(column: str) -> str:
    """A table that was flattened before it was saved has inputs.question, and no column named inputs."""
    holder = column_key(outer(column))
    return holder if holder in INPUT_HOLDERS | OUTPUT_HOLDERS else column_key(column)


def _asked(table: Table, wanted: Collection[str]) -> list[str]:
    """The columns that placeholders name. A field of a nested input also goes by its last name."""
    keys = {column_key(name) for name in wanted}
    found = [column for column in table.columns if column_key(column) in keys]
    keys -= {*map(column_key, found), "input"}
    inner = (column for column in table.columns if column_key(outer(column)) in INPUT_NAMES)
    return [*found, *(column for column in inner if column_key(leaf(column)) in keys)]


def _usual_targets(table: Table, inputs: Sequence[str], asked: Sequence[str]) -> tuple[str, ...]:
    if table.target:
        return (table.target,)
    if assertions := assertion_columns(table.columns):
        return assertions
    series: dict[str, list[str]] = {}
    for column in _outermost(table):
        if _role_name(column).rstrip("0123456789") in TARGET_NAMES and column not in inputs:
            series.setdefault(column_key(column).rstrip("0123456789"), []).append(column)
    found = [columns for columns in series.values() if columns[0] not in asked] or list(series.values())
    if len(found) > 1:
        choices = listed([columns[0] for columns in found])
        raise InputError(f"{table.name}: the right answer could be in any of {choices}. Name one with --target.")
    if not found:
        return ()
    fields = _fields(table, found[0][0]) if column_key(found[0][0]) in OUTPUT_HOLDERS else []
    inputs_are_held = any(column_key(outer(column)) in INPUT_HOLDERS for column in table.columns)
    return tuple(fields if len(fields) == 1 and inputs_are_held else found[0])


def _usual_inputs(table: Table, targets: Sequence[str], asked: Sequence[str]) -> list[str]:
    free = [column for column in _outermost(table) if column not in targets and not holds_bad_outputs(column)]
    asked = [column for column in asked if column not in targets]
    if table.inputs:
        return [column for column in table.columns if column in {*table.inputs, *asked} and column not in targets]
    chats = [
        c
        for c in _outermost(table)
        if column_key(c) not in TARGET_NAMES and c in table.chats and not holds_bad_outputs(c)
    ]
    histories = [column for column in chats if is_history(column, free)]
    main = [column for column in free if _role_name(column) in INPUT_NAMES and column not in chats]
    main += [column for column in chats if column not in histories]
    context = [column for column in free if column_key(column) in CONTEXT_NAMES or column in histories]
    parts = [column for column in free if _completes(column, [*main, *context])]
    context += parts
    others = [column for column in free if column not in context and not is_bookkeeping(column)]
    is_clear = main or asked or parts or (context and not others)  # A context alone may lack its question.
    unasked = [column for column in main if column not in asked]
    belong_together = {*map(_role_name, unasked)} in ({"instruction", "input"}, {"inputs"}, {"vars"})
    if len(free) == 1 and not chats and not SERIAL_NAME.fullmatch(column_key(free[0])):
        chosen = {*free, *asked}
    elif (len(unasked) <= 1 or belong_together) and is_clear:
        chosen = {*main, *context, *asked}
    elif asked or not free:
        chosen = set(asked) or set(targets) & set(table.chats)
    else:
        raise InputError(
            f"{table.name}: it is not clear which column is the input. Name one or more of "
            f"{listed(main or [column for column in table.columns if column not in targets])} with --input."
        )
    return [column for column in table.columns if column in chosen]


def _completes(column: str, inputs: Sequence[str]) -> bool:
    """As a subject completes a body, and text_pair a text."""
    key, keys = column_key(column), set(map(column_key, inputs))
    first = re.sub(r"(?:pair|b|2)\Z", "", key)
    return (first != key and first in keys) or (key in HEADING_NAMES and bool(keys & BODY_NAMES))


def _opened(
    table: Table, columns: Sequence[str], targets: Sequence[str], asked: Sequence[str], by_name: bool
) -> tuple[str, ...]:
    """The input columns, with the fields of an object in its place where they are the real inputs."""
    chosen: list[str] = []
    for column in columns:
        fields = _fields(table, column)
        has_chat = any(field in table.chats for field in fields)
        is_holder = column_key(column) in INPUT_HOLDERS or any(field in asked for field in fields)
        if not fields or not (has_chat or (is_holder and not by_name)):
            chosen.append(column)
            continue
        if not all(isinstance(record.get(column) or {}, dict) for record in table.records):
            raise InputError(f"{table.name}: {column!r} is an object in some rows only. Give all rows one form.")
        if has_chat and not is_holder:  # A logged request, whose other fields are the model's settings.
            fields = [field for field in fields if field in table.chats]
        chosen += [field for field in fields if field not in targets or field in table.chats]
    # Beside a target, what a file itself calls inputs are inputs. Elsewhere, the right answer may be among the fields.
    stated = [c for c in chosen if targets and is_inside(c, "inputs") and not is_answer_name(leaf(c))]
    guessed = [c for c in chosen if not by_name and c not in asked and c not in stated]
    if not targets:
        guessed += [column for column in table.columns if any(is_inside(column, whole) for whole in guessed)]
    if doubtful := [column for column in guessed if column_key(leaf(column)) in TARGET_NAMES and column not in targets]:
        raise InputError(
            f"{table.name}: {listed(doubtful)} may hold the right answer, which agents must not see. "
            "Name it with --target, or name the inputs with --input."
        )
    return tuple(dict.fromkeys(chosen))
