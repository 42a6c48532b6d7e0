"""Set New run's estimate against what runs then cost: python -m benchmarks.estimate

Four agents in a diamond work on 120 rows, through a loopback server priced at $3 and $15. The model is scripted, so the
costs are simulated. Each case has a workspace of its own, and the run's cost includes that of the three rows tried.
"""

import tempfile
from itertools import product
from pathlib import Path

from mapro_core.data.read import read_rows
from mapro_core.data.splits import split
from mapro_core.models.prices import Price
from mapro_core.pipeline.formats.read import read_pipeline
from mapro_core.runs.estimate import estimate
from mapro_core.runs.setting_up.tryouts import try_rows
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from tests.model_server import MODEL, ModelServer
from tests.reliability import scenario

DIAMOND = [["agent0", "agent1"], ["agent0", "agent2"], ["agent1", "agent3"], ["agent2", "agent3"]]
REPLY_TOKENS = (1, 700)
CAPS = (5.0, 20.0)
FAULTS = (2, 4, 10)  # The scripted mutator fixes two a round.
FOUR_TOKENS = "Some text here. "


def replying_in(tokens):
    def reply(call):
        text = scenario.play(call)
        if call.schema:
            return text
        word = text if scenario.LAST_PROMPT in call.system else f"n{text[-2:]}"
        return word if tokens == 1 else f"{FOUR_TOKENS * (tokens // 4)}\nAnswer: {word}"

    return reply


def prepared(folder, server, faults, cap, rows=120):
    scenario.write_files(folder, agents=4, rows=rows, topics=2 * faults, edges=DIAMOND)
    models = Models(Model(f"openai:{MODEL}", server.base_url(), price=Price(3, 15)))
    setup = Setup(read_pipeline(folder / "pipeline.json"), "label", models, max_cost=cap)
    return Workspace(folder / "home"), setup, split(read_rows(folder / "rows.csv"))


def case(tokens, cap, faults):
    with tempfile.TemporaryDirectory() as folder, ModelServer(replying_in(tokens)) as server:
        workspace, setup, splits = prepared(Path(folder), server, faults, cap)
        guessed = estimate(setup, splits, workspace.memory)
        tried = try_rows(workspace, setup, splits)
        expected = estimate(setup, splits, workspace.memory, measured=tried.measured)
        run = workspace.create(setup, splits, review="none")
        run.work()
        cost = tried.spend.cost + run.progress.cost
        print(
            f"| {tokens} | ${cap:g} | {faults} | ${guessed.cost:.2f} | ${expected.cost:.3f} | ${cost:.3f} "
            f"| {expected.cost / cost - 1:+.0%} | {run.progress.round} | {expected.spread}",
            flush=True,
        )


if __name__ == "__main__":
    print("| Reply tokens | Cap | Faults | Guessed | After 3 rows | Run | Error | Rounds | The page adds")
    for reply_tokens, cap_in_dollars, fault_count in product(REPLY_TOKENS, CAPS, FAULTS):
        if reply_tokens > 1 or cap_in_dollars == CAPS[0]:  # With one word, neither cap binds.
            case(reply_tokens, cap_in_dollars, fault_count)
