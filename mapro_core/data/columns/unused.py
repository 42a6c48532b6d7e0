"""Tell the user what a file's rows leave out."""

from collections.abc import Collection, Sequence

from mapro_core.data.cells.decimal_commas import DECIMAL_COMMA
from mapro_core.data.cells.multiple_choice import choice_columns
from mapro_core.data.cells.nested import holder_of, holders_of
from mapro_core.data.column_names import CONVERSATION_ID, SERIAL_NAME, column_key, listed
from mapro_core.data.columns.choose import choose_columns
from mapro_core.data.feedback.log_columns import Log
from mapro_core.data.feedback.mark_names import is_output
from mapro_core.data.table import Table


def notes_on(
    table: Table, inputs: Sequence[str] | str | None = None, target: str | None = None, *, wanted: Collection[str] = ()
) -> tuple[str, ...]:
    """The table's own notes, and one that names the unused columns. See `choose_columns` for the arguments."""
    chosen, targets = choose_columns(table, inputs, target, wanted=wanted)
    log = Log(table, chosen, targets)
    used = {*chosen, *targets, *log.used_columns, DECIMAL_COMMA}
    if "choices" in chosen:
        used.update(choice_columns(table.columns))
    notes = list(table.notes)
    if unused := _unused(log.others, used):
        notes.append(f"{table.name}: agents do not see {listed(unused)}. To send a column, name it with --input.")
    if log.bad_marks and any(is_output(column) or column in chosen for column in targets):
        count = len(log.bad_marks)
        notes.append(f"{table.name}: outputs that are marked bad ({count:,}) are not taken as right answers.")
    return tuple(notes)


def _unused(columns: Sequence[str], used: set[str]) -> list[str]:
    """An unused object is named without its fields, and an id is not worth naming."""
    unused = set(columns) - used - {holder for column in used for holder in holders_of(column)}
    return [column for column in columns if column in unused and not holder_of(column, unused) and not _is_id(column)]


def _is_id(column: str) -> bool:
    key = column_key(column)
    return bool(SERIAL_NAME.fullmatch(key) or CONVERSATION_ID.fullmatch(key))
