"""The worker that holds a run's lease, does its steps, and commits each one."""

import threading
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from mapro_core.errors import MaproError
from mapro_core.execution.scoring import check_own_code
from mapro_core.models.budget import BudgetError
from mapro_core.models.gate import Gate
from mapro_core.models.halt import POLL_SECONDS, CancelledError
from mapro_core.runs.funds import funds
from mapro_core.runs.outlook import all_rows
from mapro_core.runs.services import executor_for, roster_for
from mapro_core.runs.threads import Threads
from mapro_core.search.context import Services
from mapro_core.search.history import History
from mapro_core.search.loop import advance
from mapro_core.search.steps import Event, Step
from mapro_core.store.calls import StoredCache

if TYPE_CHECKING:
    from mapro_core.runs.run import Run

Until = Literal["step", "review", "auto"]


class Worker:
    """Takes the lease when it is made, and gives it back when `work` ends."""

    def __init__(self, run: "Run") -> None:
        self._run, self._store = run, run.workspace.store
        workspace, setup, rows = run.workspace, run.setup, all_rows(run.splits)
        roster = roster_for(setup.models, setup.pipeline, rows, workspace.memory)
        with ExitStack() as held:
            held.enter_context(workspace.leases.hold(run.id))
            cache = StoredCache(workspace.database)
            self._gate = Gate(roster, run.caps, cache=cache, ledger=run.ledger, concurrency=setup.concurrency)
            self._threads = Threads(self._gate, setup.concurrency)
            executor = executor_for(setup, rows, self._gate, workspace.memory, run.id)
            paid = run.ledger.first_used(steps[-1].calls if (steps := run.history.steps) else 0)
            self._services = Services(executor, self._gate, self._gate.roster, self._threads, paid)
            # Only the lease says "working", so a worker that is killed leaves its run paused.
            self._store.update(run.id, status="paused", cause="", control="")
            self._held = held.pop_all()

    def work(self, until: Until, on_step: Callable[[Step], None] | None = None) -> None:
        """A spent cap, a pause and a stop end the work quietly. A failure is stored as the cause, and raised."""
        run = self._run
        with self._held:
            watcher = threading.Thread(target=self._watch, daemon=True)
            watcher.start()
            try:
                self._steps(until, on_step)
            except BudgetError as error:
                self._store.update(run.id, status="spent", cause=str(error))
            except CancelledError:
                self._store.update(run.id, status=self._store.record(run.id).control or "paused")
            except Exception as error:
                run.unstored_cause = str(error) if isinstance(error, MaproError) else f"{type(error).__name__}: {error}"
                self._store.update(run.id, cause=run.unstored_cause)
                raise
            finally:
                self._threads.cancel()
                watcher.join()

    def _steps(self, until: Until, on_step: Callable[[Step], None] | None) -> None:
        run = self._run
        history = History(run.pipeline, run.history.steps)
        while not history.finished:
            if self._threads.cancelled.is_set():
                raise CancelledError
            self._gate.caps = run.caps
            left = funds(self._gate.caps, history.steps[-1] if history.steps else None)
            step = advance(run.task, history, run.steering, self._services, left)
            if step is None:
                self._store.update(run.id, status="review")
                return
            if step.round > 1 and step.trials:  # By now a round of mutations has had its chance.
                check_own_code([trial.rollout for trial in (*history.trials, *step.trials)], other_prompts_failed=True)
            step = self._stamped(step, history)
            self._commit(step, len(history.steps))
            history.add(step)
            if on_step:
                on_step(step)
            # Taking in decisions is no step to the person who pressed Step, and Finish outranks Step.
            if until == "step" and step.stage != "review" and not run.record.finish:
                if run.steering.waiting(history):
                    self._store.update(run.id, status="review")
                return

    def _stamped(self, step: Step, history: History) -> Step:
        """A branch has a ledger of its own, but its totals go on from those of the steps it inherited."""
        inherited = self._run.setup.inherited
        base = history.steps[inherited - 1] if inherited else Event()
        return replace(step, calls=self._gate.used, sent=base.sent + self._gate.sent, cost=base.cost + self._gate.cost)

    def _commit(self, step: Step, position: int) -> None:
        run = self._run
        with run.workspace.database.transaction():
            self._store.append(run.id, position, step)
            if step.stage == "test":
                self._store.open_rows(run.id, {trial.rollout.row for trial in step.trials})
                self._store.update(run.id, status="finished")

    def _watch(self) -> None:
        """Pause and Stop arrive through the store, since they may come from another process."""
        while not self._threads.cancelled.wait(POLL_SECONDS):
            try:
                asked = self._store.record(self._run.id).control
            except MaproError:
                continue
            if asked:
                self._threads.cancel()
