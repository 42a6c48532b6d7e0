"""Tools in whole runs, on the sample support-desk."""

import pytest

from mapro_core.data.splits import split
from mapro_core.practice.provider import PracticeProvider
from mapro_core.runs.samples import sample
from mapro_core.runs.setup import Model, Models, Setup
from mapro_core.runs.workspace import Workspace
from mapro_core.search.steering.decisions import Decision
from mapro_core.search.task import Options
from mapro_core.store import tool_results

DESK = sample("support-desk")


def create(review, method="mapro", tools=()):
    setup = Setup(DESK.source, DESK.metric, Models(Model("practice")), Options(method, rounds=1), 600, tools=tools)
    return Workspace().create(setup, split(DESK.rows), review=review)


def test_a_run_that_is_resumed_at_every_step_repeats_no_call(tmp_path, monkeypatch):
    monkeypatch.setattr(tool_results, "FRESH_SECONDS", -1)
    log, file = tmp_path / "calls.txt", tmp_path / "tools.py"
    logging = f"def find_order(number):\n    print(number, file=open({str(log)!r}, 'a'))\n"
    file.write_text(DESK.tools.read_text(encoding="utf-8").replace("def find_order(number):\n", logging), "utf-8")
    run = create("none", tools=(str(file),))
    while run.status != "finished":
        run.work("step")
    made = log.read_text(encoding="utf-8").split()
    uses = [use for trial in run.history.trials for turn in trial.rollout.turns for use in turn.tool_uses]
    assert len(uses) > len(made) == len(set(made)) > 5


@pytest.mark.parametrize("method", ["mapro", "paper"])
def test_with_every_mutation_reviewed_no_tool_is_offered_under_a_text_that_nobody_accepted(method, monkeypatch):
    sent, send = [], PracticeProvider.send
    monkeypatch.setattr(PracticeProvider, "send", lambda model, request: sent.append(request) or send(model, request))
    run = create("all", method)
    run.work()
    waiting = [run.history.candidates[mutation] for mutation in run.waiting]
    assert {"router", "tool:find_order"} <= {candidate.agent for candidate in waiting}

    def texts():
        agents = [request for request in sent if request.role == "agent"]
        return {r.system for r in agents} | {tool.description for r in agents for tool in r.tools}

    assert len(texts()) == len(run.pipeline.prompts)
    run.decide(*(Decision("accept", candidate.id) for candidate in waiting))
    run.work()
    assert len(texts()) > len(run.pipeline.prompts)
