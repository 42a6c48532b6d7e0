"""What a run has done so far, as a person's decisions leave it."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from mapro_core.data.rows import Row, Splits
from mapro_core.errors import DamagedRunError
from mapro_core.execution.rollout import Rollout
from mapro_core.models.budget import Caps
from mapro_core.models.calls import Role
from mapro_core.models.cost import Cost
from mapro_core.models.ledger import Spend, total
from mapro_core.pipeline.graph import Pipeline
from mapro_core.pipeline.tools import with_tool_nodes
from mapro_core.runs.setup import Setup
from mapro_core.runs.storage import Storage
from mapro_core.search.chosen_set import Choice, choice_of
from mapro_core.search.corrections import corrected_splits
from mapro_core.search.faults import doubted_rows, standing_trials
from mapro_core.search.history import History
from mapro_core.search.loop import upcoming
from mapro_core.search.outcome import Champion, Rise, champion_of, rises
from mapro_core.search.steering.decisions import Decision, Steering
from mapro_core.search.steps import Event, Stage
from mapro_core.search.task import Task
from mapro_core.store.calls import StoredLedger
from mapro_core.store.decisions import last_act
from mapro_core.store.runs import RunRecord
from mapro_core.store.troubles import TroubleStore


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


class RunView:
    """A live view of the store, safe to share between threads."""

    def __init__(self, workspace: Storage, run: str) -> None:
        self.workspace = workspace
        self.id = run
        self.setup = Setup.from_json(workspace.store.setup(run))
        self.ledger = StoredLedger(workspace.database, run)
        self.unstored_cause = ""  # A full disk cannot store the reason for a pause.
        self._history = History(self.pipeline)
        self._steering = (-1, Steering())  # with the revision at which it was read
        self._reading = threading.Lock()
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
        return {row.id: row for row in reversed(self.splits.all)}

    @cached_property
    def task(self) -> Task:
        return self.setup.task(self.splits)

    @property
    def history(self) -> History:
        """A snapshot that never changes, so it is safe to read beside a worker. Only new steps are decoded."""
        answers = self.steering.answers
        with self._reading:
            known = self._history.steps
            new = self.workspace.store.steps(self.id, len(known))
            if new or answers != self._history.corrections:
                try:
                    self._history = History(self.pipeline, (*known, *new), answers)
                except (LookupError, ValueError) as error:
                    raise DamagedRunError(self.id) from error
            return self._history

    @property
    def steering(self) -> Steering:
        record = self.record
        revision, known = self._steering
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
        status = self.workspace.status_of(self.record)
        if status in ("paused", "review"):  # A decision or an undo since the worker ended may have changed which.
            return "review" if self.waiting else "paused"
        return status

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

    @cached_property
    def inherited(self) -> Event:
        """The last step that a branch took over, from whose totals its own go on. For any other run they are 0."""
        return self.history.steps[self.setup.inherited - 1] if self.setup.inherited else Event()

    @property
    def progress(self) -> Progress:
        history, spent, caps, base = self.history, total(self.spend.values()), self.caps, self.inherited
        asked = history.steps[-1].calls if history.steps else 0
        if self.working:
            asked = max(asked, self.ledger.used())
        return Progress(
            round=history.round,
            stage=None if history.finished else self.upcoming,
            calls=max(base.sent + spent.calls, asked),
            cost=base.cost + spent.cost,
            max_calls=caps.calls,
            max_cost=caps.cost,
            inherited=Cost(max(base.calls, base.sent), dollars=base.cost),
        )
