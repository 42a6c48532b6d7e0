"""The commands on stored runs: runs, report, export, branch, rename, delete, save and open."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from mapro_core.cli.options import Force, Json, RunId
from mapro_core.cli.output import check_writable, show, show_file, show_json, show_table, tell, write_files
from mapro_core.cli.run_report import show_report
from mapro_core.errors import InputError
from mapro_core.wording import counted

if TYPE_CHECKING:
    from mapro_core.runs.workspace import Summary, Workspace


def runs(json: Json = False) -> None:
    """List the runs in the workspace, newest first."""
    workspace = _workspace()
    found = workspace.runs()
    if json:
        show_json({"runs": [_summary_json(summary) for summary in found]})
        return
    if not found:
        show(f"There are no runs in {workspace.home}. `mapro samples` shows how to start one.")
        return
    show_table(("Run", "Created", "Status", "Method", "Name"), map(_summary_line, found))
    show("", f"{workspace.home} holds {workspace.size() / 1e6:,.1f} MB.")


def report(
    run: RunId,
    html: Annotated[Path | None, Option(metavar="FILE.html", help="Also write a self-contained report.")] = None,
    with_rows: Annotated[bool, Option("--with-rows", help="Put the text of rows in that report.")] = False,
    force: Force = False,
    json: Json = False,
) -> None:
    """Show what a run has found. This makes no calls."""
    from mapro_core.runs.results.report import report as report_on

    check_writable(html, force=force)
    found = _workspace().open(run)
    show_report(report_on(found), json)
    if html:
        from mapro_core.figures.results.report import html_report

        write_files({html: html_report(found, with_rows=with_rows).encode()}, force)


def export(
    run: RunId,
    format: Annotated[
        str, Option(metavar="FORM", help="pipeline, inline, json, diff, mermaid, dot, crewai or regression.")
    ] = "pipeline",
    out: Annotated[Path | None, Option(metavar="FOLDER", help="Write the files there, and print nothing.")] = None,
    force: Force = False,
    json: Annotated[bool, Option("--json", help="Print the pipeline file as JSON.")] = False,
) -> None:
    """Print a run's champion as a pipeline file, or in another form."""
    from mapro_core.runs.results.exports import exported, placed_in
    from mapro_core.runs.results.report import report as report_on

    found, form = _workspace().open(run), format.strip().lower()
    if form == "pipeline" and not out:
        form = "inline"
    files = exported(found, form, with_models=bool(out))  # A printed file has its models in the notes.
    if len(files) > 1 and not out:
        raise InputError(f"This form has several files ({', '.join(files)}). Name a folder for them with --out.")
    tell(*report_on(found).export_notes)
    if out:
        write_files(placed_in(out, files), force)
    elif json and form == "inline":
        from mapro_core.runs.files.pipeline_exports import document_with

        show_json(document_with(found.setup.pipeline, found.prompts))
    else:
        show_file("".join(files.values()))


def branch(
    run: RunId,
    round: Annotated[int | None, Option(metavar="N", help="The last round to keep. Default: all.")] = None,
    max_calls: Annotated[int | None, Option(metavar="N", help="Its cap, counting the calls it inherits.")] = None,
    max_cost: Annotated[float | None, Option(metavar="USD", help="Its cap, counting the cost it inherits.")] = None,
    json: Json = False,
) -> None:
    """Copy a run up to a round, to go another way or to spend more."""
    made = _workspace().branch(run, round, max_calls, max_cost)
    _show_id(made.id, json)
    tell(f"To start it: mapro resume {made.id}")


def rename(run: RunId, name: Annotated[str, Argument(metavar="NAME", help="The new name.")]) -> None:
    """Give a run another name."""
    _workspace().open(run).rename(name)


def delete(
    run: Annotated[str | None, Argument(metavar="RUN", help="A run's id, from `mapro runs`.")] = None,
    replies: Annotated[
        bool, Option("--replies", help="Erase the replies that evaluate, confirm and check have paid for.")
    ] = False,
    yes: Annotated[bool, Option("--yes", help="Confirm. This cannot be undone.")] = False,
) -> None:
    """Erase a run, its rows, and the replies that nothing else uses."""
    if run is None and not replies:
        raise InputError("Name the run to delete. `mapro runs` lists those there are.")
    workspace = _workspace()
    what = "these replies" if run is None else f"run {run} ({workspace.store.record(run).name})"
    if not yes:
        raise InputError(f"Deleting {what} cannot be undone. Add --yes to confirm.")
    if run is not None:
        workspace.delete(run)
        tell(f"Deleted {what}.")
    if replies:
        tell(f"Erased the replies to {counted(workspace.erase_replies(), 'request')}.")


def save(
    run: RunId, file: Annotated[Path, Argument(metavar="FILE.json.gz", help="The file to write.")], force: Force = False
) -> None:
    """Save a finished run, with its rows, as one portable file."""
    from mapro_core.runs import archive

    write_files({file: archive.save(_workspace().open(run))}, force)


def open_saved(
    file: Annotated[Path, Argument(metavar="FILE.json.gz", help="A file from `mapro save`.")], json: Json = False
) -> None:
    """Add a saved run to the workspace, to read it in the app."""
    from mapro_core.runs import archive

    try:
        with file.open("rb") as saved:
            content = saved.read(archive.MAX_BYTES)
    except OSError as error:
        raise InputError(f"Cannot read {file}: {error.strerror}. Check the path.") from error
    _show_id(archive.load(_workspace(), content).id, json)


def _summary_json(summary: "Summary") -> dict[str, object]:
    shown = asdict(summary)
    return {"run": shown.pop("id"), **shown}


def _summary_line(summary: "Summary") -> tuple[str, ...]:
    created = time.strftime("%Y-%m-%d %H:%M", time.localtime(summary.created))
    name = f"{summary.name} (simulated)" if summary.simulated else summary.name
    return summary.id, created, summary.status, summary.method, name


def _show_id(run: str, json: bool) -> None:
    if json:
        show_json({"run": run})
    else:
        show(run)


def _workspace() -> "Workspace":
    from mapro_core.cli.backend import Workspace

    return Workspace()
