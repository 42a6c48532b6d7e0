"""A stored round as a network for the message viewer."""

from mapro_core.figures.candidates import holdings, hover
from mapro_core.figures.messages.steps import Network
from mapro_core.search.chosen_set import Choice
from mapro_core.search.history import History
from mapro_core.search.records import Selection
from mapro_core.search.reward_tables import as_arrays

MOST_BUNDLES = 8


def round_network(choice: Choice, *, steered: bool = True) -> Network:
    """The tables that the choice was made from, or the rewards before any decision. Ties go to the chosen set."""
    history = choice.history
    names, pools = history.pipeline.names, choice.selection.pools
    chosen = choice.chosen if steered else choice.selection.chosen
    return Network(
        *(choice.tables if steered else as_arrays(history.pipeline, choice.selection.combined)),
        labels={name: [f"#{i}" for i in pools[name]] for name in names},
        prompts={name: [hover(history, pools[name], i) for i in pools[name]] for name in names},
        prefer={name: pools[name].index(i) for name, i in zip(names, chosen, strict=True) if i in pools[name]},
    )


def bundles_note(history: History, selection: Selection) -> str:
    """What the round's bundles hold, the chosen ones first. Empty if it has none."""
    bundles = [i for pool in selection.pools.values() for i in pool if history.candidates[i].origin == "bundle"]
    bundles.sort(key=lambda i: i not in selection.chosen)
    listed = [f"#{i} {holdings(history, i)}" for i in bundles[:MOST_BUNDLES]]
    if len(bundles) > MOST_BUNDLES:
        listed.append(f"and {len(bundles) - MOST_BUNDLES} more")
    return f"Bundles of mutations: {'; '.join(listed)}." if bundles else ""
