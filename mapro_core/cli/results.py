"""The parts that the text of every result shares. Each is followed by an empty line."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from mapro_core.cli.output import brief, show, show_table
from mapro_core.wording import counted

if TYPE_CHECKING:
    from mapro_core.runs.results.details import PairedResult
    from mapro_core.runs.scoring.evaluation import Evaluation
    from mapro_core.runs.values.metrics import Breakdown, Confusion

LONGEST_TEXT = 200
LONGEST_LABEL = 30
MOST_LINES = 15
MOST_COLUMNS = 6  # With more labels than this, their commonest mistakes are listed in place of a matrix.


def show_details(result: "Evaluation | PairedResult", before: "Breakdown | None" = None) -> None:
    _show_parts(result.breakdown, before)
    _show_confusion(result.breakdown.confusion)
    _show_lines(("Branch", "Rows"), ((" -> ".join(edge), f"{share:.0%}") for edge, share in result.shares.items()))
    if result.setbacks:
        show(*(setback.text for setback in result.setbacks), "")


def show_comparison(result: "PairedResult", most_rows: int) -> None:
    """The first broken rows, and then the details."""
    from mapro_core.figures.results.check_files import change_text

    broken = result.broken
    if broken:
        show("Broken rows:", "", *(change_text(change, LONGEST_TEXT) + "\n" for change in broken[:most_rows]))
    if len(broken) > most_rows:
        show(f"And {len(broken) - most_rows:,} more, which --json lists.", "")
    show_details(result, result.breakdown_before)


def _show_parts(after: "Breakdown", before: "Breakdown | None") -> None:
    earlier = {part.name: f"{part.score:.0%}" for part in before.parts} if before else {}
    lines = []
    for part in after.parts:
        change = f"{earlier[part.name]} -> " if part.name in earlier else ""
        lines.append((brief(part.name), f"{change}{part.score:.0%}", f"{part.rows:,}"))
    _show_lines(("Field or check", "Score", "Rows"), lines)


def _show_confusion(cells: Sequence["Confusion"]) -> None:
    mistakes = sorted((cell for cell in cells if cell.expected != cell.read), key=lambda cell: -cell.rows)
    if not mistakes:
        return
    expected = list(dict.fromkeys(cell.expected for cell in cells))
    read = list(dict.fromkeys([*expected, *(cell.read for cell in cells)]))
    if len(read) > MOST_COLUMNS:
        lines = ((brief(c.expected, LONGEST_LABEL), brief(c.read, LONGEST_LABEL), f"{c.rows:,}") for c in mistakes)
        _show_lines(("Right label", "Read as", "Rows"), lines)
        return
    rows = {(cell.expected, cell.read): cell.rows for cell in cells}
    _show_lines(
        ("Right label, read as:", *(brief(label, LONGEST_LABEL) for label in read)),
        ((brief(right, LONGEST_LABEL), *(f"{rows.get((right, label), 0):,}" for label in read)) for right in expected),
    )


def _show_lines(header: Sequence[str], given: Iterable[Sequence[str]]) -> None:
    lines = list(given)
    if not lines:
        return
    show_table(header, lines[:MOST_LINES])
    if len(lines) > MOST_LINES:
        show(f"And {counted(len(lines) - MOST_LINES, 'more line')}, which --json has.")
    show("")
