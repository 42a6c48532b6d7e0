"""The `mapro knowledge` commands."""

import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from mapro_core.cli.options import Encoding
from mapro_core.cli.output import show, show_file, show_json, tell
from mapro_core.errors import InputError

if TYPE_CHECKING:
    from mapro_core.runs.knowledge import Entry, KnowledgeBase, Plan

app = typer.Typer(help="List, approve and share the refinements that recur across runs.", no_args_is_help=True)

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", help="On a terminal, do not ask before changing what runs get.")]
Ids = Annotated[list[str], typer.Argument(help="Ids from `mapro knowledge list`.")]


class Side(StrEnum):
    OURS = "ours"
    THEIRS = "theirs"


@app.command("list")
def list_entries(
    everything: Annotated[bool, typer.Option("--all", help="Also those retired, or seen only once.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the approved entries and the suggestions that recur."""
    from mapro_core.runs.knowledge import ranked

    refinements = [
        refinement for refinement in ranked(_base().refinements().values()) if everything or refinement.current
    ]
    if as_json:
        entries = [
            _fields(refinement.entry)
            | {"evidence": asdict(refinement.evidence(False)), "simulated": asdict(refinement.evidence(True))}
            for refinement in refinements
        ]
        show_json({"entries": entries})
        return
    for refinement in refinements:
        show(_line(refinement.entry))
        for simulated in (False, True):
            if refinement.seen_in(simulated):
                show(f"    {'Simulated: ' if simulated else ''}{refinement.evidence(simulated)}")
    if not refinements:
        tell("Nothing is approved or recurs yet. Run an optimization, or import a file.")


@app.command("import")
def import_files(
    files: Annotated[list[Path], typer.Argument(help="Knowledge files in YAML.")],
    dry_run: DryRun = False,
    yes: Yes = False,
    encoding: Encoding = None,
    as_json: AsJson = False,
) -> None:
    """Merge knowledge files into this workspace. Importing a file twice changes nothing."""
    base = _base()
    plan, news = base.plan_import(((path.name, _read(path)) for path in files), encoding)
    _carry_out(base, plan, dry_run, yes)
    parts = {"added": news.added, "changed": news.changed, "recurring": news.recurring, "conflicts": news.conflicts}
    if as_json:
        listed = {name: [_fields(entry) for entry in entries] for name, entries in parts.items()}
        show_json({**listed, "mutations": news.mutations, "changes": [asdict(change) for change in plan.changes]})
        return
    show(f"{news}{' This was a dry run.' if dry_run else ''}")
    for name, entries in parts.items():
        for entry in entries:
            if entry.status != "suggested" or name != "added":
                show(f"{name:<10} {_line(entry)}")
    if news.conflicts and not dry_run:
        tell("Ours stand until you settle each conflict. See `mapro knowledge conflicts`.")


@app.command()
def export(
    playbook: Annotated[bool, typer.Option("--playbook", help="Print Markdown to read instead.")] = False,
) -> None:
    """Print the entries, suggestions and evidence as a YAML file, which holds no row's text."""
    show_file(_base().playbook() if playbook else _base().export())


@app.command()
def approve(ids: Ids) -> None:
    """Let new runs use these entries."""
    base = _base()
    entries = {key: base.entry(key) for key in ids}
    for key, entry in entries.items():
        if entry.id != key and entry.status != "approved":
            raise InputError(f"Entry {key} is now part of another: {_line(entry)}. Approve that id if you mean it.")
    base.amend(list(entries.values()), status="approved")
    tell(*(_line(base.entry(key)) for key in entries))


@app.command()
def retire(ids: Ids) -> None:
    """Keep these entries out of new runs, and off the list."""
    base = _base()
    base.amend([base.entry(key) for key in ids], status="retired")


@app.command()
def conflicts() -> None:
    """Show the entries that an import and this workspace both changed."""
    found = _base().conflicts()
    for ours, theirs in found:
        show(f"ours    {_line(ours)}\ntheirs  {_line(theirs)}\n")
    tell("Choose with `mapro knowledge settle ID ours` or `theirs`." if found else "No conflicts.")


@app.command()
def settle(
    entry: Annotated[str, typer.Argument(metavar="ID")], keep: Side, dry_run: DryRun = False, yes: Yes = False
) -> None:
    """End a conflict by keeping our version or theirs."""
    base = _base()
    _carry_out(base, base.plan_settle(entry, take_theirs=keep is Side.THEIRS), dry_run, yes)


@app.command()
def undo(dry_run: DryRun = False, yes: Yes = False) -> None:
    """Take back the latest change to the knowledge base, an import included."""
    base = _base()
    plan = base.plan_undo()
    _carry_out(base, plan, dry_run, yes)
    show(f"{'Would be undone' if dry_run else 'Undone'}: {plan.label.removeprefix('undo ')}.")


def _carry_out(base: "KnowledgeBase", plan: "Plan", dry_run: bool, yes: bool) -> None:
    """Say first what new runs would get. A script is not asked, since it cannot answer."""
    if plan.changes:
        tell("This changes what new runs get:", *map(str, plan.changes))
    if dry_run:
        return
    if plan.changes and not yes and sys.stdin.isatty() and not typer.confirm("Go ahead?", err=True):
        tell("Nothing was changed.")
        raise typer.Exit(1)
    base.carry_out(plan)


def _base() -> "KnowledgeBase":
    from mapro_core.cli.backend import Workspace

    return Workspace().knowledge


def _read(path: Path) -> bytes:
    from mapro_core.runs.knowledge import MOST_BYTES

    try:
        with path.open("rb") as file:
            return file.read(MOST_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Give the path of a knowledge file.") from None


def _fields(entry: "Entry") -> dict[str, Any]:
    return {
        name: getattr(entry, name) for name in ("id", "text", "status", "avoid", "tags", "roles", "when", "pipelines")
    }


def _line(entry: "Entry") -> str:
    return "".join(character if character.isprintable() else " " for character in f"{entry.id}  {entry}")
