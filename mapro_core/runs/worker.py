"""The worker that holds a run's lease, does its steps, and commits each one."""

import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Literal

from mapro_core.errors import MaproError
from mapro_core.execution.scoring import check_own_code
from mapro_core.models.budget import BudgetError
from mapro_core.models.gate import Gate
from mapro_core.models.moved_agents import moved
from mapro_core.models.preflight import check_settings
from mapro_core.models.stop_signal import POLL_SECONDS, CancelledError
from mapro_core.runs.services.funds import funds, outage_loss
from mapro_core.runs.services.live import executor_for, roster_for
from mapro_core.runs.services.outage import pause_after_outage
from mapro_core.runs.services.silent_advisers import WatchedAdvisers
from mapro_core.runs.services.threads import map_in_threads
from mapro_core.runs.view import RunView
from mapro_core.search.advisers.usefulness import AdviserError
from mapro_core.search.context import Services
from mapro_core.search.history import History
from mapro_core.search.loop import advance
from mapro_core.search.steps import Stage, Step
from mapro_core.search.try_now import try_at_once
from mapro_core.store.calls import StoredCache
from mapro_core.store.troubles import NOTE_SECONDS, TroubleStore

GRACE_SECONDS = 0.5  # After a failure, for calls that are about to be turned away too, and so cost nothing.

Until = Literal["step", "review", "auto", "trial"]


class Worker:
    """Takes the lease when it is made, and gives it back when `work` ends."""

    def __init__(self, run: RunView) -> None:
        self._run, self._store = run, run.workspace.store
        workspace, setup, rows = run.workspace, run.setup, run.splits.all
        roster = roster_for(setup.models, setup.pipeline, rows, workspace.memory)
        with ExitStack() as held:
            held.enter_context(workspace.leases.hold(run.id))
            cache = StoredCache(workspace.database)
            self._gate = Gate(roster, run.caps, cache=cache, ledger=run.ledger, concurrency=setup.concurrency)
            self._executor = executor_for(setup, rows, self._gate, workspace.memory, run.id, workspace.database)
            steps = run.history.steps
            paid = run.ledger.first_used(steps[-1].calls if steps else 0)
            self._advisers = WatchedAdvisers(self._gate)
            each = partial(map_in_threads, self._gate)
            self._services = Services(self._executor, self._advisers, self._gate.roster, each, paid, self._begin)
            self._store.update(run.id, status="paused", cause="", control="")  # as a crash would leave it
            self._held = held.pop_all()

    def work(self, until: Until, on_step: Callable[[Step], None] | None = None) -> None:
        """A spent cap, a pause and a stop end the work quietly. A failure is stored as the cause, and raised."""
        run = self._run
        with self._held:
            ended = threading.Event()
            watcher = threading.Thread(target=self._watch, args=(ended,), daemon=True)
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
                self._gate.let_attempts_end(GRACE_SECONDS)
                raise
            finally:
                run.underway = None
                self._gate.cancel()
                ended.set()
                watcher.join()

    def _steps(self, until: Until, on_step: Callable[[Step], None] | None) -> None:
        run = self._run
        history = History(run.task.pipeline, run.history.steps)
        self._check_settings()
        while not history.finished:
            self._gate.check()
            self._gate.caps = run.caps
            step = self._advance(history, until)
            if step is None:
                is_waiting = until != "trial" or run.steering.waiting(history.under(run.steering.answers))
                self._store.update(run.id, status="review" if is_waiting else "paused")
                return
            if step.round > 1 and step.trials:  # By now a round of mutations has had its chance.
                check_own_code([trial.rollout for trial in (*history.trials, *step.trials)], other_prompts_failed=True)
            step = self._with_totals(step)
            self._commit(step, len(history.steps))
            history.add(step)
            if on_step:
                on_step(step)
            # Taking in decisions is no step to the person who pressed Step, and Finish outranks Step.
            if until == "step" and step.stage != "review" and not run.record.finish:
                if run.steering.waiting(history):
                    self._store.update(run.id, status="review")
                return

    def _check_settings(self) -> None:
        """On the agents' own models, and on each that they may move to."""
        check_settings(self._gate, self._executor.settings())
        for model in self._run.setup.models.choices:
            with moved(dict.fromkeys(self._run.task.models, model.spec)):
                check_settings(self._gate, self._executor.settings())

    def _advance(self, history: History, until: Until) -> Step | None:
        run, advisers = self._run, self._advisers
        last = history.steps[-1] if history.steps else None
        left = funds(self._gate.caps, last, outage_loss(history.steps).calls)
        advisers.start_step()
        try:
            next_step = try_at_once if until == "trial" else advance
            step = next_step(run.task, history, run.steering, self._services, left)
            advisers.pause_if_failing(run.task, history)
        except AdviserError:
            advisers.forget_failures()
            raise
        if step is None:
            return None
        pause_after_outage(step, history.steps, run.caps, run.setup)
        return replace(step, advisers=advisers.outcomes)

    def _begin(self, number: int, stage: Stage) -> None:
        self._run.underway = number, stage

    def _with_totals(self, step: Step) -> Step:
        """A branch has a ledger of its own, but its totals go on from those of the steps it inherited."""
        base = self._run.inherited
        return replace(step, calls=self._gate.used, sent=base.sent + self._gate.sent, cost=base.cost + self._gate.cost)

    def _commit(self, step: Step, position: int) -> None:
        run = self._run
        with run.workspace.database.transaction():
            self._store.append(run.id, position, step)
            if step.stage == "test":
                run.workspace.opened_rows.add(run.id, [run.rows[trial.rollout.row] for trial in step.trials])
                self._store.update(run.id, status="finished")

    def _watch(self, ended: threading.Event) -> None:
        """Pause and Stop arrive through the store, and trouble leaves by it, since a page may be another process's."""
        run, troubles = self._run, TroubleStore(self._run.workspace.database)
        noted, next_note = None, 0.0
        while not ended.wait(POLL_SECONDS):
            with suppress(MaproError):
                if self._store.record(run.id).control:
                    self._gate.cancel()
                trouble = self._gate.trouble()
                if (trouble or noted) and time.monotonic() >= next_note:
                    troubles.note(run.id, trouble)
                    noted, next_note = trouble, time.monotonic() + NOTE_SECONDS
        if noted:
            with suppress(MaproError):
                troubles.note(run.id, None)
