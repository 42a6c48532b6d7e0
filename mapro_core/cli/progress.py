"""Progress on standard error: a line per step, and on a terminal a live count below them."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from mapro_core.cli.output import spent, tell
from mapro_core.errors import MaproError
from mapro_core.runs.estimate import expectation, expected_test_rows
from mapro_core.runs.news import telling_trouble
from mapro_core.runs.results.report import setup_notes
from mapro_core.runs.run import Run
from mapro_core.runs.scoring.evaluation import OnRows
from mapro_core.runs.values.history import (
    Blamed,
    Checked,
    Mutated,
    Reviewed,
    Scored,
    Selected,
    Step,
    Stopped,
    Surveyed,
    Tested,
    Tried,
)
from mapro_core.wording import counted

ROWS_EVERY_SECONDS = 2.0


@contextmanager
def watch(run: Run) -> Iterator[Callable[[Step], None]]:
    if not run.history.finished:
        caps, setup = run.caps, run.setup
        most = spent(caps.calls, 0 if run.simulated else caps.cost or 0)
        tell(f"Run {run.id} ({run.name}): method {setup.options.method}, at most {most}.")
        if caps.cost is None and not run.simulated:
            tell("No price is known, so there is no cap in dollars. --price IN,OUT gives it one.")
        tell(*setup.source.notes, *setup_notes(setup), expectation(expected_test_rows(setup, run.splits, caps)))
    try:
        with _live_count(run), telling_trouble(lambda: run.trouble):
            yield _tell_step
    except (KeyboardInterrupt, MaproError) as error:
        error.add_note(f"Nothing paid for is lost. To go on: mapro resume {run.id}")
        raise


def count_rows() -> OnRows:
    last = time.monotonic()

    def on_rows(done: int, rows: int) -> None:
        nonlocal last
        if done == rows or time.monotonic() - last > ROWS_EVERY_SECONDS:
            last = time.monotonic()
            tell(f"  {done:,} of {rows:,} rows")

    return on_rows


def _tell_step(step: Step) -> None:
    scores = [trial.rollout.score for trial in step.trials if trial.rollout.score is not None]
    news = []
    if findings := _findings(step, scores):
        news.append(findings)
    elif scores:
        news.append(counted(len(scores), "rollout"))
    if unscored := len(step.trials) - len(scores):
        news.append(f"{unscored} unscored")
    tell(f"  round {step.round} {step.stage:7} {spent(step.sent, step.cost):>18}  {', '.join(news)}".rstrip())


def _findings(step: Step, scores: list[float]) -> str:
    match step:
        case Surveyed() if scores:
            return f"{sum(score < 1 for score in scores)} of {counted(len(scores), 'training row')} failed"
        case Blamed() if step.shown:
            trouble = f", grouped without the blamer: {step.trouble}" if step.trouble else ""
            return f"{counted(len(step.faults), 'fault')} in {counted(len(step.shown), 'failing row')}{trouble}"
        case Blamed():
            return counted(len(step.blames), "blame")
        case Mutated():
            stopped = sum(bool(candidate.stopped) for candidate in step.candidates)
            proposed = counted(len(step.candidates), "mutation")
            return f"{proposed}, {stopped} of them stopped" if stopped else proposed
        case Tried() if step.evidence:
            worked = sum(evidence.worked for evidence in step.evidence.values())
            return f"{worked} of {counted(len(step.evidence), 'mutation')} worked"
        case Scored():
            pools, handoffs = len(step.judgements), len(step.handoff_judgements)
            return f"the judge read {counted(pools, 'pool')} and {counted(handoffs, 'hand-off')}"
        case Reviewed():
            return "pools and decisions taken in"
        case Selected() if step.asks:
            return f"{counted(len(step.asks), 'mutation')} for review"
        case Selected() if gain := step.selection.gain:
            return f"{100 * gain.mean:+.0f} points expected over the starting prompts"
        case Checked(check=check) if check.before is not None and check.after is not None:
            outcome = "new champion" if check.outcome == "promoted" else "champion kept"
            return f"{check.after:.0%} against {check.before:.0%} on {counted(check.rows, 'validation row')}, {outcome}"
        case Stopped():
            return step.stopped
        case Tested(test=test) if test:
            return f"{test.after:.0%} against {test.before:.0%} on {counted(test.rows, 'test row')}"
        case Tested() if not step.trials:
            return "not run"
    return ""


def _live_count(run: Run) -> AbstractContextManager[object]:
    if not sys.stderr.isatty():
        return nullcontext()
    from rich.console import Console
    from rich.live import Live

    def count() -> str:
        spend = run.spend.values()
        return f"  working: {spent(sum(s.calls for s in spend), sum(s.cost for s in spend))}"

    return Live(console=Console(stderr=True), get_renderable=count, transient=True, redirect_stdout=False)
