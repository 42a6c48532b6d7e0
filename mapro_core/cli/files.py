"""The commands that only read files: inspect, rows, draft, solve and samples."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mapro_core.cli.options import Encoding, Force, Inputs, Json, PipelineFile, Target
from mapro_core.cli.output import ROWS_SHOWN, brief, show, show_file, show_json, show_table, tell
from mapro_core.wording import counted

if TYPE_CHECKING:
    from mapro_core.runs.samples import Sample


def inspect(pipeline: PipelineFile, encoding: Encoding = None, json: Json = False) -> None:
    """Show a pipeline's agents and hand-offs, and what was assumed."""
    from mapro_core.runs.files.pipelines import read_pipeline
    from mapro_core.runs.values.pipelines import END

    source = read_pipeline(pipeline, encoding)
    found = source.pipeline
    routes = [(route.source, "end" if route.target == END else route.target, route.text) for route in found.routes]
    users = {tool.name: [agent.name for agent in found.agents if tool.name in agent.tools] for tool in found.tools}
    if json:
        graph = {"name": found.name, "agents": found.names, "edges": found.edges, "output": found.output or None}
        conditions = [{"from": sender, "to": receiver, "when": when} for sender, receiver, when in routes]
        more = {"loop_edges": list(found.loop_edges), "routes": conditions, "tools": users}
        show_json({**graph, **more, "format": source.format, "notes": source.notes})
        return
    size = f"{counted(len(found.agents), 'agent')}, {counted(len(found.edges), 'hand-off')}"
    show(f"{found.name}: {size}, output from {found.output or 'the last agent that ran'}", "")
    lines = ((a.name, ", ".join(found.parents(a.name)) or "-", brief(a.prompt) or "(no prompt)") for a in found.agents)
    show_table(("Agent", "Reads", "Prompt"), lines)
    if routes:
        show("")
        show_table(("From", "To", "When"), routes)
    if found.tools:
        show("")
        tools = ((tool.name, ", ".join(users[tool.name]) or "-", brief(tool.description)) for tool in found.tools)
        show_table(("Tool", "Offered to", "Description"), tools)
    if source.notes:
        show("", *source.notes)


def rows(
    data: Annotated[Path, Argument(metavar="DATA", help="CSV, TSV, Excel, JSON, JSON Lines, YAML, Parquet or traces.")],
    input: Inputs = None,
    target: Target = None,
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Show a data file's rows as the agents would get them."""
    from mapro_core.runs.files.tables import logged_row_json, read_rows_and_notes
    from mapro_core.runs.values.rows import as_text, row_text

    found, notes = read_rows_and_notes(data, input or None, target, encoding)
    tell(*notes)
    if json:
        show_json({"rows": [logged_row_json(row) for row in found]})
        return
    first = found[:ROWS_SHOWN]
    show(f"{counted(len(found), 'row')}, with input from {', '.join(found[0].inputs)}. The first {len(first)}:", "")
    lines = []
    for row in first:
        lines += [(brief(f"({turn.role}) {turn.text}"), "") for turn in row.earlier]
        lines.append((brief(row_text(row.inputs)), brief(as_text(row.target))))
        if row.complaint:
            lines.append((brief(f"(complaint) {row.complaint}"), ""))
    show_table(("Input", "Target"), lines)


def draft(
    traces: Annotated[Path, Argument(metavar="TRACES", help="An export of OpenTelemetry, LangSmith or Langfuse.")],
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write the pipeline and its rows here.")] = None,
    force: Force = False,
    encoding: Encoding = None,
) -> None:
    """Draft a pipeline, with its prompts, from traces."""
    from mapro_core.runs.files.pipeline_exports import to_yaml
    from mapro_core.runs.setting_up.traces import draft_from_file

    drafted = draft_from_file(traces, encoding)
    tell(*drafted.source.notes, *drafted.notes_on_rows)
    if out is None:
        show_file(to_yaml(drafted.source.pipeline))
    else:
        show(*(f"Wrote {path}" for path in drafted.save(out, force=force)))


def solve(
    file: Annotated[Path, Argument(metavar="FILE.uai", help="A Markov network in the UAI format.")],
    encoding: Encoding = None,
    json: Json = False,
) -> None:
    """Find the most probable assignment of a network, exactly."""
    from mapro_core.runs.files.networks import solve_file

    assignment, log_score = solve_file(file, encoding)
    possible = math.isfinite(log_score)
    if not possible:
        tell("Every assignment has a product of 0, so none is better than another.")
    if json:
        show_json({"assignment": assignment, "log_score": log_score if possible else None})
    else:
        show(f"Assignment: {' '.join(map(str, assignment))}", f"Log score: {log_score:.6f}")


def samples(json: Json = False) -> None:
    """List the sample pipelines, with a command for each."""
    from mapro_core.runs.samples import samples as shipped

    if json:
        show_json({"samples": list(map(_sample_json, shipped()))})
        return
    for sample in shipped():
        files = f'"{sample.pipeline_path}" --data "{sample.rows_path}"'
        if sample.tools:
            files += f' --tools "{sample.tools}"'
        model = "practice" if sample.practice else "SPEC"
        metric = sample.metric if sample.metric.isalnum() else f'"{sample.metric}"'
        command = f"mapro optimize {files} --metric {metric} --model {model}"
        show(f"{sample.title}. {sample.about}", f"  {command}", "")


def _sample_json(sample: "Sample") -> dict[str, object]:
    return {
        "name": sample.name,
        "pipeline": str(sample.pipeline_path),
        "data": str(sample.rows_path),
        "tools": sample.tools and str(sample.tools),
        "metric": sample.metric,
        "practice": sample.practice,
    }
