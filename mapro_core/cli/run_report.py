"""A run's report as text, as optimize, resume and report print it."""

from difflib import unified_diff
from textwrap import indent
from typing import TYPE_CHECKING

from mapro_core.cli.output import brief, show, show_json, show_table, spent
from mapro_core.cli.results import show_comparison
from mapro_core.wording import counted

if TYPE_CHECKING:
    from mapro_core.runs.results.report import Report

BROKEN_SHOWN = 3
LINES_SHOWN_WHOLE = 15
LONGEST_FAULT = 100


def show_report(report: "Report", json: bool) -> None:
    if json:
        show_json(report.to_json())
        return
    for agent, prompt in report.prompts.items():
        show(_prompt_change(agent, report.before[agent], prompt))
    if report.faults:
        show("")
        faults = ((f.status, str(f.rows), f.agent, brief(f.text, LONGEST_FAULT)) for f in report.faults)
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
    show(_next_step(report))


def _next_step(report: "Report") -> str:
    match report.status:
        case "finished":
            return f"To get the prompts: mapro export {report.run}"
        case "review":
            return f"Decide the mutations on the Review page (run `mapro`), then: mapro resume {report.run}"
        case "spent":
            caps = "--max-cost USD (or --max-calls N)" if report.spend.cost else "--max-calls N"
            return f"To go on, raise the cap: mapro resume {report.run} {caps}"
    return f"To go on: mapro resume {report.run}"


def _prompt_change(agent: str, before: str, after: str) -> str:
    if after == before:
        return f"{agent}: unchanged"
    if len(after.splitlines()) <= LINES_SHOWN_WHOLE:
        return f"{agent}:\n{indent(after.rstrip(), '  ')}"
    _old_name, _new_name, *changes = unified_diff(before.split("\n"), after.split("\n"), n=0, lineterm="")
    return f"{agent}, the lines that changed:\n" + indent("\n".join(changes), "  ")
