"""What a run found, with everything that qualifies it."""

from dataclasses import dataclass
from typing import Any

from mapro_core.execution.metrics.verdict import SCORING
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.scoring import raised_note
from mapro_core.models.cost import Cost
from mapro_core.models.ledger import Spend, total
from mapro_core.runs.results.agreement import run_grader_notes
from mapro_core.runs.results.details import PairedResult, RowChange, paired_details, shares_of
from mapro_core.runs.results.frontier import Frontier, frontier, margin_claim
from mapro_core.runs.run import Run
from mapro_core.runs.services import metering
from mapro_core.runs.services.silent_advisers import latest_failures
from mapro_core.runs.setup import Setup
from mapro_core.search.faults import FaultStatus, statuses
from mapro_core.search.history import History
from mapro_core.search.outcome import Champion, champion_of, left_out
from mapro_core.search.records import Comparison, Fault, PromptSet
from mapro_core.search.statistics import verdict
from mapro_core.search.steering.decisions import Steering
from mapro_core.search.steps import Blamed
from mapro_core.wording import counted, dollars_text

SIMULATED = "Simulated: these numbers come from the practice model and say nothing about a real one."
OUTDATED = (
    "No gain is claimed: a decision has changed the prompts since the test. "
    "Undo it, compare the prompts on fresh rows, or branch the run to test them."
)
RESCORED = (
    "This run began under an earlier scoring rule and went on under today's. It kept the scores that it had, so those "
    "before and after may differ for the same reply. The test scores both prompt sets by one rule."
)
AGREEMENT = (
    "The rows had no targets, so the outputs of today's pipeline served. A score is agreement with those, and says "
    "nothing of what is right. Today's is 100% by definition. Getting them took {calls:,.0f} more calls ({cost})."
)
UNFINISHED = {
    "ready": "not started",
    "working": "still working",
    "review": "waiting for review",
    "paused": "paused",
    "stopped": "stopped on request",
    "spent": "budget spent",
}


@dataclass(frozen=True)
class FaultLine:
    """`rows` counts the training rows that showed the fault, and `status` is how it stands under the champion."""

    text: str
    agent: str
    rows: int
    status: FaultStatus
    number: int  # as pages and charts cite it


