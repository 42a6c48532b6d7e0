"""One run: what it has done so far, and what a person can do to it."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, get_args

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import DamagedRunError, InputError, MaproError
from mapro_core.execution.rollout import Rollout
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Role
from mapro_core.models.cost import Cost, summed
from mapro_core.models.ledger import Spend, total
from mapro_core.pipeline.formats.write import export
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import with_tool_nodes
from mapro_core.runs.decisions import check_decision, check_rows
from mapro_core.runs.outlook import all_rows
from mapro_core.runs.services import roster_for
from mapro_core.runs.setup import Setup
from mapro_core.runs.worker import Until, Worker
from mapro_core.search.choice import Choice, choice_of
from mapro_core.search.corrections import corrected_splits
from mapro_core.search.faults import doubted_rows, standing_trials
from mapro_core.search.history import History
from mapro_core.search.inheritance import inherited_decisions, last_decision
from mapro_core.search.loop import upcoming
from mapro_core.search.outcome import Champion, Rise, champion_of, rises
from mapro_core.search.stages.at_once import price
from mapro_core.search.steering import Decision, Review, Steering
from mapro_core.search.steps import Event, Stage, Step
from mapro_core.search.task import Task
from mapro_core.store.calls import StoredLedger
from mapro_core.store.decisions import last_act
from mapro_core.store.runs import RunRecord
from mapro_core.store.troubles import TroubleStore

if TYPE_CHECKING:
    from mapro_core.runs.workspace import Workspace


@dataclass(frozen=True)
class Progress:
    """`stage` is the one under way or next to come, and None at the end.

    `calls` and `cost` are what the caps count. That includes what a branch `inherited`, and `calls` includes requests
    that the cache answered, since a warm cache does not change the course of a run.
    """

    round: int
    stage: Stage | None
    calls: int
    cost: float
    max_calls: int
    max_cost: float | None
    inherited: Cost = field(default_factory=Cost)


@dataclass(frozen=True)
class Doubt:
    """A training row whose answer looked wrong to the blamer, and what the pipeline does on it, if it has been run."""

    row: Row
    rollout: Rollout | None
    round: int


class Run:
    """A live view of the store, safe to share between threads. Get one from a `Workspace`."""

    def __init__(self, workspace: "Workspace", run: str) -> None:
        self.workspace = workspace
        self.id = run
        self.setup = Setup.from_json(workspace.store.setup(run))
        self.ledger = StoredLedger(workspace.database, run)
        self.unstored_cause = ""  # A full disk cannot store the reason for a pause.
        self._history = History(self.pipeline)
        self._steering = (-1, Steering())
        self._reading = threading.Lock()
        self._auto = False
        self.underway: tuple[int, Stage] | None = None  # Set by a worker in this process.

    @property
    def record(self) -> RunRecord:
        return self.workspace.store.record(self.id)

    @property
    def name(self) -> str:
        return self.record.name

    @cached_property
    def pipeline(self) -> Pipeline:
        """As the search sees it: a tool's description is a node too."""
        return with_tool_nodes(self.setup.pipeline)

    @property
    def simulated(self) -> bool:
        return self.setup.simulated

    @cached_property
    def splits(self) -> Splits:
        return self.workspace.store.splits(self.id)

    @property
    def rows(self) -> Mapping[str, Row]:
        """By id, with the answers that a person corrected. A row that was set aside is still here."""
        own, answers = self._stored_rows, self.steering.answers
        mended = corrected_splits(Splits(tuple(own[row] for row in answers), (), ()), answers).train
        return {**own, **{row.id: row for row in mended}} if mended else own

    @cached_property
    def _stored_rows(self) -> dict[str, Row]:
        return {row.id: row for row in reversed(all_rows(self.splits))}

    @cached_property
    def task(self) -> Task:
        return self.setup.task(self.splits)

    @property
    def history(self) -> History:
        """A snapshot that never changes, so it is safe to read beside a worker. Only new steps are decoded."""
        answers = self.steering.answers
        with self._reading:
            known = self._history.steps
            if (new := self.workspace.store.steps(self.id, len(known))) or answers != self._history.corrections:
                try:
                    self._history = History(self.pipeline, (*known, *new), answers)
                except (LookupError, ValueError) as error:
                    raise DamagedRunError(self.id) from error
            return self._history

    @property
    def steering(self) -> Steering:
        record, (revision, known) = self.record, self._steering
        if (revision, known.review, known.finish) != (record.revision, record.review, record.finish):
            decisions = self.workspace.decisions.standing(self.id)
            known = Steering(record.review, decisions, record.finish, self.setup.inherited)
            self._steering = record.revision, known
        return known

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
    def champion(self) -> Champion:
        return champion_of(self.history, self.steering)

    @property
    def prompts(self) -> dict[str, str]:
        """The champion, which a user gets: with their pins in it, and less any mutation that they rolled back."""
        return self.champion.prompts

    def choice(self, round: int | None = None, drafts: Sequence[Decision] = ()) -> Choice | None:
        """What a round chose, by default the latest that did. `drafts` are decisions that are only tried out."""
        return choice_of(self.history, self.steering, round, drafts)

    @property
    def rises(self) -> tuple[Rise, ...]:
        return rises(self.history)

    @property
    def doubts(self) -> tuple[Doubt, ...]:
        """Those that no person has settled, the latest first."""
        history = self.history
        rollouts = {row: trial.rollout for row, trial in standing_trials(history).items()}
        found = (Doubt(self._stored_rows[row], rollouts.get(row), at) for row, at in doubted_rows(history).items())
        return tuple(sorted(found, key=lambda doubt: -doubt.round))

    @property
    def last_act(self) -> tuple[Decision, ...]:
        """What `undo` would take back."""
        return last_act(self.steering.decisions)

    @property
    def undone_texts(self) -> dict[int, str]:
        """By candidate, the latest text that a person wrote over it and then took back."""
        return {d.candidate: d.text for d in self.workspace.decisions.undone(self.id) if d.kind in ("edit", "write")}

    @property
    def trouble(self) -> str | None:
        """What holds up the worker now, such as a rate limit."""
        return TroubleStore(self.workspace.database).all().get(self.id)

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
        base = history.steps[self.setup.inherited - 1] if self.setup.inherited else Event()
        inherited = Cost(max(base.calls, base.sent), dollars=base.cost)
        asked = history.steps[-1].calls if history.steps else 0
        calls = max(base.sent + spent.calls, asked, self.ledger.used() if self.working else 0)
        stage = None if history.finished else self.upcoming
        return Progress(history.round, stage, calls, base.cost + spent.cost, caps.calls, caps.cost, inherited)

    def decide(self, *decisions: Decision, seen: int | None = None) -> tuple[Decision, ...]:
        """Record one act. It is refused whole if a part is unsound, or was decided elsewhere since revision `seen`."""
        added = self._record(decisions, seen)
        self._go_on()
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
        added = self._record(decisions, seen)
        if not self.working:
            (self.work if wait else self.start)("trial")
        return added

    def inheritance(self, steps: int) -> tuple[list[Decision], int]:
        """For a branch that keeps so many steps: the decisions that hold for it, and the last id that is taken."""
        history, steering = self.history, self.steering
        return inherited_decisions(history, steering, steps), last_decision(history, steering.decisions)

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
        spent = self.progress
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

    def _record(self, decisions: Sequence[Decision], seen: int | None) -> tuple[Decision, ...]:
        history, steering = self.history, self.steering
        for decision in decisions:
            check_decision(history, steering, decision)
        if on_rows := [decision for decision in decisions if decision.row is not None]:
            check_rows(self.splits, self.setup.metric, steering, on_rows)
        return self.workspace.decisions.add(self.id, decisions, seen) if decisions else ()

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
