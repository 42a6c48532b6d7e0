"""The loopback address, called through the real SDKs."""

import json
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import anthropic
import openai
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mapro_core.data.rows import ChatTurn, make_row
from mapro_core.errors import InputError
from mapro_core.execution.loopback.call import Call
from mapro_core.execution.loopback.prompts import with_candidates
from mapro_core.execution.metrics.catalog import make_metric
from mapro_core.execution.own_code import OwnCodeExecutor
from mapro_core.execution.rollout import ToolUse
from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.calls import Message, Reply, ToolCall, UnansweredError
from mapro_core.models.gate import Gate
from tests.execution.scripted import ROWS, ScriptedClient, pipeline_of

PIPELINE = pipeline_of("""
agents:
  reader: {prompt: "Read the {kind}. Be fair.", tools: [lookup]}
  judge: Judge it.
edges: [[reader, judge]]
tools: {lookup: {description: Finds a film.}}
""")
TRIED = {"reader": "Read the whole {kind}.", "judge": "Judge it. Use one word.", "tool:lookup": "Finds by title."}
SCHEMA = {"type": "object", "properties": {"title": {"type": "string"}}}
CHAT = make_row({"input": "And now?"}, "positive", [ChatTurn("user", "Hi"), ChatTurn("assistant", "Hello")])
OPENAI, ANTHROPIC = openai.OpenAI(api_key="unused"), anthropic.Anthropic(api_key="unused")


def play(function, script=lambda _: "positive", row=ROWS[0], client=None):
    client = client or ScriptedClient(script)
    return OwnCodeExecutor(PIPELINE, make_metric("label", ROWS), client, function).rollout(TRIED, row), client


def by_openai(client, system, messages, **more):
    completions = OPENAI.with_options(base_url=client.base_url).chat.completions
    return completions.create(messages=[{"role": "system", "content": system}, *messages], **{"model": "m", **more})


def openai_agent(client, streams):
    tools = [{"type": "function", "function": {"name": "lookup", "description": "Finds a film.", "parameters": SCHEMA}}]
    completions = OPENAI.with_options(base_url=client.base_url).chat.completions
    messages = [{"role": "system", "content": "Read the review. Be fair.\nIt is Monday."}, *client.messages]
    while True:
        if streams:
            with completions.stream(model="m", messages=messages, tools=tools, max_tokens=50) as stream:
                said = stream.get_final_completion().choices[0].message
        else:
            said = completions.create(model="m", messages=messages, tools=tools, max_tokens=50).choices[0].message
        if not said.tool_calls:
            return said.content
        [call] = said.tool_calls
        messages += [said, {"role": "tool", "tool_call_id": call.id, "content": f"found {call.function.arguments}"}]


def anthropic_agent(client, streams):
    sdk, messages = ANTHROPIC.with_options(base_url=client.base_url).messages, client.messages
    asked = {
        "model": "m",
        "max_tokens": 50,
        "system": [{"type": "text", "text": "Read the review. Be fair.\nIt is Monday."}],
        "tools": [{"name": "lookup", "description": "Finds a film.", "input_schema": SCHEMA}],
    }
    while True:
        if streams:
            with sdk.stream(messages=messages, **asked) as stream:
                said = stream.get_final_message()
        else:
            said = sdk.create(messages=messages, **asked)
        if said.stop_reason != "tool_use":
            return said.content[0].text
        [call] = said.content
        result = {"type": "tool_result", "tool_use_id": call.id, "content": f"found {json.dumps(call.input)}"}
        messages += [{"role": "assistant", "content": said.content}, {"role": "user", "content": [result]}]


def calls_a_tool(request):
    if request.later:
        return "positive"
    return Reply("", tool_calls=(ToolCall("c1", request.tools[0].name, '{"title": "Up"}'),), native="[thinking]")


@pytest.mark.parametrize("streams", [False, True])
@pytest.mark.parametrize("agent", [openai_agent, anthropic_agent])
def test_code_with_its_own_prompts_is_sent_the_candidates_and_its_tool_loop_is_one_turn(agent, streams):
    rollout, model = play(lambda prompts, inputs, client: agent(client, streams), calls_a_tool, CHAT)
    first, second = model.requests
    assert (first.agent, first.system, first.max_tokens) == ("reader", "Read the whole review.\nIt is Monday.", 50)
    assert first.messages == (Message("user", "Hi"), Message("assistant", "Hello"), Message("user", "And now?"))
    assert [(tool.description, tool.parameters) for tool in first.tools] == [("Finds by title.", SCHEMA)]
    assert second.later[0].native == "[thinking]"
    [turn] = rollout.turns
    assert turn.tool_uses == (ToolUse("lookup", '{"title": "Up"}', 'found {"title": "Up"}'),)
    assert (rollout.score, rollout.nodes) == (1, {"reader", "tool:lookup"})