@dataclass(frozen=True)
class Report(PairedResult):
    """`before` and `prompts` are the starting prompts and the champion. Show `notes` wherever the numbers are shown.

    `test` and `tested` are of these very prompts. If a decision has changed them since, the result is `outdated`, and
    only `earlier_test` has its figures. `opened` counts test rows that were scored before, and `setbacks` are those of
    the whole run. `spend` leaves out what a branch `inherited`. Show `export_notes` wherever prompts are handed out.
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
    inherited: Cost
    test: Comparison | None
    earlier_test: Comparison | None
    opened: int
    faults: tuple[FaultLine, ...]
    verdict: str
    notes: tuple[str, ...]
    export_notes: tuple[str, ...]
    frontier: Frontier | None = None  # of a run that chose among models
    left_out: tuple[str, ...] = ()  # why the prompts lack mutations that were accepted

    @property
    def outdated(self) -> bool:
        return self.earlier_test is not None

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
            "faults": [
                {name: getattr(fault, name) for name in ("text", "agent", "rows", "status")} for fault in self.faults
            ],
            "verdict": self.verdict,
            "simulated": self.simulated,
            "notes": list(self.notes),
            **(self.frontier.to_json() if self.frontier else {}),
            **self.details_json(),
        }


def report(run: Run) -> Report:
    status, history, steering, setup = run.status, run.history, run.steering, run.setup
    champion = champion_of(history, steering)
    tested = _tested(run, history, champion.test.prompts) if champion.test else ()
    details = paired_details(setup.pipeline, setup.metric, tested, (trial.rollout for trial in history.trials))
    if not tested:
        details["shares"] = shares_of(setup.pipeline, measured(history, champion.prompts, champion.models).values())
    opened = 0 if setup.recorded else run.workspace.opened_rows.count_before(run.id, [change.row for change in tested])
    among_models, lacking = frontier(run), tuple(left_out_notes(history, steering))
    return Report(
        run=run.id,
        name=run.name,
        status=status,
        stopped=UNFINISHED.get(status) or history.stopped or "finished",
        simulated=run.simulated,
        before=history.prompts(history.start),
        prompts=champion.prompts,
        rounds=max(0, len(history.rounds) - 1),
        spend=total(run.spend.values()),
        inherited=run.progress.inherited if setup.inherited else Cost(),
        test=champion.test,
        earlier_test=history.test if champion.outdated else None,
        opened=opened,
        faults=fault_lines(history, steering),
        verdict=_verdict(run, history, champion, among_models),
        notes=_notes(run, history, opened, len(tested)),
        export_notes=(*_export_notes(run, history, champion), *lacking, *_model_notes(among_models)),
        left_out=lacking,
        frontier=among_models,
        **details,
    )


def verdict_for(setup: Setup, comparison: Comparison) -> str:
    margin = setup.options.margin
    return verdict(comparison, None if margin is None else margin_claim(comparison, margin))


def measured(history: History, prompts: dict[str, str], models: dict[str, str]) -> dict[str, Rollout]:
    """By row, a scored rollout of just these prompts and models, on any split."""
    results = (trials for (_, tried), trials in history.results.items() if history.as_run(tried) == (prompts, models))
    return {
        row: trial.rollout for trials in results for row, trial in trials.items() if trial.rollout.score is not None
    }


def fault_lines(history: History, steering: Steering) -> tuple[FaultLine, ...]:
    """The most rows first."""
    status = statuses(history, set(champion_of(history, steering).mutations))

    def stands(fault: Fault) -> bool:
        """One that a person stated needs no row, and stands until they undo it."""
        return bool(fault.rows) if fault.decision is None else fault.decision in steering.ids

    lines = (
        FaultLine(history.first_found[fault.id].text, fault.agent, len(fault.rows), status[fault.id], fault.id + 1)
        for fault in filter(stands, history.faults.values())
    )
    return tuple(sorted(lines, key=lambda line: -line.rows))


def left_out_notes(history: History, steering: Steering) -> list[str]:
    """Of the mutations that a person accepted, or that the search still holds, those that the champion lacks."""
    unpromoted = champion_of(history, steering).unpromoted
    by_reason: dict[str, list[str]] = {}
    for mutation, reason in left_out(history, steering).items():
        if mutation in unpromoted or steering.accepted_by(history, mutation) in ("person", "author"):
            by_reason.setdefault(reason, []).append(f"#{mutation} of {history.candidates[mutation].agent}")
    return [f"Accepted, but not in these prompts: {', '.join(names)}. {reason}" for reason, names in by_reason.items()]


def setup_notes(setup: Setup) -> list[str]:
    notes = [SIMULATED] if setup.simulated else []
    if setup.executor:
        notes.append(metering.NOTE)
    if taken := setup.reference:
        notes.append(AGREEMENT.format(calls=taken.calls, cost=dollars_text(taken.dollars)))
    return notes


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    shown = {name: getattr(comparison, name) for name in ("rows", "before", "after", "unscored")}
    return {**shown, "interval": list(comparison.interval)}


def _tested(run: Run, history: History, prompts: PromptSet) -> tuple[RowChange, ...]:
    before, after = (history.results.get(("test", prompt_set), {}) for prompt_set in (history.start, prompts))
    rows = run.rows
    return tuple(RowChange(rows[row], before[row].rollout, after[row].rollout) for row in before if row in after)


def _verdict(run: Run, history: History, champion: Champion, among_models: Frontier | None) -> str:
    if champion.outdated:
        return OUTDATED
    if champion.test is None:
        return _untested(run, history, champion)
    words = verdict_for(run.setup, champion.test)
    return f"{words} {among_models.cost_change}".rstrip() if among_models else words


def _notes(run: Run, history: History, opened: int, test_rows: int) -> tuple[str, ...]:
    notes = setup_notes(run.setup) + run_grader_notes(run)
    if opened:
        notes.append(f"An earlier run opened {opened} of these {test_rows} test rows. Confirm on fresh rows.")
    notes += _search_notes(history, len(run.doubts))
    if cause := run.cause:
        notes.append(cause)
    if _went_on_under_a_new_rule(run.setup, history):
        notes.append(RESCORED)
    return tuple(notes)


def _went_on_under_a_new_rule(setup: Setup, history: History) -> bool:
    if setup.scoring == SCORING or setup.earlier_steps is None:
        return False
    earlier, later = history.steps[: setup.earlier_steps], history.steps[setup.earlier_steps :]
    return any(step.trials for step in earlier) and any(step.trials for step in later)


def _export_notes(run: Run, history: History, champion: Champion) -> tuple[str, ...]:
    notes = [SIMULATED] if run.simulated else []
    if (champion.prompts, champion.models) == history.as_run(history.start):
        notes.append(f"These are the starting prompts: nothing has beaten them{'' if history.finished else ' yet'}.")
    elif champion.test is None:
        notes.append("These prompts have not been tested on held-out rows, so no gain is claimed for them.")
    if not history.finished and champion.unpromoted:
        notes.append(
            "The run has not finished. It has adopted mutations that are not in these prompts, since they have not "
            "passed a check on validation rows. Finish the run to have them checked."
        )
    return tuple(notes)


def _model_notes(found: Frontier | None) -> list[str]:
    if not (found and found.moved):
        return []
    notes = [f"These prompts go with other models, which no pipeline file holds. Run them with: {found.options}"]
    if found.no_worse is False:
        notes.append("No test has shown that they keep today's score within the margin.")
    return notes


def _search_notes(history: History, doubts: int) -> list[str]:
    """What the advisers and the user's own code did that bears on the result."""
    notes, blames = [], history.events(Blamed)
    if troubles := [event.trouble for event in blames if event.trouble]:
        rounds = counted(len(troubles), "round")
        notes.append(f"In {rounds} the failures were grouped without the blamer. The first time, {troubles[0]}.")
    if doubts:
        rows = "1 training row, which was" if doubts == 1 else f"{doubts} training rows, which were"
        notes.append(f"The blamer doubts the right answer of {rows} left aside.")
    return notes + latest_failures(history) + raised_note(trial.rollout for trial in history.trials)


def _untested(run: Run, history: History, champion: Champion) -> str:
    if not history.finished:
        return "No gain is claimed: the test rows have not been run."
    if any(trial.split == "test" for trial in history.trials):
        return "No gain is claimed: no test row could be scored."
    if (champion.prompts, champion.models) == history.as_run(history.start):
        if run.setup.options.margin is not None:
            return "No saving: no cheaper set kept within the margin, so today's prompts and models stand."
        return "No reliable gain: nothing beat the starting prompts, so they stand and the test rows were not spent."
    return "No gain is claimed: " + ("these prompts were not tested." if run.splits.test else "there are no test rows.")
