from dataclasses import replace

import pytest

from mapro_core.errors import InputError, MaproError
from mapro_core.models.calls import Message, Reply, Request, ToolCall, ToolSpec, TransientError, UnansweredError
from mapro_core.models.failures import retry_after
from mapro_core.models.gate import Gate
from mapro_core.models.providers import connect
from tests.model_server import DROP, HANG, MODEL, Answer, ModelServer, Status

KEY = "sk-marked-0123456789"
ASK = Request("agent", "Be brief.", 'Héllo {"a": 1}', max_tokens=40)
SCHEMA = {"type": "object", "properties": {"a": {"type": "number"}}, "required": ["a"], "additionalProperties": False}


@pytest.fixture(params=["anthropic", "openai", "ollama"])
def api(request):
    return request.param


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def provider(api, server):
    return connect(f"{api}:{MODEL}", server.base_url(api), api_key=KEY)


def test_a_request_arrives_as_written_and_its_usage_is_read(server, provider):
    server.script = lambda call: Answer("Hi there", input_tokens=7, cache_read=100)
    assert provider.send(ASK) == Reply("Hi there", "done", 7, 3, 100)
    [call] = server.calls
    assert (call.system, call.user, call.model, call.key) == (ASK.system, ASK.user, MODEL, KEY)
    assert (call.body["max_tokens"], call.body["temperature"]) == (40, 0.2)


def test_earlier_turns_arrive_in_order_before_the_last(server, provider):
    earlier = (Message("user", "Name a colour."), Message("assistant", "Seven."))
    provider.send(Request("mutator", "Be brief.", "That is no colour.", earlier=earlier))
    [call] = server.calls
    assert (call.system, call.messages) == ("Be brief.", (*earlier, Message("user", "That is no colour.")))


@pytest.mark.parametrize("stop", ["cut off", "refused"])
def test_a_refusal_or_cut_off_is_a_reply(server, provider, stop):
    server.script = lambda call: Answer("Well", stop)
    reply = provider.send(ASK)
    assert (reply.text, reply.stop) == ("Well", stop)


@pytest.mark.parametrize("role", ["agent", "judge"])
def test_a_schema_and_a_chosen_temperature_are_sent(server, provider, role):
    provider.send(Request(role, "", "u", temperature=0, schema=SCHEMA))
    assert (server.calls[0].schema, server.calls[0].body["temperature"]) == (SCHEMA, 0)


def test_only_a_long_system_prompt_is_marked_for_caching(server):
    server.script = lambda call: Answer("ok", cache_write=1500)
    provider = connect(f"anthropic:{MODEL}", server.url)
    provider.send(ASK)
    assert provider.send(Request("agent", "rule " * 1200, "u")).cache_write_tokens == 1500
    assert server.calls[0].body["system"] == ASK.system
    assert server.calls[1].body["system"][0]["cache_control"] == {"type": "ephemeral"}