def test_code_that_takes_the_candidate_is_sent_it_once():
    _, model = play(lambda prompts, _, client: by_openai(client, prompts["judge"], client.messages) and client.turns)
    assert [(request.agent, request.system) for request in model.requests] == [("judge", TRIED["judge"])]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(), st.sampled_from(["Read the {kind}.", "{kind}: read it.", "Read the {kind}. Be fair. Be brief."]))
def test_what_filled_a_placeholder_is_kept_whatever_it_is(value, candidate):
    call = Call(f"Read the <{value}>. Be fair.", (Message("user", "x"),))
    _, sent = with_candidates(PIPELINE, TRIED | {"reader": candidate}, call)
    assert sent.system == candidate.replace("{kind}", f"<{value}>")


def test_a_prompt_in_the_user_message_is_found_too():
    agent, sent = with_candidates(PIPELINE, TRIED, Call("You are Ann.", (Message("user", "Task: Judge it.\nGo."),)))
    assert (agent, sent.system, sent.messages[0].text) == ("judge", "You are Ann.", f"Task: {TRIED['judge']}\nGo.")


def test_a_forced_tool_is_asked_for_as_a_structured_reply():
    def function(prompts, inputs, client):
        tools = [{"type": "function", "function": {"name": "verdict", "parameters": SCHEMA}}]
        said = by_openai(client, "Judge it.", client.messages, tools=tools, tool_choice="required")
        return json.loads(said.choices[0].message.tool_calls[0].function.arguments)["title"]

    rollout, model = play(function, lambda _: '{"title": "positive"}')
    assert (rollout.output, model.requests[0].schema, model.requests[0].tools) == ("positive", SCHEMA, ())


def test_a_stop_sequence_ends_the_reply():
    rollout, _ = play(
        lambda _, __, client: by_openai(client, "Judge it.", client.messages, stop="\nNext") and client.turns,
        lambda _: "positive\nNext: negative",
    )
    assert rollout.output == "positive"


@pytest.mark.parametrize(
    ("system", "more", "message"),
    [
        ("Something else.", {}, 'holds no agent\'s prompt. It starts "Something else."'),
        ("Judge it.", {"n": 3}, "n=3"),
        ([{"type": "image_url", "image_url": {}}], {}, "'image_url'"),
        ([{"text": "Judge it."}], {}, "cannot be read"),
    ],
)
def test_a_call_that_cannot_be_passed_on_stops_the_work_with_the_cause(system, more, message):
    with pytest.raises(InputError, match=message):
        play(lambda _, __, client: by_openai(client, system, client.messages, **more))


def judged(prompts, inputs, client):
    return by_openai(client, "Judge it.", client.messages).choices[0].message.content


def test_calls_are_billed_cached_and_capped():
    class Model:
        identity = "model"

        def send(self, request):
            return Reply("positive", input_tokens=7, output_tokens=3)

    gate = Gate(Model(), Caps(1))
    assert [play(judged, client=gate)[0].cost.tokens for _ in range(2)] == [10, 10]
    with pytest.raises(BudgetError):
        play(judged, row=ROWS[1], client=gate)
    assert gate.sent == 1


def test_a_providers_failure_leaves_the_row_unscored_and_the_sdk_does_not_retry():
    def down(_):
        raise UnansweredError("down")

    rollout, model = play(judged, down)
    assert (rollout.score, rollout.error, len(model.requests)) == (None, "down", 1)


def test_rollouts_at_the_same_time_each_get_their_own_prompts():
    own = OwnCodeExecutor(PIPELINE, make_metric("label", ROWS), ScriptedClient(lambda request: request.system), judged)
    prompts = [f"Judge it in way {number}." for number in range(12)]
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda prompt: own.rollout(TRIED | {"judge": prompt}, ROWS[0]).output, prompts)) == prompts


def test_the_address_is_dead_once_its_rollout_has_ended():
    urls, model = [], ScriptedClient(lambda _: "positive")
    own = OwnCodeExecutor(
        PIPELINE, make_metric("label", ROWS), model, lambda *given: urls.append(given[2].base_url) or judged(*given)
    )
    own.rollout(TRIED, ROWS[0])
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"{urls[0]}/chat/completions", b"")
    assert len(model.requests) == 1


def test_ask_sends_a_conversation_as_turns_and_calls_the_functions_that_it_is_given():
    def lookup(title: str):
        return {"title": title, "year": 2009}

    for said in (lambda inputs, client: client.messages, lambda inputs, client: inputs["input"]):
        rollout, model = play(
            lambda _, inputs, client, said=said: client.ask("reader", said(inputs, client), tools=[lookup]),
            calls_a_tool,
            CHAT,
        )
        assert (model.requests[0].earlier[0].text, model.requests[0].user) == ("Hi", "And now?")
        assert model.requests[0].tools[0].description == "Finds by title."
        assert rollout.turns[0].tool_uses[0].result == '{"title":"Up","year":2009}'
