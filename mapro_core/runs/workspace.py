"""The folder that holds a user's runs: create, list, open, branch and delete them."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from mapro_core.data.rows import Splits
from mapro_core.errors import DamagedRunError, InputError
from mapro_core.execution.functions import reference
from mapro_core.execution.metrics.catalog import storable
from mapro_core.execution.metrics.verdict import SCORING
from mapro_core.runs.estimate import Estimate, estimate, needs_reference
from mapro_core.runs.knowledge import KnowledgeBase
from mapro_core.runs.run import Run, check_review
from mapro_core.runs.scoring.reference_outputs import with_todays_outputs
from mapro_core.runs.services.live import check_reachable, check_tools, roster_for
from mapro_core.runs.services.tools import tools_reference
from mapro_core.runs.setup import Model, Setup
from mapro_core.runs.storage import Storage
from mapro_core.search.steering.decisions import Review
from mapro_core.search.steering.inheritance import vetoes_of_withdrawn
from mapro_core.store.evaluations import erase_evaluation_replies
from mapro_core.store.runs import RunRecord


@dataclass(frozen=True)
class Summary:
    """A line of the list of runs. `created` is in seconds since 1970."""

    id: str
    name: str
    created: float
    status: str
    simulated: bool
    method: str


class Workspace(Storage):
    """Safe to share between threads, and with other processes."""

    def __init__(self, home: str | Path | None = None) -> None:
        super().__init__(home)
        self._open: dict[str, Run] = {}
        self._opening = threading.Lock()

    @cached_property
    def knowledge(self) -> KnowledgeBase:
        return KnowledgeBase(self.database, self.store, self._for_harvest)

    def remember_key(self, model: Model, key: str) -> None:
        """Use this key for the model's endpoint until the process ends."""
        self.memory.remember_key(model, key)

    def runs(self) -> list[Summary]:
        """Newest first. No step is read."""
        return [self._summary(record) for record in self.store.records()]

    def open(self, run: str) -> Run:
        self.store.record(run)  # It refuses an id that is unknown, or that another process has deleted.
        with self._opening:
            if run not in self._open:
                try:
                    self._open[run] = Run(self, run)
                except (ValueError, InputError) as error:  # Its set-up cannot be read, or is missing.
                    raise DamagedRunError(run) from error
            return self._open[run]

    def forecast(self, setup: Setup, splits: Splits, reply_seconds: float | None = None) -> Estimate:
        """Check everything that needs no network. `reply_seconds` is from `tryouts.check_model`."""
        return estimate(setup, splits, self.memory, reply_seconds)

    def create(self, setup: Setup, splits: Splits, name: str = "", review: Review = "all") -> Run:
        """Check the set-up and the models, free of charge, and store a run that has not yet started."""
        check_review(review)
        expected = self.forecast(setup, splits)
        if expected.refusal:
            raise InputError(expected.refusal)
        if not setup.simulated:
            check_reachable(roster_for(setup.models, setup.pipeline, splits.all, self.memory))
        check_tools(setup, self.memory)
        if needs_reference(setup, splits):  # The one thing that is paid for before the run exists.
            expected, splits = with_todays_outputs(self, expected, splits)
        setup = replace(
            expected.setup,
            metric=storable(setup.metric),
            executor=setup.executor and reference(setup.executor),
            tools=tuple(map(tools_reference, setup.tools)),
            scoring=SCORING,
        )
        setup = self._with_knowledge(setup)
        name = " ".join(name.split()) or setup.pipeline.name
        return self.open(self.store.create(name, setup.to_json(), splits, expected.caps, review))

    def branch(
        self, run: str, round: int | None = None, max_calls: int | None = None, max_cost: float | None = None
    ) -> Run:
        """A new run that goes on from the end of a round, by default the last. Its caps count what it inherits."""
        parent = self.open(run)
        history = parent.history
        last = len(history.rounds) - 1
        round = last if round is None else round
        if not 0 <= round <= last:
            raise InputError(f"Run {run} has no round {round}. It has done {last + 1} rounds, counted from 0.")
        ends = (place for place, step in enumerate(history.steps) if step.round > round or step.stage == "stop")
        kept = next(ends, len(history.steps))
        setup = _branch_setup(parent, round, kept, max_calls, max_cost)
        setup = self._with_knowledge(setup)
        expected = self.forecast(setup, parent.splits)
        if expected.refusal:
            raise InputError(expected.refusal)
        if kept and setup.max_calls <= (used := history.steps[kept - 1].calls):
            raise InputError(f"The branch starts with {used:,} calls used. Give it a cap above that.")
        decisions, last_id = parent.inheritance(kept)
        decisions += vetoes_of_withdrawn(history, kept, decisions, last_id, setup.refinements)
        with self.database.transaction():
            name = f"{parent.name}, from round {round}"
            branch = self.store.branch(run, kept, name, setup=expected.setup.to_json())
            self.decisions.restore(branch, decisions, last_id)
            self.store.update(branch, max_calls=expected.caps.calls, max_cost=expected.caps.cost)
        return self.open(branch)

    def delete(self, run: str) -> None:
        """Erase the run, its rows, and the replies that nothing else uses."""
        self.store.record(run)
        with self.leases.hold(run):
            self.knowledge.forget(run)
            self.store.delete(run)
            self.knowledge.forget(run)  # A page may have harvested the run again in between.
        self._open.pop(run, None)

    def erase_replies(self) -> int:
        """Erase the replies that only work outside a run has used, such as `evaluate`. Return how many there were."""
        return erase_evaluation_replies(self.database)

    def _for_harvest(self, run: str) -> Run:
        """A finished run is read just once, so through a `Run` that is not kept: its steps would stay in memory."""
        kept = self.open(run)
        return Run(self, run) if kept.record.status == "finished" else kept

    def _with_knowledge(self, setup: Setup) -> Setup:
        """With the entries that are approved today, so a branch gets none that was retired since its parent began."""
        if not setup.knowledge:
            return setup
        return replace(setup, refinements=self.knowledge.refinements_for(setup.pipeline, setup.simulated))

    def _summary(self, record: RunRecord) -> Summary:
        try:
            setup = self.open(record.id).setup
        except DamagedRunError:
            return Summary(record.id, record.name, record.created, "damaged", simulated=False, method="")
        status = self.status_of(record)
        return Summary(record.id, record.name, record.created, status, setup.simulated, setup.options.method)


def _branch_setup(parent: Run, round: int, kept: int, max_calls: int | None, max_cost: float | None) -> Setup:
    """For a branch that keeps so many steps, up to this round."""
    setup = parent.setup
    if max_calls is None:
        max_calls = parent.caps.calls
    if max_cost is None and setup.max_cost:  # The default cap stays a default, which needs no price for every model.
        max_cost = parent.caps.cost
    if setup.options.rounds and setup.options.rounds <= round:  # The limit would leave the branch no round.
        setup = replace(setup, options=replace(setup.options, rounds=None))
    if setup.earlier_steps:
        setup = replace(setup, earlier_steps=min(setup.earlier_steps, kept))
    return replace(setup, max_calls=max_calls, max_cost=max_cost, inherited=kept)
