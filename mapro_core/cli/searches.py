"""The commands that search: optimize, resume and compare."""

from difflib import unified_diff
from pathlib import Path
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from mapro_core.cli.options import Force, Json, Review, RunId, advising, connecting, scoring, searching, taking
from mapro_core.cli.output import brief, check_writable, counted, show, show_json, show_table, spent, write_files
from mapro_core.cli.results import show_comparison

if TYPE_CHECKING:
    from mapro_core.runs.comparing.compare import Standing
    from mapro_core.runs.results.report import Report

METHOD_NAMES = "mapro, paper, direct, tpe, evoprompt, promptbreeder"
BROKEN_SHOWN = 3
LINES_SHOWN_WHOLE = 15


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
    from mapro_core.cli.progress import watch
    from mapro_core.runs import api

    options |= {"try_model": try_model, "margin": margin}
    result = api.optimize(
        method=method, no_knowledge=no_knowledge, name=name, review=bool(review), watch=watch, **options
    )
    show_report(result, json)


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
    from mapro_core.cli.progress import watch
    from mapro_core.runs import api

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
    from mapro_core.cli.progress import watch
    from mapro_core.runs import api

    check_writable(chart, force=force)
    result = api.compare(methods=methods, seeds=seeds, watch=watch, **options)
    if json:
        show_json(result.to_json())
    else:
        show_table(("Method", "Start", "Test score", "Reliable gains", "Calls"), map(_standing, result.standings))
        show("", "The champion's validation score, by calls:")
        for standing in result.standings:
            for run, points in zip(standing.runs, standing.trajectories, strict=True):
                path = ", ".join(f"{score:.0%} at {calls:,}" for calls, score in points)
                show(f"  {standing.method} {run}: {path or 'never challenged'}")
        show(
            "", f"{result.calls:,} calls sent in all; a run's own count includes answers from the cache.", *result.notes
        )
    if chart:
        from mapro_core.figures.results.trajectory import runs_chart

        suffix = " (simulated)" if result.simulated else ""
        named = {name + suffix: history for name, history in result.histories.items()}
        write_files({chart: runs_chart(named).to_html().encode()}, force)


def show_report(report: "Report", json: bool) -> None:
    if json:
        show_json(report.to_json())
        return
    for agent, prompt in report.prompts.items():
        show(_prompt_change(agent, report.before[agent], prompt))
    if report.faults:
        show("")
        faults = ((fault.status, str(fault.rows), fault.agent, brief(fault.text, 100)) for fault in report.faults)
        show_table(("Status", "Rows", "Agent", "Fault"), faults)
    if report.frontier:
        from mapro_core.figures.results.frontier import HEADER, frontier_lines, moves_text

        show("", *moves_text(report.frontier))
        show_table(HEADER, frontier_lines(report.frontier))
    taken = f"{counted(report.rounds, 'round')}, {spent(report.calls, report.spend.cost)}"
    if report.inherited.calls:
        taken += f", after {spent(round(report.inherited.calls), report.inherited.dollars)} inherited"
    show("")
    show_comparison(report, BROKEN_SHOWN)
    show(f"Run {report.run} ({taken}): {report.stopped}.", report.verdict, *report.notes)
    caps = "--max-cost USD (or --max-calls N)" if report.spend.cost else "--max-calls N"
    hints = {
        "finished": f"To get the prompts: mapro export {report.run}",
        "review": f"Decide the mutations on the Review page (run `mapro`), then: mapro resume {report.run}",
        "spent": f"To go on, raise the cap: mapro resume {report.run} {caps}",
    }
    show(hints.get(report.status, f"To go on: mapro resume {report.run}"))


def _prompt_change(agent: str, before: str, after: str) -> str:
    if after == before:
        return f"{agent}: unchanged"
    if len(after.splitlines()) <= LINES_SHOWN_WHOLE:
        return f"{agent}:\n{indent(after.rstrip(), '  ')}"
    _, _, *changes = unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
    return f"{agent}, the lines that changed:\n" + indent("\n".join(changes), "  ")


def _standing(standing: "Standing") -> tuple[str, ...]:
    start, score = ("-" if value is None else f"{100 * value:.1f}" for value in (standing.before, standing.mean))
    spread = "" if standing.deviation is None else f" \N{PLUS-MINUS SIGN} {100 * standing.deviation:.1f}"
    gains = f"{standing.reliable_gains} of {len(standing.runs)}"
    return standing.method, start, score + spread, gains, f"{standing.calls:,.0f}"