@pytest.mark.parametrize(
    ("model", "temperature", "effort", "limit"), [("gpt-5", None, "low", 4136), ("gpt-4o", 0.2, None, 40)]
)
def test_hosted_openai_gets_its_own_parameters(server, model, temperature, effort, limit, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    provider = connect(f"openai:{model}", api_key=KEY)
    provider._client.base_url = server.base_url()
    Gate(provider).ask(ASK)
    Gate(provider).ask(Request("judge", "s", "u", max_tokens=40))
    assert [call.body["max_completion_tokens"] for call in server.calls] == [40, limit]
    assert "max_tokens" not in server.calls[0].body
    assert server.calls[0].body.get("temperature") == temperature
    assert server.calls[0].effort == effort


@pytest.mark.parametrize("name", ["temperature", "response_format", "max_tokens", "reasoning_effort"])
def test_a_parameter_of_ours_that_the_server_rejects_is_left_out_from_then_on(server, name):
    server.script = lambda call: Status(400, f"Unsupported parameter: '{name}'") if name in call.body else "ok"
    provider, request = connect(f"openai:{MODEL}", server.base_url()), Request("judge", "s", "u", schema=SCHEMA)
    assert provider.send(request).text == provider.send(request).text == "ok"
    assert [name in call.body for call in server.calls] == [True, False, False]
    assert {"max_tokens", "max_completion_tokens"} & set(server.calls[-1].body)


def test_the_users_own_temperature_is_never_dropped(server, provider):
    server.script = lambda call: Status(400, "Unsupported parameter: 'temperature'")
    with pytest.raises(InputError, match="does not take the temperature of agent reader"):
        provider.send(Request("agent", "s", "u", temperature=1, agent="reader"))


def test_each_failure_is_sorted_and_none_repeats_the_key(server, provider):
    for answer, kind, words in [
        (Status(401, KEY), MaproError, "refused the key that was typed in"),
        (Status(403, KEY), MaproError, "refused"),
        (Status(402), MaproError, "out of credit"),
        (Status(400, "Your credit balance is too low"), MaproError, "out of credit"),
        (Status(429, "insufficient_quota"), MaproError, "out of credit"),
        (Status(404), InputError, "model's name"),
        (Status(307, headers={"location": f"{server.url}/elsewhere"}), InputError, "base URL"),
        (Status(400, f"The prompt is too long for {KEY}."), UnansweredError, "too long"),
        (Status(400, "anthropic-workspace-id is required"), InputError, "--header"),
        (Status(429, headers={"retry-after": "7"}), TransientError, "7 seconds"),
        (Status(500, KEY), TransientError, "500"),
        (Status(529), TransientError, "529"),
        (Status(502, body=b"<html>Bad gateway"), TransientError, "Bad gateway"),
        (Status(200, body=b"<html>Sign in"), TransientError, "not a model's reply"),
        (Status(200, body=b'{"choices": [], "content": null}'), TransientError, "not a model's reply"),
        (DROP, TransientError, "dropped"),
    ]:
        server.script, before = lambda call, answer=answer: answer, len(server.calls)
        with pytest.raises(kind, match=words) as caught:
            provider.send(ASK)
        assert caught.type is kind
        assert KEY not in str(caught.value)
        assert len(server.calls) == before + 1


def test_a_hang_times_out_and_may_have_been_billed(api, server, monkeypatch):
    monkeypatch.setenv("MAPRO_TIMEOUT", "0.05")
    server.script = lambda call: HANG
    with pytest.raises(TransientError, match="timed out") as caught:
        connect(f"{api}:{MODEL}", server.base_url(api)).send(ASK)
    assert caught.value.fate == "lost"


def test_half_a_surrogate_pair_in_a_reply_is_replaced(server, provider):
    server.script = lambda call: "a\ud83db"
    assert provider.send(ASK).text == "a?b"


def test_the_check_finds_a_wrong_key_a_wrong_model_and_a_dead_server_for_free(api):
    with ModelServer(key=KEY, models=[MODEL]) as server:
        url = server.base_url(api)
        connect(f"{api}:{MODEL}", url, KEY).check()
        with pytest.raises(MaproError, match="--api-key-env"):
            connect(f"{api}:{MODEL}", url).check()
        with pytest.raises(InputError, match=f"nearest are {MODEL}"):
            connect(f"{api}:test-mode", url, KEY).check()
    assert server.calls == []
    with pytest.raises(MaproError, match="Nothing answers at"):
        connect(f"{api}:{MODEL}", url, KEY).check()


def test_the_check_passes_a_server_that_cannot_describe_its_models(server, provider):
    server.refusal = lambda headers, model: Status(404, "page not found")
    provider.check()
    assert server.headers


def test_nothing_from_the_environment_reaches_another_endpoint_unless_named(api, server, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"ANTHROPIC_{name}", KEY)
        monkeypatch.setenv(f"OPENAI_{name}", KEY)
    for sdk in ("ANTHROPIC", "OPENAI"):
        monkeypatch.setenv(f"{sdk}_CUSTOM_HEADERS", f"X-Secret: {KEY}\nAuthorization: Bearer {KEY}")
    provider = connect(f"{api}:{MODEL}", server.base_url(api))
    provider.check()
    provider.send(ASK)
    assert len(server.headers) == 2
    assert KEY not in str(server.headers)
    monkeypatch.setenv("MY_KEY", " mine\n")
    connect(f"{api}:{MODEL}", server.base_url(api), api_key_env="MY_KEY").send(ASK)
    assert server.calls[-1].key == "mine"


def test_retry_after_is_a_number_or_a_date():
    assert retry_after({"retry-after": "1.5"}) == 1.5
    assert retry_after({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}) == 0
    assert retry_after({"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"}) > 1e6
    assert retry_after({"retry-after": "soon"}) is retry_after({}) is None


@pytest.mark.parametrize(("status", "fate"), [(429, "busy"), (503, "busy"), (529, "busy"), (500, "rejected")])
def test_only_a_status_that_says_nothing_about_the_request_counts_as_busy(server, provider, status, fate):
    server.script = lambda call: Status(status)
    with pytest.raises(TransientError) as caught:
        provider.send(ASK)
    assert caught.value.fate == fate


def test_a_request_that_exceeds_the_rate_limit_by_itself_is_not_waited_for(server, provider):
    server.script = lambda call: Status(429, "Request too large for test-model on tokens per min")
    with pytest.raises(UnansweredError, match="too large"):
        provider.send(ASK)


def test_tools_are_offered_and_their_calls_and_results_go_back_with_the_thinking(api, server, provider):
    calls = (ToolCall("a", "lookup", '{"number": "7"}'), ToolCall("b", "lookup", '{"number": "8"}'))
    server.script = lambda call: Answer("Looking.", tool_calls=calls, thinking=5)
    request = Request("agent", "s", "u", tools=(ToolSpec("lookup", "Finds an invoice.", SCHEMA),))
    reply = provider.send(request)
    assert (reply.text, reply.tool_calls, reply.stop) == ("Looking.", calls, "done")
    results = (Message("tool", "paid", call_id="a"), Message("tool", "due", call_id="b"))
    provider.send(replace(request, later=(reply.as_message(), *results)))
    last = server.calls[-1]
    assert last.tools == {"lookup": "Finds an invoice."}
    assert last.messages == (Message("user", "u"), Message("assistant", "Looking.", calls), *results)
    if api == "anthropic":
        assert last.body["messages"][1]["content"][0]["signature"] == "signed"
        assert len(last.body["messages"]) == 3


def test_a_header_comes_from_its_variable_and_is_never_repeated(api, server, monkeypatch):
    def connected():
        return connect(f"{api}:{MODEL}", server.base_url(api), headers={"anthropic-workspace-id": "SPACE"})

    with pytest.raises(InputError, match="variable that is set"):
        connected()
    monkeypatch.setenv("SPACE", "wrkspc_0123456789")
    needed = Status(400, "The anthropic-workspace-id header is required.")
    server.refusal = lambda headers, model: None if "anthropic-workspace-id" in headers else needed
    with pytest.raises(InputError, match="--header"):
        connect(f"{api}:{MODEL}", server.base_url(api)).check()
    connected().check()
    server.script = lambda call: Status(500, call.headers["anthropic-workspace-id"])
    with pytest.raises(TransientError, match=r"500: \[key\]"):
        connected().send(ASK)


def test_the_check_finds_a_base_url_that_lacks_v1(server):
    with pytest.raises(InputError, match=f"there is at {server.url}/v1"):
        connect(f"openai:{MODEL}", server.url).check()
    assert server.calls == []
