"""A stored round as a board for the message viewer."""

from mapro_core.figures.candidates import holdings, hover
from mapro_core.figures.messages import Board
from mapro_core.search.history import History
from mapro_core.search.records import Selection
from mapro_core.search.selection import as_arrays, steered_tables
from mapro_core.search.steering import Steering

MOST_BUNDLES = 8


def round_board(history: History, selection: Selection, steering: Steering | None = None) -> Board:
    """The round's combined rewards, after the steering if one is given. Ties go to the set that the round chose."""
    names, pools = history.pipeline.names, selection.pools
    tables = (
        steered_tables(history, steering, selection) if steering else as_arrays(history.pipeline, selection.combined)
    )
    return Board(
        *tables,
        labels={name: [f"#{i}" for i in pools[name]] for name in names},
        prompts={name: [hover(history, pools[name], i) for i in pools[name]] for name in names},
        prefer={
            name: pools[name].index(i) for name, i in zip(names, selection.chosen, strict=True) if i in pools[name]
        },
    )


def bundles_note(history: History, selection: Selection) -> str:
    """What the round's bundles hold, the chosen ones first. Empty if it has none."""
    bundles = [i for pool in selection.pools.values() for i in pool if history.candidates[i].origin == "bundle"]
    bundles.sort(key=lambda i: i not in selection.chosen)
    listed = [f"#{i} {holdings(history, i)}" for i in bundles[:MOST_BUNDLES]]
    if len(bundles) > MOST_BUNDLES:
        listed.append(f"and {len(bundles) - MOST_BUNDLES} more")
    return f"Bundles of mutations: {'; '.join(listed)}." if bundles else ""
