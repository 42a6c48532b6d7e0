"""What a person can do to a run."""

import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import get_args

from mapro_core.errors import InputError, MaproError
from mapro_core.models.budget import Caps
from mapro_core.models.cost import Cost, summed
from mapro_core.pipeline.formats.write import export
from mapro_core.runs.decisions import check_decision, check_row_decisions
from mapro_core.runs.services.live import roster_for
from mapro_core.runs.setup import Setup
from mapro_core.runs.view import RunView
from mapro_core.runs.worker import Until, Worker
from mapro_core.search.steering.decisions import Decision, Review
from mapro_core.search.steering.inheritance import inherited_decisions, last_decision
from mapro_core.search.steps import Step
from mapro_core.search.try_now import price
from mapro_core.wording import counted, dollars_text


class Run(RunView):
    """Get one from a `Workspace`."""

    _auto = False  # whether it goes on by itself once a review is complete

    def decide(self, *decisions: Decision, seen: int | None = None) -> tuple[Decision, ...]:
        """Record one act. It is refused whole if a part is unsound, or was decided elsewhere since revision `seen`."""
        added = self._record(decisions, seen)
        self._resume_if_reviewed()
        return added

    def price_of_trying(self, *decisions: Decision) -> Cost:
        """About what `try_now` would spend on these. With none, on one edited card."""
        history = self.history
        return summed(price(history, decision) for decision in decisions) if decisions else price(history)

    def try_now(self, *decisions: Decision, seen: int | None = None, wait: bool = False) -> tuple[Decision, ...]:
        """Record these, and try what the person has written or stated without going on with the round.

        That is done in the background unless `wait` is set. A run that is working takes them in its turn.
        """
        if self.history.stopped:
            raise InputError("The search has ended, so nothing more can be tried. Branch from it to go on.")
        if not self.history.trials:
            raise InputError("No row has been run yet, so a trial has no price. Start the run first.")
        added = self._record(decisions, seen)
        if not self.working:
            begin = self.work if wait else self.start
            begin("trial")
        return added

    def inheritance(self, steps: int) -> tuple[list[Decision], int]:
        """For a branch that keeps so many steps: the decisions that hold for it, and the last id that is taken."""
        history, steering = self.history, self.steering
        return inherited_decisions(history, steering, steps), last_decision(history, steering.decisions)

    def undo(self, *decisions: int) -> tuple[Decision, ...]:
        """Take back the decisions with these ids, or with none the latest act."""
        stored = self.workspace.decisions
        if not decisions:
            return stored.undo(self.id)
        with self.workspace.database.transaction():
            return tuple(undone for decision in decisions for undone in stored.undo(self.id, decision))

    def set_review(self, review: Review) -> None:
        check_review(review)
        self.workspace.store.update(self.id, review=review)
        self._resume_if_reviewed()

    def rename(self, name: str) -> None:
        if not name.strip():
            raise InputError("A run's name cannot be empty. Type one.")
        self.workspace.store.update(self.id, name=" ".join(name.split()))

    def work(self, until: Until = "auto", on_step: Callable[[Step], None] | None = None) -> None:
        """Work on this thread, for one step or until the run ends or waits for a person."""
        if worker := self._worker(until):
            worker.work(until, on_step)

    def start(self, until: Until = "auto") -> None:
        """Work in the background. After "auto" the run goes on by itself each time a review is complete."""

        def work(worker: Worker) -> None:
            with suppress(MaproError):  # It is the run's `cause`.
                worker.work(until)
                self._resume_if_reviewed()

        self._auto = until == "auto"
        if worker := self._worker(until):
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
            roster_for(self.setup.models, self.pipeline, self.splits.all).caps(cost=max_cost)
        caps = Caps(
            record.max_calls if max_calls is None else max_calls, record.max_cost if max_cost is None else max_cost
        )
        spent = self.progress
        if caps.calls < spent.calls or (caps.cost is not None and caps.cost < spent.cost):
            amounts = f"{counted(spent.calls, 'call')} and {dollars_text(spent.cost)}"
            raise InputError(f"The run has spent {amounts}. Give caps above that.")
        self.workspace.store.update(self.id, max_calls=caps.calls, max_cost=caps.cost)
        if record.status == "spent":
            self.workspace.store.update(self.id, status="paused", cause="")

    def export(self, form: str = "pipeline") -> dict[str, str]:
        """The champion, as text by file name."""
        return export(self.setup.source, self.prompts, form)

    def reload_setup(self) -> None:
        """Take in a set-up that was mended, here or in another process."""
        self.setup = Setup.from_json(self.workspace.store.setup(self.id))

    def _record(self, decisions: Sequence[Decision], seen: int | None) -> tuple[Decision, ...]:
        history, steering = self.history, self.steering
        for decision in decisions:
            check_decision(history, steering, decision)
        if on_rows := [decision for decision in decisions if decision.row is not None]:
            check_row_decisions(self.splits, self.setup.metric, steering, on_rows)
        return self.workspace.decisions.add(self.id, decisions, seen) if decisions else ()

    def _worker(self, until: Until) -> Worker | None:
        if until not in get_args(Until):
            raise InputError(f"A run cannot work until {until!r}. Choose from step, review and auto.")
        self.reload_setup()
        self.unstored_cause = ""
        return None if self.history.finished else Worker(self)

    def _resume_if_reviewed(self) -> None:
        if self._auto and self.record.status == "review" and not self.waiting:
            with suppress(MaproError):  # Another tab, or the worker itself, got there first.
                self.start()


def check_review(review: str) -> None:
    if review not in get_args(Review):
        raise InputError(f"{review!r} is no review mode. Choose from {', '.join(get_args(Review))}.")
