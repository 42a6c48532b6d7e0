"""The commands that search: optimize, resume and compare."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from mapro_core.cli.options import Force, Json, Review, RunId, advising, connecting, scoring, searching, taking
from mapro_core.cli.output import check_writable, show, show_json, show_table, write_files
from mapro_core.cli.run_report import show_report

if TYPE_CHECKING:
    from mapro_core.runs.comparing.compare import MethodComparison, Standing

METHOD_NAMES = "mapro, paper, direct, tpe, evoprompt, promptbreeder"


@taking(scoring, connecting, advising, searching)
def optimize(
    method: Annotated[str, Option(metavar="NAME", help=f"One of {METHOD_NAMES}.")] = "mapro",
    try_model: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help="Another model that any agent may move to. Repeat it for several."),
    ] = None,
    margin: Annotated[
        float | None,
        Option(metavar="X", help="With --try-model: the lowest cost that loses less than this, as in 0.05."),
    ] = None,
    no_knowledge: Annotated[bool, Option("--no-knowledge", help="Leave the knowledge base out of this run.")] = False,
    name: Annotated[
        str, Option(metavar="TEXT", help="The run's name. Default: the pipeline's.", show_default=False)
    ] = "",
    review: Review = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Search for better prompts, and test them on held-out rows."""
    from mapro_core.cli.backend import api
    from mapro_core.cli.progress import watch

    options |= {"method": method, "try_model": try_model, "margin": margin, "no_knowledge": no_knowledge}
    show_report(api.optimize(name=name, review=bool(review), watch=watch, **options), json)


@taking(connecting, advising)
def resume(
    run: RunId,
    max_calls: Annotated[int | None, Option(metavar="N", help="A new cap on the whole run's calls.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="A new cap on the whole run's dollars.")] = None,
    review: Review = None,
    finish: Annotated[bool, Option("--finish", help="Skip to the final checks.")] = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Go on with a run from where it was left. An option on models replaces what the run was given."""
    from mapro_core.cli.backend import api
    from mapro_core.cli.progress import watch

    result = api.resume(
        run, max_calls=max_calls, max_cost=max_cost, review=review, finish=finish, watch=watch, **options
    )
    show_report(result, json)


@taking(scoring, connecting, advising, searching)
def compare(
    methods: Annotated[str, Option(metavar="A,B", help=f"Any of {METHOD_NAMES}.")] = "mapro,paper",
    seeds: Annotated[int, Option(metavar="N", help="Runs per method, with seeds counted up from --seed.")] = 3,
    chart: Annotated[Path | None, Option(metavar="FILE.html", help="Write the trajectories as a chart.")] = None,
    force: Force = False,
    json: Json = False,
    **options: Any,
) -> None:
    """Run methods by seeds, with equal shares of one cap."""
    from mapro_core.cli.backend import api
    from mapro_core.cli.progress import watch

    check_writable(chart, force=force)
    result = api.compare(methods=methods, seeds=seeds, watch=watch, **options)
    if json:
        show_json(result.to_json())
    else:
        _show_methods(result)
    if chart:
        from mapro_core.figures.results.report import runs_page

        suffix = " (simulated)" if result.simulated else ""
        named = {name + suffix: history for name, history in result.histories.items()}
        write_files({chart: runs_page(named).encode()}, force)


def _show_methods(result: "MethodComparison") -> None:
    show_table(("Method", "Start", "Test score", "Reliable gains", "Calls"), map(_standing, result.standings))
    show("", "The champion's validation score, by calls:")
    for standing in result.standings:
        for run, points in zip(standing.runs, standing.trajectories, strict=True):
            path = ", ".join(f"{score:.0%} at {calls:,}" for calls, score in points)
            show(f"  {standing.method} {run}: {path or 'never challenged'}")
    show("", f"{result.calls:,} calls sent in all; a run's own count includes answers from the cache.", *result.notes)


def _standing(standing: "Standing") -> tuple[str, ...]:
    start, score = ("-" if value is None else f"{100 * value:.1f}" for value in (standing.before, standing.mean))
    spread = "" if standing.deviation is None else f" \N{PLUS-MINUS SIGN} {100 * standing.deviation:.1f}"
    gains = f"{standing.reliable_gains} of {len(standing.runs)}"
    return standing.method, start, score + spread, gains, f"{standing.calls:,.0f}"
