"""Run the pipeline on a label set's inputs, under a cap, and say first what that will cost."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mapro_core.data.rows import Row, Splits
from mapro_core.execution.executor import agent_calls
from mapro_core.execution.rollout import Rollout
from mapro_core.execution.setbacks import setbacks
from mapro_core.models.cost import Cost, summed, tokens_in
from mapro_core.models.ledger import Spend
from mapro_core.models.roster import Roster
from mapro_core.runs.estimate import guessed_budget
from mapro_core.runs.labelling.sets import LabelSet
from mapro_core.runs.scoring.evaluation import Evaluator
from mapro_core.runs.services.live import roster_for
from mapro_core.runs.services.setup_checks import check_rows
from mapro_core.runs.setting_up.tryouts import Watch, watched
from mapro_core.runs.setup import Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.spending import GUESSED_REPLY_TOKENS
from mapro_core.wording import counted, dollars_text

ROWS_PER_SLOT = 4  # Outputs are stored after so many rows for each call that may be out at once.
MEASURED_ROWS = 20


@dataclass(frozen=True)
class MadeOutputs:
    """`notes` say why a row has no output, or only part of one."""

    outputs: int
    spend: Spend
    notes: tuple[str, ...]


def cost_words(setup: Setup, roster: Roster, cost: Cost) -> str:
    """What some work is expected to cost, and the caps that hold it."""
    caps = roster.caps(setup.max_calls, setup.max_cost)
    dollars = "no known price" if roster.unpriced else dollars_text(cost.dollars)
    cap = f"{caps.calls:,} calls" + ("" if caps.cost is None else f" and ${caps.cost:g}")
    is_cut_short = cost.calls > caps.calls or (caps.cost is not None and cost.dollars > caps.cost)
    calls = counted(round(cost.calls), "call")
    return f"About {calls} ({dollars}), under a cap of {cap}{', which would end it early' if is_cut_short else ''}."


def outputs_cost(setup: Setup, rows: Sequence[Row], labels: LabelSet | None = None) -> str:
    """Nothing is sent. The replies' length is a guess until the set has some outputs."""
    check_rows(setup, rows)
    roster = roster_for(setup.models, setup.pipeline, rows)
    sized = replace(setup, rollout_calls=agent_calls(setup.pipeline))
    budget = guessed_budget(sized, Splits(tuple(rows), (), ()), roster, roster.caps(setup.max_calls, setup.max_cost))
    basis = f"Each reply is guessed at {GUESSED_REPLY_TOKENS} tokens, or its agent's limit."
    rollouts = list(labels.rollouts(labels.tally().ready[-MEASURED_ROWS:]).values()) if labels else []
    if rollouts:
        turns = [turn for rollout in rollouts for turn in rollout.turns]
        paid = summed(rollout.cost for rollout in rollouts)
        read = sum(tokens_in(setup.pipeline.prompts[turn.agent] + turn.input) for turn in turns)
        # In tokens and not dollars, since the model may have been changed since.
        budget = replace(budget, reply_tokens=max(1, round((paid.tokens - read) / max(1, paid.calls))))
        basis = f"The replies' length was measured on {len(rollouts)} rows."
    return f"{cost_words(setup, roster, budget.rollout * len(rows))} {basis}"


def make_outputs(labels: LabelSet, setup: Setup, most: int, watch: Watch | None = None) -> MadeOutputs:
    """For the first rows that have none. What arrives is stored at once, and a row that fails is left for next time."""
    waiting = labels.labels(labels.tally().waiting[:most])
    evaluator = outputs_evaluator(labels.workspace, setup, [label.row for label in waiting])
    step = ROWS_PER_SLOT * setup.concurrency
    played: list[Rollout] = []
    stored: list[int] = []

    def work() -> None:
        for start in range(0, len(waiting), step):
            batch = waiting[start : start + step]
            rollouts = evaluator.roll_out([evaluator.prompts], [label.row for label in batch])
            for label, (rollout,) in zip(batch, rollouts, strict=False):
                if rollout.cause in (None, "metric"):  # With no metric, that is the cause of every sound rollout.
                    labels.store.add_output(labels.id, label.place, rollout)
                    stored.append(label.place)
                    rollout = replace(rollout, score=0.0)  # So that `setbacks` does not count it as unscored.
                played.append(rollout)
            if len(rollouts) < len(batch):
                return

    watched(evaluator.gate, work, watch)
    notes = [setback.text.replace("unscored", "left with no output", 1) for setback in setbacks(played)]
    if len(played) < len(waiting):
        notes.append(f"The cap was spent after {len(played):,} of {len(waiting):,} rows. Run the rest when you like.")
    return MadeOutputs(len(stored), evaluator.spend, tuple(notes))


def outputs_evaluator(workspace: Workspace, setup: Setup, rows: Sequence[Row]) -> Evaluator:
    """Making it finds a wrong key, a wrong name or a missing tool, free of charge."""
    return Evaluator(workspace, replace(setup, metric=""), rows)
