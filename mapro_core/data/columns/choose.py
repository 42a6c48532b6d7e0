"""Choose which of a table's columns are the inputs, and which hold the right answers."""

import re
from collections.abc import Collection, Sequence

from mapro_core.data.cells.conversations import has_replies, is_history
from mapro_core.data.cells.nested import INPUT_HOLDERS, OUTPUT_HOLDERS, fields_in, holder_of, is_inside, leaf, outer
from mapro_core.data.column_names import (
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
    without_number,
)
from mapro_core.data.columns.answer_leaks import check_no_leak
from mapro_core.data.feedback.log_columns import Log
from mapro_core.data.feedback.mark_names import holds_bad_outputs, is_models_output
from mapro_core.data.formats.promptfoo import assertion_columns
from mapro_core.data.table import Table
from mapro_core.errors import InputError

NO_TARGET = ""
"""As `target`, says that the rows have none."""

_PARTS_OF_ONE_INPUT = ({"instruction", "input"}, {"inputs"}, {"vars"})


def choose_columns(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The input columns, and the columns that hold right answers: none, one, or a numbered series.

    What is not named is recognised by its usual name, and an ambiguous choice is an InputError. `wanted` holds the
    placeholders of a pipeline: a column that one names is an input, unless it is the target. A column of messages is
    both an input and the target when its last reply is the right answer.
    """
    if isinstance(inputs, str):
        inputs = [inputs]
    named = [_find(table, name) for name in inputs or ()]
    placeholders = _placeholder_columns(table, wanted)
    if target is None:
        targets = _usual_targets(table, named, placeholders)
    else:
        targets = () if target == NO_TARGET else (_find(table, target),)
    if named:
        chosen = _named_inputs(table, named, targets, placeholders)
    else:
        chosen = _guessed_inputs(table, targets, placeholders)
    _check_roles(table, chosen, targets)
    if target is None and not targets:
        chats = [column for column in chosen if column in table.chats and not is_history(column, chosen)]
        targets = tuple(column for column in chats if has_replies(table, column))
    if not named and not table.inputs:
        check_no_leak(table, chosen, targets)
    if target is None and not table.target:
        _check_no_unread_marks(table, chosen, targets)
    return chosen, targets


def _check_roles(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> None:
    if not inputs:
        raise InputError(f"{table.name} has only the target {listed(targets)}. Add a column of inputs.")
    for column in inputs:
        is_target = column in targets and column not in table.chats
        if is_target or any(is_inside(target, column) for target in targets):
            raise InputError(
                f"{table.name}: {column!r} is both an input and the target, or holds it. Agents must not see the "
                "target: name other inputs with --input."
            )
    if bad := [column for column in targets if holds_bad_outputs(column)]:
        raise InputError(f"{table.name}: {listed(bad)} holds bad outputs. Name the right answers with --target.")


def _check_no_unread_marks(table: Table, inputs: Sequence[str], targets: Sequence[str]) -> None:
    """Unless the user names it, a model's output is the target only where no other column could be a mark."""
    outputs = [column for column in targets if is_models_output(column) or column in inputs]
    if outputs and (unread := Log(table, inputs, targets).unread_columns()):
        raise InputError(
            f"{table.name}: {outputs[0]!r} may hold what a model wrote, and {listed(unread)} may mark some of it as "
            f"bad. If that is no mark, say so with --target {outputs[0]!r}. Otherwise write each mark as good or "
            'bad, or use a rubric with --target "".'
        )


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


def _placeholder_columns(table: Table, wanted: Collection[str]) -> list[str]:
    """The columns that placeholders name. A field of a nested input also goes by its last name."""
    keys = {column_key(name) for name in wanted}
    found = [column for column in table.columns if column_key(column) in keys]
    keys -= {*map(column_key, found), "input"}
    inner = (column for column in table.columns if column_key(outer(column)) in INPUT_NAMES)
    return [*found, *(column for column in inner if column_key(leaf(column)) in keys)]


def _usual_targets(table: Table, inputs: Sequence[str], placeholders: Sequence[str]) -> tuple[str, ...]:
    if table.target_error:
        raise InputError(table.target_error)
    if table.target:
        return (table.target,)
    if assertions := assertion_columns(table.columns):
        return assertions
    series: dict[str, list[str]] = {}  # Answer 1 and Answer 2 are one series.
    for column in _outermost(table):
        if without_number(_role_name(column)) in TARGET_NAMES and column not in inputs:
            series.setdefault(without_number(column_key(column)), []).append(column)
    found = [columns for columns in series.values() if columns[0] not in placeholders] or list(series.values())
    if len(found) > 1:
        choices = listed([columns[0] for columns in found])
        raise InputError(f"{table.name}: the right answer could be in any of {choices}. Name one with --target.")
    if not found:
        return ()
    columns = found[0]
    has_input_holder = any(column_key(outer(column)) in INPUT_HOLDERS for column in table.columns)
    if has_input_holder and column_key(columns[0]) in OUTPUT_HOLDERS:
        fields = _fields(table, columns[0])
        if len(fields) == 1:
            return tuple(fields)
    return tuple(columns)


def _named_inputs(
    table: Table, named: Sequence[str], targets: Sequence[str], placeholders: Sequence[str]
) -> tuple[str, ...]:
    """An object that the user names is sent whole, unless it holds a conversation."""
    inputs = []
    for column in named:
        holds_chat = any(field in table.chats for field in _fields(table, column))
        inputs += _unpacked(table, column, targets, placeholders) if holds_chat else [column]
    return tuple(dict.fromkeys(inputs))


def _guessed_inputs(table: Table, targets: Sequence[str], placeholders: Sequence[str]) -> tuple[str, ...]:
    inputs = []
    for column in _usual_inputs(table, targets, placeholders):
        inputs += _unpacked(table, column, targets, placeholders)
    _check_no_answer_among(table, [column for column in inputs if column not in placeholders], targets)
    return tuple(dict.fromkeys(inputs))


def _unpacked(table: Table, column: str, targets: Sequence[str], placeholders: Sequence[str]) -> list[str]:
    """The column itself, or its fields where it only holds the real inputs."""
    fields = _fields(table, column)
    if column_key(column) not in INPUT_HOLDERS and not any(field in placeholders for field in fields):
        # Beside the messages of a logged request are only the model's settings.
        fields = [field for field in fields if field in table.chats]
    if not fields:
        return [column]
    if not all(isinstance(record.get(column) or {}, dict) for record in table.records):
        raise InputError(f"{table.name}: {column!r} is an object in some rows only. Give all rows one form.")
    return [field for field in fields if field not in targets or field in table.chats]


def _check_no_answer_among(table: Table, guessed: Sequence[str], targets: Sequence[str]) -> None:
    if targets:  # Beside a target, what a file itself calls inputs are inputs.
        suspects = [column for column in guessed if not is_inside(column, "inputs") or is_answer_name(leaf(column))]
    else:
        suspects = [*guessed, *fields_in(table.columns, guessed)]
    if answers := [column for column in suspects if column_key(leaf(column)) in TARGET_NAMES and column not in targets]:
        raise InputError(
            f"{table.name}: {listed(answers)} may hold the right answer, which agents must not see. "
            "Name it with --target, or name the inputs with --input."
        )


def _usual_inputs(table: Table, targets: Sequence[str], placeholders: Sequence[str]) -> list[str]:
    placeholders = [column for column in placeholders if column not in targets]
    if table.inputs:
        chosen = {*table.inputs, *placeholders} - set(targets)
    else:
        chosen = _inputs_by_name(table, targets, placeholders)
    return [column for column in table.columns if column in chosen]


def _inputs_by_name(table: Table, targets: Sequence[str], placeholders: Sequence[str]) -> set[str]:
    """One main input such as a question or a conversation, with any context such as a passage or a history."""
    usable = [column for column in _outermost(table) if not holds_bad_outputs(column)]
    free = [column for column in usable if column not in targets]
    chats = [column for column in usable if column in table.chats and column_key(column) not in TARGET_NAMES]
    if len(free) == 1 and not chats and not SERIAL_NAME.fullmatch(column_key(free[0])):
        return {*free, *placeholders}

    histories = [column for column in chats if is_history(column, free)]
    main = [column for column in free if _role_name(column) in INPUT_NAMES and column not in chats]
    main += [column for column in chats if column not in histories]
    context = [column for column in free if column_key(column) in CONTEXT_NAMES or column in histories]
    keys = {column_key(column) for column in (*main, *context)}
    second_parts = [column for column in free if _completes(column_key(column), keys)]

    # A context alone may lack its question, unless no other column could be that.
    is_only_context = bool(context) and all(column in context or is_bookkeeping(column) for column in free)
    rivals = [column for column in main if column not in placeholders]
    are_one_input = len(rivals) <= 1 or set(map(_role_name, rivals)) in _PARTS_OF_ONE_INPUT
    if are_one_input and (main or placeholders or second_parts or is_only_context):
        return {*main, *context, *second_parts, *placeholders}
    if placeholders:
        return set(placeholders)
    if not free:
        return set(targets) & set(table.chats)
    raise InputError(
        f"{table.name}: it is not clear which column is the input. Name one or more of "
        f"{listed(main or [column for column in table.columns if column not in targets])} with --input."
    )


def _completes(key: str, input_keys: set[str]) -> bool:
    """As a subject completes a body, and text_pair a text."""
    first_part = re.sub(r"(?:pair|b|2)\Z", "", key)
    return (first_part != key and first_part in input_keys) or (key in HEADING_NAMES and bool(input_keys & BODY_NAMES))
