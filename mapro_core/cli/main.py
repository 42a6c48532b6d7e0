"""The `mapro` command. Each subcommand imports what it needs when it runs, so that help is instant."""

import gc
import io
import logging
import os
import signal
import sys
from typing import Annotated, Any

from typer import Context, Exit, Option, Typer
from typer.core import TyperGroup

from mapro_core.cli import files, knowledge, scores, searches, stored
from mapro_core.cli.output import ClosedPipeError, NewsHandler, only_results_on_stdout, show, tell
from mapro_core.errors import InputError, MaproError

INTERRUPTED = 128 + signal.SIGINT
CLOSED_PIPE = 141  # What a shell reports of a program that SIGPIPE has ended.
GC_ALLOCATIONS = 50_000  # At Python's 700, the search for garbage takes a seventh of a command's start.


class Commands(TyperGroup):
    def invoke(self, context: Any) -> object:
        """Turn the errors that a user can act on into one message and an exit code."""
        news, handler = logging.getLogger("mapro_core.news"), NewsHandler()
        news.setLevel(logging.INFO)
        news.addHandler(handler)
        try:
            return super().invoke(context)
        except ClosedPipeError:
            raise Exit(CLOSED_PIPE) from None
        except KeyboardInterrupt as interrupt:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            tell("Interrupted.", *getattr(interrupt, "__notes__", ()))
            # All that matters is stored, so do not wait for threads that are still inside the user's own code.
            os._exit(INTERRUPTED)
        except MaproError as error:
            tell(f"Error: {error}", *getattr(error, "__notes__", ()))
            raise Exit(2 if isinstance(error, InputError) else 1) from None
        finally:
            news.removeHandler(handler)


app = Typer(
    cls=Commands,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)


@app.callback(invoke_without_command=True)
def open_app(
    context: Context,
    port: Annotated[
        int | None, Option(metavar="N", min=1, max=65535, help="The app's port. Default: the first free from 8501.")
    ] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open a browser.")] = False,
    version: Annotated[bool, Option("--version", help="Print the version.")] = False,
) -> None:
    """Optimize the prompts of a multi-agent pipeline. With no command, open the app."""
    if version:
        from importlib.metadata import version as version_of

        show(version_of("mapro-workbench"))
        raise Exit
    if context.invoked_subcommand is None:
        from mapro_core.cli.serve import serve

        serve(port, browser=not no_browser)


for command in (
    *(files.samples, files.inspect, files.rows, files.draft, files.solve),
    *(scores.evaluate, searches.optimize, searches.resume, searches.compare, scores.confirm, scores.check),
    *(stored.runs, stored.report, stored.export, stored.branch, stored.rename, stored.delete, stored.save),
):
    register, guard_stdout = app.command(), only_results_on_stdout()
    register(guard_stdout(command))
app.command("open")(stored.open_saved)
app.add_typer(knowledge.app, name="knowledge")


def main() -> None:
    gc.set_threshold(GC_ALLOCATIONS)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows would otherwise refuse most of Unicode.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="mapro")
    except OSError as error:  # Such as help that is sent to a full disk.
        tell(f"Error: {error}")
        os._exit(1)
