"""What a run found, with everything that qualifies it."""

from dataclasses import dataclass
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout
from mapro_core.models.ledger import Spend, total
from mapro_core.runs import metering
from mapro_core.runs.run import Run
from mapro_core.runs.setup import Setup
from mapro_core.search.history import History
from mapro_core.search.records import Comparison, PromptSet
from mapro_core.search.statistics import verdict

SIMULATED = "Simulated: these numbers come from the practice model and say nothing about a real one."
OUTDATED = "An edit was rolled back after the test, so the test result no longer describes these prompts."
UNFINISHED = {
    "ready": "not started",
    "working": "still working",
    "review": "waiting for review",
    "paused": "paused",
    "stopped": "stopped on request",
    "spent": "budget spent",
}


@dataclass(frozen=True)
class RowChange:
    """A held-out row that the starting prompts and the champion score differently."""

    row: Row
    before: Rollout
    after: Rollout


@dataclass(frozen=True)
class Report:
    """`before` and `prompts` are the starting prompts and the champion. Show `notes` wherever the numbers are shown.

    `outdated` says that `test` measured other prompts. `opened` counts test rows that an earlier run scored first.
    """

    run: str
    name: str
    status: str
    stopped: str
    simulated: bool
    before: dict[str, str]
    prompts: dict[str, str]
    champion: PromptSet
    rounds: int
    spend: Spend
    test: Comparison | None
    outdated: bool
    opened: int
    fixed: tuple[RowChange, ...]
    broken: tuple[RowChange, ...]
    verdict: str
    notes: tuple[str, ...]

    @property
    def calls(self) -> int:
        return self.spend.calls

    def to_json(self) -> dict[str, Any]:
        return {
            "run": self.run,
            "status": self.status,
            "stopped": self.stopped,
            "prompts": self.prompts,
            "calls": self.calls,
            "cost": None if self.spend.unpriced else self.spend.cost,
            "tokens": {"input": self.spend.input_tokens, "output": self.spend.output_tokens},
            "rounds": self.rounds,
            "test": self.test and comparison_json(self.test),
            "verdict": self.verdict,
            "simulated": self.simulated,
            "notes": list(self.notes),
        }


def report(run: Run) -> Report:
    status, history = run.status, run.history
    champion, test = run.steering.rolled_back(history, history.champion), history.test
    changes = _changes(run, history, test.prompts) if test else []
    tested = list(history.results.get(("test", history.start), ()))
    opened = 0 if run.setup.recorded else run.workspace.store.opened_before(run.id, tested)
    outdated = test is not None and test.prompts != champion
    notes = [*setup_notes(run.setup), OUTDATED if outdated else "", *opened_note(opened, len(tested)), run.cause]
    return Report(
        run.id,
        run.name,
        status,
        UNFINISHED.get(status) or history.stopped or "finished",
        run.simulated,
        history.prompts(history.start),
        history.prompts(champion),
        champion,
        max(0, len(history.rounds) - 1),
        total(run.spend.values()),
        test,
        outdated,
        opened,
        tuple(change for change, gain in changes if gain > 0),
        tuple(change for change, gain in changes if gain < 0),
        verdict(test) if test else _untested(run, history),
        tuple(filter(None, notes)),
    )


def setup_notes(setup: Setup) -> list[str]:
    return [note for note, applies in ((SIMULATED, setup.simulated), (metering.NOTE, setup.executor)) if applies]


def opened_note(opened: int, rows: int) -> list[str]:
    return [f"An earlier run opened {opened} of these {rows} test rows. Confirm on fresh rows."] if opened else []


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    shown = {name: getattr(comparison, name) for name in ("rows", "before", "after", "unscored")}
    return {**shown, "interval": list(comparison.interval)}


def _changes(run: Run, history: History, tested: PromptSet) -> list[tuple[RowChange, float]]:
    before, after = (history.scores("test", prompt_set) for prompt_set in (history.start, tested))
    first, second = (history.results.get(("test", prompt_set), {}) for prompt_set in (history.start, tested))
    return [
        (RowChange(run.rows[row], first[row].rollout, second[row].rollout), after[row] - before[row])
        for row in before
        if row in after
    ]


def _untested(run: Run, history: History) -> str:
    if not history.finished:
        return "No gain is claimed: the test rows have not been run."
    return "No gain is claimed: " + ("no test row could be scored." if run.splits.test else "there are no test rows.")
