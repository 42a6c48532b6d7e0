"""One run: what it has done so far, and what a person can do to it."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import InputError, MaproError
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Role
from mapro_core.models.ledger import Spend, total
from mapro_core.pipeline.formats.write import export
from mapro_core.pipeline.graph import Pipeline
from mapro_core.runs.decisions import check_decision
from mapro_core.runs.outlook import all_rows
from mapro_core.runs.services import roster_for
from mapro_core.runs.setup import Setup
from mapro_core.runs.worker import Until, Worker
from mapro_core.search.history import History
from mapro_core.search.loop import upcoming
from mapro_core.search.steering import Decision, Review, Steering
from mapro_core.search.steps import Stage, Step
from mapro_core.search.task import Task
from mapro_core.store.calls import StoredLedger
from mapro_core.store.runs import RunRecord

if TYPE_CHECKING:
    from mapro_core.runs.workspace import Workspace


@dataclass(frozen=True)
class Progress:
    """`stage` is the one under way or next to come, and None at the end. `calls` counts every attempt."""

    round: int
    stage: Stage | None
    calls: int
    cost: float
    max_calls: int
    max_cost: float | None


class Run:
    """A live view of the store, safe to share between threads. Get one from a `Workspace`."""

    def __init__(self, workspace: "Workspace", run: str) -> None:
        self.workspace = workspace
        self.id = run
        self.setup = Setup.from_json(workspace.store.setup(run))
        self.ledger = StoredLedger(workspace.database, run)
        self.unstored_cause = ""  # A full disk cannot store the reason for a pause.
        self._history = History(self.setup.pipeline)
        self._reading = threading.Lock()
        self._auto = False

    @property
    def record(self) -> RunRecord:
        return self.workspace.store.record(self.id)

    @property
    def name(self) -> str:
        return self.record.name

    @property
    def pipeline(self) -> Pipeline:
        return self.setup.pipeline

    @property
    def simulated(self) -> bool:
        return self.setup.simulated

    @cached_property
    def splits(self) -> Splits:
        return self.workspace.store.splits(self.id)

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row.id: row for row in reversed(all_rows(self.splits))}

    @cached_property
    def task(self) -> Task:
        return self.setup.task(self.splits)

    @property
    def history(self) -> History:
        """A snapshot that never changes, so it is safe to read beside a worker. Only new steps are decoded."""
        with self._reading:
            known = self._history.steps
            if new := self.workspace.store.steps(self.id, len(known)):
                self._history = History(self.pipeline, (*known, *new))
            return self._history

    @property
    def steering(self) -> Steering:
        record = self.record
        return Steering(record.review, self.workspace.decisions.standing(self.id), record.finish)

    @property
    def revision(self) -> int:
        """Grows with every decision and undo. Read it before drawing a card, and give it to `decide` as `seen`."""
        return self.record.revision

    @property
    def waiting(self) -> tuple[int, ...]:
        return self.steering.waiting(self.history)

    @property
    def upcoming(self) -> Stage:
        return upcoming(self.task, self.history, self.steering)

    @property
    def prompts(self) -> dict[str, str]:
        """The champion, which a user gets: with their pins in it, and less any mutation that they rolled back."""
        history = self.history
        return self.steering.prompts(history, history.champion)

    @property
    def spent_test_rows(self) -> set[str]:
        """Those that the test has run or, until the run has finished, may still run."""
        history = self.history
        if history.finished:
            return set(history.results.get(("test", history.start), ()))
        return {row.id for row in self.task.test_rows}

    @property
    def working(self) -> bool:
        return self.workspace.leases.held(self.id)

    @property
    def status(self) -> str:
        """One of ready, working, review, paused, stopped, spent (a cap was hit in mid-step) and finished."""
        working, stored = self.working, self.record.status
        if stored == "finished":
            return stored
        if working:
            return "working"
        if stored in ("paused", "review"):
            return "review" if self.waiting else "paused"
        return stored

    @property
    def cause(self) -> str:
        """Why the run paused by itself, if it did."""
        return self.record.cause or self.unstored_cause

    @property
    def caps(self) -> Caps:
        return self.record.caps

    @property
    def spend(self) -> dict[Role, Spend]:
        return dict(self.setup.recorded_spend) or self.ledger.by_role()

    @property
    def progress(self) -> Progress:
        history, spent, caps = self.history, total(self.spend.values()), self.caps
        stage = None if history.finished else self.upcoming
        return Progress(max(0, len(history.rounds) - 1), stage, spent.calls, spent.cost, caps.calls, caps.cost)

    def decide(self, *decisions: Decision, seen: int | None = None) -> tuple[Decision, ...]:
        """Record one act. It is refused whole if a part is unsound, or was decided elsewhere since revision `seen`."""
        history, steering = self.history, self.steering
        for decision in decisions:
            check_decision(history, steering, decision)
        added = self.workspace.decisions.add(self.id, decisions, seen) if decisions else ()
        self._go_on()
        return added

    def undo(self, *decisions: int) -> tuple[Decision, ...]:
        """Take back the decisions with these ids, or with none the latest act."""
        with self.workspace.database.transaction():
            return tuple(undone for i in decisions or (None,) for undone in self.workspace.decisions.undo(self.id, i))

    def set_review(self, review: Review) -> None:
        check_review(review)
        self.workspace.store.update(self.id, review=review)
        self._go_on()

    def rename(self, name: str) -> None:
        if not name.strip():
            raise InputError("A run's name cannot be empty. Type one.")
        self.workspace.store.update(self.id, name=" ".join(name.split()))

    def work(self, until: Until = "auto", on_step: Callable[[Step], None] | None = None) -> None:
        """Work on this thread, for one step or until the run ends or waits for a person."""
        if worker := self._worker():
            worker.work(until, on_step)

    def start(self, until: Until = "auto") -> None:
        """Work in the background. After "auto" the run goes on by itself each time a review is complete."""

        def work(worker: Worker) -> None:
            with suppress(MaproError):  # It is the run's `cause`.
                worker.work(until)
                self._go_on()

        self._auto = until == "auto"
        if worker := self._worker():
            threading.Thread(target=work, args=(worker,), daemon=True).start()

    def pause(self) -> None:
        """Abandon the step under way. The replies it has received are kept for when it is done again."""
        self._auto = False
        self.workspace.store.update(self.id, control="paused")

    def stop(self) -> None:
        """Like `pause`, but the run is marked as left alone. It can still be resumed."""
        self._auto = False
        with self.workspace.database.transaction():
            if self.record.status != "finished":
                self.workspace.store.update(self.id, control="stopped", status="stopped")

    def finish(self) -> None:
        """Skip to the final checks, and do them in the background."""
        self.workspace.store.update(self.id, finish=True)
        self._auto = True
        if not self.working:
            self.start()

    def raise_budget(self, max_calls: int | None = None, max_cost: float | None = None) -> None:
        record = self.record
        if self.history.stopped and record.status != "spent":
            raise InputError(f"The search of run {self.id} has ended. To go on with more calls, branch from it.")
        if max_cost is not None and max_cost != record.max_cost:
            roster_for(self.setup.models, self.pipeline, all_rows(self.splits)).caps(cost=max_cost)
        caps = Caps(
            record.max_calls if max_calls is None else max_calls, record.max_cost if max_cost is None else max_cost
        )
        spent = total(self.spend.values())
        if caps.calls < spent.calls or (caps.cost is not None and caps.cost < spent.cost):
            raise InputError(f"The run has spent {spent.calls:,} calls and ${spent.cost:.2f}. Give caps above that.")
        self.workspace.store.update(self.id, max_calls=caps.calls, max_cost=caps.cost)
        if record.status == "spent":
            self.workspace.store.update(self.id, status="paused", cause="")

    def export(self, form: str = "pipeline") -> dict[str, str]:
        """The champion, as text by file name."""
        return export(self.setup.source, self.prompts, form)

    def reload_setup(self) -> None:
        """Take in a set-up that was mended, here or in another process."""
        self.setup = Setup.from_json(self.workspace.store.setup(self.id))

    def _worker(self) -> Worker | None:
        self.reload_setup()
        self.unstored_cause = ""
        return None if self.history.finished else Worker(self)

    def _go_on(self) -> None:
        if self._auto and self.record.status == "review" and not self.waiting:
            with suppress(MaproError):  # Another tab, or the worker itself, got there first.
                self.start()


def check_review(review: str) -> None:
    if review not in get_args(Review):
        raise InputError(f"{review!r} is no review mode. Choose from {', '.join(get_args(Review))}.")
