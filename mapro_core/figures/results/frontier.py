"""Score against cost for the sets that a search among models measured."""

from collections.abc import Mapping

from mapro_core.figures.chart import Chart, Point, Series, Symbol, axis_over
from mapro_core.figures.palette import GREEN, NEUTRAL, ORANGE
from mapro_core.figures.table import text_table
from mapro_core.runs.results.frontier import Frontier, MeasuredSet
from mapro_core.wording import counted, dollars_text

NAMES = {"start": "Today", "champion": "Champion", "": "Other sets"}
COLOURS = {"start": ORANGE, "champion": GREEN, "": NEUTRAL}
SYMBOLS: dict[str, Symbol] = {"start": "square", "champion": "diamond", "": "circle"}
SPLITS = {"train": "training", "validation": "validation", "test": "test"}
HEADER = ("Set", "Models", "Mutations", "Score", "Rows", "1,000 rows", "Time a row")
CAUTION = "Sets were scored on different rows, with 95% bars. Only the test, on the same rows for both, shows a claim."


def frontier_chart(found: Frontier, simulated: bool = False) -> Chart:
    series = []
    for role, name in reversed(NAMES.items()):  # Today's set is drawn last, on top.
        points = [
            Point(each.cost, each.score, _hover(each), each.interval, "" if each.seconds is None else _time(each))
            for each in found.sets
            if each.role == role
        ]
        series.append(Series(name, COLOURS[role], SYMBOLS[role], points, size=14 if role else 8))
    today = next((each for each in found.sets if each.role == "start"), None)
    levels = {}
    if today and found.margin is not None:
        levels[today.score - found.margin] = f"Today's score less {100 * found.margin:g} points"
    title = "Cost of 1,000 rows (simulated)" if simulated else "Cost of 1,000 rows"
    costs = axis_over(title, [0, *(each.cost for each in found.sets)], dollars_text)
    ends = [end for each in found.sets for end in each.interval]
    scores = axis_over("Score", [*ends, *levels], "{:.0%}".format, least_step=0.01)
    return Chart(costs, scores, series, height=220, levels=levels)


def frontier_lines(found: Frontier) -> list[tuple[str, ...]]:
    """Plain text, under `HEADER`."""
    return [
        (
            NAMES[each.role] if each.role else "",
            models_text(each.models),
            str(each.mutations),
            f"{each.score:.0%}",
            f"{each.rows} {SPLITS[each.split]}",
            dollars_text(each.cost),
            _time(each),
        )
        for each in found.sets
    ]


def frontier_table(found: Frontier) -> str:
    return f'<div class="part figures">{text_table(HEADER, frontier_lines(found))}<small>{CAUTION}</small></div>'


def moves_text(found: Frontier) -> list[str]:
    return [f"{agent} moves from {found.before[agent]} to {spec}." for agent, spec in found.moved.items()]


def models_text(models: Mapping[str, str]) -> str:
    agents: dict[str, list[str]] = {}
    for agent, spec in models.items():
        agents.setdefault(spec, []).append(agent)
    if len(agents) == 1:
        return f"all on {next(iter(agents))}"
    return "; ".join(f"{', '.join(names)} on {spec}" for spec, names in agents.items())


def _time(each: MeasuredSet) -> str:
    if each.seconds is None:
        return "-"
    return f"{each.seconds:.2f} s" if each.seconds < 1 else f"{each.seconds:.1f} s"


def _hover(each: MeasuredSet) -> str:
    facts = f"{each.score:.0%} on {each.rows} {SPLITS[each.split]} rows, {dollars_text(each.cost)} for 1,000"
    lines = (*models_text(each.models).split("; "), counted(each.mutations, "mutation"), facts)
    return "\n".join(lines)
