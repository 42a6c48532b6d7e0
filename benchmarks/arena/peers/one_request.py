"""The one request: roll out some training rows, and ask the adviser once to group the failures and fix each."""

import re
from pathlib import Path

from benchmarks.arena.peers.describe import agent_role, reply, row_input, verdict
from benchmarks.arena.run import Run
from mapro_core.data.rows import Row
from mapro_core.execution.rollout import Rollout

INSTRUCTIONS = Path(__file__).with_suffix(".txt").read_text(encoding="utf-8")
_NEW_PROMPT = re.compile(r'<prompt agent="([^"]+)">(.*?)</prompt>', re.DOTALL)


def optimize(run: Run, rows: int = 50) -> None:
    task = run.task
    shown = task.splits.train[:rows]
    rollouts = run.rollouts(task.start, shown)
    request = INSTRUCTIONS.format(
        goal=task.goal,
        agents="\n\n".join(_agent(run, name) for name in task.pipeline.order),
        count=len(shown),
        rollouts="\n\n".join(map(_rollout, shown, rollouts)),
    )
    written = {name: text.strip() for name, text in _NEW_PROMPT.findall(run.advise(request)) if text.strip()}
    run.note_pick(run.as_written({**task.pipeline.prompts, **written}))


def _agent(run: Run, name: str) -> str:
    agent = run.task.pipeline.agent(name)
    message = repr(agent.input) if agent.input else "the row's input, then the replies that it reads"
    facts = f"The user message of `{name}` is {message}. {agent_role(run.task, name)}"
    return f'{facts}\n<prompt agent="{name}">\n{agent.prompt}\n</prompt>'


def _rollout(row: Row, rollout: Rollout) -> str:
    replies = [f"{turn.agent}: {reply(turn)}" for turn in rollout.turns]
    return "\n".join([f"Input: {row_input(row)}", *replies, verdict(row, rollout)])
