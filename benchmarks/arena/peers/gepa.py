"""The gepa package with its own reflection prompt. Its pick is its best candidate on the validation rows."""

from collections.abc import Mapping, Sequence
from typing import Any

from gepa import api
from gepa.core.adapter import EvaluationBatch, ProposalFn
from gepa.strategies.instruction_proposal import InstructionProposalSignature

from benchmarks.arena.peers.describe import agent_role, reply, verdict
from benchmarks.arena.run import Run
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout

MOST_PASSES = 30
"""Passes over the rows. This ends a search that spends nothing, as when every row passes and is cached."""

Trace = tuple[Row, Rollout]


def optimize(
    run: Run, minibatch: int = 15, validation: int = 30, selector: str = "round_robin", merge: bool = True
) -> None:
    """`selector` is "round_robin", to rewrite one agent's prompt at a time, or "all"."""
    task = run.task
    result: Any = api.optimize(
        seed_candidate=dict(task.pipeline.prompts),
        trainset=list(task.splits.train),
        valset=list(task.splits.validation[:validation]),
        adapter=_Adapter(run),
        reflection_lm=lambda prompt: run.advise(str(prompt)),
        reflection_prompt_template={name: _reflection_template(run, name) for name in task.pipeline.names},
        reflection_minibatch_size=minibatch,
        module_selector=selector,
        use_merge=merge,
        max_metric_calls=MOST_PASSES * len(task.rows),
        stop_callbacks=[lambda gepa_state: run.out_of_budget],
        callbacks=[_Picks(run)],  # type: ignore[list-item]  # A callback needs only the methods that it uses.
        logger=_Notes(run),
        seed=run.seed,
    )
    run.note_pick(run.as_written(result.best_candidate))


def _reflection_template(run: Run, name: str) -> str:
    """The package's default, word for word, after the goal and the agent's place in the pipeline."""
    context = f"The assistant below is `{name}`, one agent of a pipeline. The pipeline's goal: {run.task.goal}"
    return f"{context} {agent_role(run.task, name)}\n\n{InstructionProposalSignature.default_prompt_template}"


class _Adapter:
    propose_new_texts: ProposalFn | None = None  # The package then reflects with its own proposer.

    def __init__(self, run: Run) -> None:
        self._run = run

    def evaluate(
        self, batch: list[Row], candidate: dict[str, str], capture_traces: bool = False
    ) -> EvaluationBatch[Trace, str]:
        rollouts = self._run.rollouts(self._run.as_written(candidate), batch)
        return EvaluationBatch(
            outputs=[rollout.output for rollout in rollouts],
            scores=[rollout.score or 0.0 for rollout in rollouts],
            trajectories=list(zip(batch, rollouts, strict=True)) if capture_traces else None,
        )

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: EvaluationBatch[Trace, str], components_to_update: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, Any]]]:
        traces = eval_batch.trajectories or []
        return {name: self._records(name, traces) for name in components_to_update}

    def _records(self, name: str, traces: Sequence[Trace]) -> list[dict[str, str]]:
        records = []
        for row, rollout in traces:
            if turn := rollout.turn(name):
                feedback = verdict(row, rollout)
                if turn.agent not in self._run.task.pipeline.outputs:
                    feedback = f"The pipeline went on to answer: {rollout.output}\n{feedback}"
                records.append({"Inputs": turn.input, "Generated Outputs": reply(turn), "Feedback": feedback})
        return records


class _Picks:
    def __init__(self, run: Run) -> None:
        self._run = run

    def on_valset_evaluated(self, event: Mapping[str, Any]) -> None:
        if event["is_best_program"]:
            self._run.note_pick(self._run.as_written(event["candidate"]))


class _Notes:
    def __init__(self, run: Run) -> None:
        self._run = run

    def log(self, message: str) -> None:
        self._run.notes.append(message)
