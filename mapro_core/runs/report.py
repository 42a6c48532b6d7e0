"""What a run found, with everything that qualifies it."""

from dataclasses import asdict, dataclass
from typing import Any

from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.scoring import raised_note
from mapro_core.models.ledger import Spend, total
from mapro_core.runs import metering
from mapro_core.runs.run import Run
from mapro_core.runs.setup import Setup
from mapro_core.search.faults import FaultStatus, statuses
from mapro_core.search.history import History
from mapro_core.search.records import Comparison, PromptSet
from mapro_core.search.statistics import verdict
from mapro_core.search.steering import Steering
from mapro_core.search.steps import Blamed

SIMULATED = "Simulated: these numbers come from the practice model and say nothing about a real one."
OUTDATED = "A mutation was rolled back after the test, so the test result no longer describes these prompts."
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
class FaultLine:
    """`rows` counts the training rows that showed the fault, and `status` is how it stands under the champion."""

    text: str
    agent: str
    rows: int
    status: FaultStatus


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
    rounds: int
    spend: Spend
    test: Comparison | None
    outdated: bool
    opened: int
    fixed: tuple[RowChange, ...]
    broken: tuple[RowChange, ...]
    faults: tuple[FaultLine, ...]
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
            "faults": [asdict(fault) for fault in self.faults],
            "verdict": self.verdict,
            "simulated": self.simulated,
            "notes": list(self.notes),
        }


def report(run: Run) -> Report:
    status, history, steering = run.status, run.history, run.steering
    champion, test = steering.prompts(history, history.champion), history.test
    changes = _changes(run, history, test.prompts) if test else []
    tested = list(history.results.get(("test", history.start), ()))
    opened = 0 if run.setup.recorded else run.workspace.store.opened_before(run.id, tested)
    outdated = test is not None and history.prompts(test.prompts) != champion
    notes = [*setup_notes(run.setup), OUTDATED if outdated else "", *opened_note(opened, len(tested))]
    notes += [*_search_notes(history), run.cause]
    return Report(
        run.id,
        run.name,
        status,
        UNFINISHED.get(status) or history.stopped or "finished",
        run.simulated,
        history.prompts(history.start),
        champion,
        max(0, len(history.rounds) - 1),
        total(run.spend.values()),
        test,
        outdated,
        opened,
        tuple(change for change, gain in changes if gain > 0),
        tuple(change for change, gain in changes if gain < 0),
        fault_lines(history, steering),
        verdict(test) if test else _untested(run, history),
        tuple(filter(None, notes)),
    )


def fault_lines(history: History, steering: Steering) -> tuple[FaultLine, ...]:
    """The most rows first."""
    held = {mutation for _, parts in steering.applied(history, history.champion) for mutation in parts}
    status = statuses(history, held)
    standing = (f for f in history.faults.values() if (f.rows if f.decision is None else f.decision in steering.ids))
    lines = (FaultLine(fault.text, fault.agent, len(fault.rows), status[fault.id]) for fault in standing)
    return tuple(sorted(lines, key=lambda line: -line.rows))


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


def _search_notes(history: History) -> list[str]:
    """What the advisers and the user's own code did that bears on the result."""
    notes, blames = [], history.events(Blamed)
    if troubles := [event.trouble for event in blames if event.trouble]:
        notes.append(
            f"In {len(troubles)} rounds the failures were grouped without the blamer. The first time, {troubles[0]}."
        )
    if doubted := {row for event in blames for row in event.doubted}:
        notes.append(f"The blamer doubts the right answer of {len(doubted)} training rows, which were left aside.")
    return notes + raised_note(trial.rollout for trial in history.trials)


def _untested(run: Run, history: History) -> str:
    if not history.finished:
        return "No gain is claimed: the test rows have not been run."
    if run.prompts == run.pipeline.prompts and not any(trial.split == "test" for trial in history.trials):
        return "No reliable gain: nothing beat the starting prompts, so they stand and the test rows were not spent."
    return "No gain is claimed: " + ("no test row could be scored." if run.splits.test else "there are no test rows.")
