"""Labelled examples: training rows pasted into the last agent's prompt. It makes no call."""

import random

from benchmarks.arena.peers.describe import right_answer, row_input
from benchmarks.arena.run import Run


def optimize(run: Run, rows: int = 20) -> None:
    pipeline = run.task.pipeline
    shown = list(run.task.splits.train[:rows])  # Any prefix of a split has its labels balanced.
    random.Random(run.seed).shuffle(shown)
    examples = "\n\n".join(f"Input: {row_input(row)}\nAnswer: {right_answer(row)}" for row in shown)
    taught = {name: f"{pipeline.prompts[name]}\n\nExamples:\n\n{examples}" for name in pipeline.outputs}
    run.note_pick(run.as_written({**pipeline.prompts, **taught}))
