import threading

import pytest

from mapro_core.errors import InputError
from mapro_core.execution.executor import PipelineExecutor
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.models.calls import Reply, Request, UnansweredError
from tests.execution.scripted import ROWS, ScriptedClient, pipeline_of

CHAIN = "agents: {a: A., b: B., c: C.}\nedges: [[a, b], [b, c]]"
DIAMOND = "agents: {a: A., b: B., c: C., d: D.}\nedges: [[a, b], [a, c], [b, d], [c, d]]"


def play(text, script, metric="label"):
    pipeline, client = pipeline_of(text), ScriptedClient(script)
    executor = PipelineExecutor(pipeline, make_metric(metric, ROWS), client)
    rollout = executor.rollout(pipeline.prompts, ROWS[0])
    assert len(client.requests) <= executor.rollout_calls
    return rollout, client.requests


def test_a_request_holds_the_prompt_the_input_and_the_declared_settings_only():
    text = "agents: {a: {prompt: Judge., input: 'R: {input}', max_tokens: 9, temperature: 0.5, schema: {type: object}}}"
    rollout, requests = play(text, lambda _: "positive")
    assert requests == [Request("agent", "Judge.", "R: a fine film", 9, 0.5, {"type": "object"}, "a")]
    assert (rollout.score, rollout.output, rollout.row) == (1, "positive", ROWS[0].id)


def test_a_chain_stays_on_the_callers_thread():
    rollout, _ = play(CHAIN, lambda _: str(threading.get_ident()))
    assert [turn.output for turn in rollout.turns] == [str(threading.get_ident())] * 3


def test_a_slow_branch_does_not_hold_up_the_next_agent_of_another():
    both = threading.Barrier(2, timeout=20)

    def script(request):
        if request.agent in ("slow", "second"):
            both.wait()
        return request.agent

    text = "agents: {slow: S., first: F., second: N., end: E.}\nedges: [[first, second], [slow, end], [second, end]]"
    rollout, _ = play(text, script)
    assert [turn.agent for turn in rollout.turns] == ["slow", "first", "second", "end"]


def test_an_unanswered_call_leaves_the_row_unscored_and_stops_only_its_readers():
    def script(request):
        if request.agent == "b":
            raise UnansweredError("overloaded")
        return "positive"

    rollout, _ = play(DIAMOND, script)
    assert (rollout.score, rollout.error, [turn.agent for turn in rollout.turns]) == (None, "overloaded", ["a", "c"])


@pytest.mark.parametrize("text", [CHAIN, DIAMOND])
def test_any_other_exception_passes_through(text):
    with pytest.raises(ZeroDivisionError):
        play(text, lambda request: str(1 / (request.agent != "b")))


def test_a_cut_off_reply_is_passed_on_scored_and_named():
    rollout, requests = play(CHAIN, lambda request: Reply("Well", "cut off") if request.agent == "b" else "negative")
    assert "Well" in requests[2].user
    assert rollout.score == 0 and "Agent b ran out of tokens" in rollout.feedback


def test_a_probe_runs_only_what_the_agent_reads():
    pipeline, client = pipeline_of(DIAMOND), ScriptedClient(lambda request: request.system)
    turn = PipelineExecutor(pipeline, make_metric("label", ROWS), client).probe(
        pipeline.prompts | {"c": "New."}, ROWS[0], "c"
    )
    assert (turn.output, [request.agent for request in client.requests]) == ("New.", ["a", "c"])


def test_a_loop_keeps_its_prompts_and_an_agent_with_none_costs_nothing():
    text = "agents: {a: A., relay: '', b: B.}\nedges: [[a, relay], [relay, b], [b, a]]\noutput: b"
    _, requests = play(text, lambda request: f"said {request.agent}")
    assert [(request.system, request.draw) for request in requests] == [("A.", 0), ("B.", 0), ("A.", 1), ("B.", 1)]
    assert "said b" in requests[2].user


@pytest.mark.parametrize(("runs_code", "handed_on"), [("true", True), ("false", False)])
def test_code_runs_only_for_an_agent_that_declares_it(runs_code, handed_on):
    text = f"agents: {{a: {{prompt: A., runs_code: {runs_code}}}, b: B.}}\nedges: [[a, b]]"
    _, requests = play(text, lambda _: "```python\nprint(6 * 7)\n```")
    assert requests[1].user.endswith("The program printed:\n42") == handed_on


def test_a_check_on_an_unknown_agent_is_refused_before_any_call():
    with pytest.raises(InputError, match="'z', which is not an agent"):
        play(CHAIN, None, "[{metric: label, agent: z}]")
