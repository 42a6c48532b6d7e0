"""The parts that the text of every result shares."""

from typing import TYPE_CHECKING

from mapro_core.cli.output import show, show_table

if TYPE_CHECKING:
    from mapro_core.runs.details import PairedResult
    from mapro_core.runs.evaluation import Evaluation


def show_details(result: "Evaluation | PairedResult") -> None:
    """What stands behind the score, each part followed by an empty line."""
    if result.shares:
        show_table(("Branch", "Rows"), ((" -> ".join(edge), f"{share:.0%}") for edge, share in result.shares.items()))
        show("")
    if result.setbacks:
        show(*(setback.text for setback in result.setbacks), "")
