"""What real providers do that could falsify a score or a bill, each played by the loopback server."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from mapro_core.errors import InputError, MaproError
from mapro_core.models import delays
from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.calls import Message, Request, UnansweredError
from mapro_core.models.gate import Gate
from mapro_core.models.ledger import total
from mapro_core.models.preflight import check_settings
from mapro_core.models.prices import Price
from mapro_core.models.providers import connect
from mapro_core.models.retries import Retries
from mapro_core.models.roster import Roster
from mapro_core.models.stop_signal import CancelledError
from tests.model_server import HANG, MODEL, Answer, ModelServer, Status, completion
from tests.played_providers import claude, ollama, vllm, within_limit

ASK = Request("agent", "Label the review.", "Fine.", max_tokens=50, agent="labeller")
LOOSE_SCHEMA = {"type": "object", "properties": {"stars": {"type": "integer", "minimum": 1}}}


@pytest.fixture
def server():
    with ModelServer() as server:
        yield server


def gate_at(server, api="openai"):
    provider = connect(f"{api}:{MODEL}", server.base_url(api))
    return Gate(Roster(provider, prices={provider.identity: Price(10, 10)}), retries=Retries(first=0))


def cause_of(gate, request):
    with pytest.raises(UnansweredError) as caught:
        gate.ask(request)
    return caught.value.cause


def with_error_in_choice(call):
    reply = completion(call, Answer("posi"))
    reply["choices"][0] |= {"finish_reason": "error", "error": {"code": 502, "message": "Upstream went away"}}
    return reply


def with_broken_schema(call):
    return completion(call, Answer("posi")) | {"stop_reason": "schema_enforcement_failed"}


@pytest.mark.parametrize(("api", "script"), [("openai", with_error_in_choice), ("anthropic", with_broken_schema)])
def test_a_failure_inside_a_200_is_billed_as_used_and_neither_scored_nor_stored(server, api, script):
    server.script, gate = script, gate_at(server, api)
    assert cause_of(gate, ASK) == "provider"
    assert len(server.calls) == 3
    assert gate.cost == pytest.approx(3 * (6 + 2) * 10 / 1e6)
    server.script = lambda call: "positive"
    assert gate.ask(ASK).text == "positive"


def test_a_rate_limit_inside_a_200_is_waited_out_for_free(server):
    server.script = lambda call: {"error": {"code": 429, "message": "Slow down"}} if call.number < 6 else "positive"
    gate = gate_at(server)
    assert (gate.ask(ASK).text, gate.sent) == ("positive", 1)


def test_openais_cache_writes_are_priced_as_such(server):
    server.script = lambda call: Answer("ok", input_tokens=10, cache_write=1000)
    gate = gate_at(server)
    gate.ask(ASK)
    assert gate.cost == pytest.approx((10 + 1 + 1000 * 1.25) * 10 / 1e6)


def test_one_blocked_input_is_unscored_and_the_run_goes_on(server):
    answers = {"flagged": Status(403, "Your input was flagged"), "firewall": Status(403, body=b"<html>Denied")}
    server.script = lambda call: answers.get(call.user, "positive")
    gate = gate_at(server)
    assert cause_of(gate, Request("agent", "s", "flagged")) == "flagged"
    assert gate.ask(ASK).text == "positive"
    assert cause_of(gate, Request("agent", "s", "firewall")) == "provider"
    with pytest.raises(MaproError, match="in a row"):
        for draw in range(20):
            cause_of(gate, Request("agent", "s", "firewall", draw=draw))


def test_claude_takes_an_agents_ordinary_schema(server):
    server.script = claude(lambda call: '{"stars": 4}')
    assert gate_at(server, "anthropic").ask(Request("agent", "s", "u", schema=LOOSE_SCHEMA)).text == '{"stars": 4}'
    assert "minimum: 1" in server.calls[-1].schema["properties"]["stars"]["description"]


def test_an_advisers_schema_that_is_too_large_is_left_out_for_that_role(server):
    too_large = Status(400, "The compiled grammar is too large, which would cause performance issues.")
    server.script = lambda call: too_large if call.schema and call.user == "judge" else "{}"
    gate = gate_at(server, "anthropic")
    assert [gate.ask(Request(role, "s", role, schema=LOOSE_SCHEMA)).text for role in ("judge", "blamer")] == ["{}"] * 2
    assert server.calls[-1].schema


def test_claudes_reason_for_a_refusal_is_kept(server):
    server.script = claude(lambda call: "ok")
    reply = gate_at(server, "anthropic").ask(Request("agent", "First write out your reasoning.", "u"))
    assert reply.stop == "refused"
    assert "write out its own reasoning" in reply.refusal


@pytest.mark.parametrize("api", ["anthropic", "openai", "ollama"])
@pytest.mark.parametrize(("context", "is_listed"), [(4096, True), (3000, True), (4096, False)])
def test_a_request_that_the_server_cut_to_fit_is_unscored(server, api, context, is_listed):
    server.script = ollama(lambda call: "positive", context)
    if is_listed:
        server.pages["/api/ps"] = {"models": [{"name": f"{MODEL}:latest", "context_length": context}]}
    gate = gate_at(server, api)
    assert gate.ask(Request("agent", "rule" * (context - 100), "u")).text == "positive"
    assert cause_of(gate, Request("agent", "rule" * (context + 100), "u")) == "context"


@pytest.mark.parametrize("earlier", [1900, 2300])
def test_a_whole_request_that_happens_to_have_a_usual_size_is_answered(server, earlier):
    server.script = lambda call: Answer("positive", input_tokens=len(call.system) // 5)
    gate = gate_at(server)
    for tokens in (earlier, 2048):
        assert gate.ask(Request("agent", "rules" * tokens, "u")).text == "positive"


def test_a_count_that_stays_at_a_usual_size_as_requests_grow_shows_a_cut(server):
    server.script = lambda call: Answer("positive", input_tokens=min(2048, len(call.system) // 4))
    gate = gate_at(server)
    gate.ask(Request("agent", "rule" * 300, " " * 400))  # Some text has fewer tokens than it seems to.
    gate.ask(Request("agent", "rule" * 2048, "u"))
    assert cause_of(gate, Request("agent", "rule" * 2200, "u")) == "context"


def test_a_conversation_that_may_have_lost_a_turn_is_unscored_and_a_hopeless_request_is_not_sent(server):
    server.script = lambda call: Answer("positive", input_tokens=3500)
    server.pages["/api/ps"] = {"models": [{"name": MODEL, "context_length": 4096}]}
    gate = gate_at(server)
    turns = (Message("user", "word" * 1000), Message("assistant", "word" * 1000)) * 2
    assert cause_of(gate, Request("agent", "s", "u", earlier=turns)) == "context"
    assert cause_of(gate, Request("agent", "a " * 5000, "u")) == "context"
    assert len(server.calls) == 1


def test_a_server_that_counts_the_limit_against_its_context_answers_what_fits(server):
    server.script = vllm(lambda call: "positive", 2048)
    gate = gate_at(server)
    assert gate.ask(Request("agent", "s", "u", max_tokens=2048)).text == "positive"
    assert cause_of(gate, Request("agent", "rule" * 3000, "u")) == "context"


def test_a_later_agents_rejected_setting_is_named_before_anything_is_spent(server):
    server.script = claude(lambda call: "ok")
    gate = gate_at(server, "anthropic")
    agents = [Request("agent", "", "", agent="reader"), Request("agent", "", "", temperature=0, agent="labeller")]
    with pytest.raises(InputError, match="temperature of agent labeller"):
        check_settings(gate, agents)
    assert total(gate.spend().values()).cost == 0


def test_settings_that_work_are_tried_once_and_briefly(server):
    server.script = claude(lambda call: "ok")
    gate = gate_at(server, "anthropic")
    agents = [Request("agent", "", "", agent=name, schema=LOOSE_SCHEMA if name != "a" else None) for name in "abc"]
    for _ in range(2):
        check_settings(gate, agents)
    assert [call.limit for call in server.calls if "temperature" not in call.body] == [16]


@pytest.mark.parametrize(
    ("answer", "words"),
    [(Status(429, headers={"retry-after": "8"}), "rate-limited, retrying in "), (HANG, "no reply for ")],
)
def test_trouble_is_told_while_it_lasts(server, answer, words, monkeypatch):
    monkeypatch.setattr(delays, "QUIET_SECONDS", 0.2 if answer is HANG else 60)
    server.script, gate = lambda call: answer, gate_at(server)
    assert gate.trouble() is None
    with ThreadPoolExecutor(1) as thread:
        asking = thread.submit(gate.ask, ASK)
        deadline = time.monotonic() + 30
        while not (told := gate.trouble()) and time.monotonic() < deadline:
            time.sleep(0.01)
        gate.cancel()
    assert isinstance(asking.exception(), CancelledError)
    assert words in told


def test_thinking_that_the_server_opened_itself_is_found_when_it_is_cut_off(server):
    whole = "Okay, maybe it is positive. " * 20 + "</think>negative"
    server.script = lambda call: within_limit(call, whole, 0)
    assert gate_at(server).ask(ASK).text == "negative"


def test_the_room_for_thinking_stays_under_the_models_ceiling_and_the_users_own_limit_must(server):
    too_high = Status(400, "max_tokens is too large. This model supports at most 4096 completion tokens.")
    server.script = lambda call: too_high if call.limit > 4096 else within_limit(call, "positive", 1200)
    assert gate_at(server).ask(Request("agent", "s", "u", max_tokens=1000)).text == "positive"
    assert server.calls[-1].body["max_tokens"] == 4096
    with pytest.raises(InputError, match="max_tokens of agent writer"):
        gate_at(server).ask(Request("agent", "s", "u", max_tokens=9000, agent="writer"))


def test_thinking_outside_any_limit_does_not_pass_a_tight_cap(server):
    server.script, server.delay = lambda call: Answer("ok", thinking=1500), 0.05
    gate = gate_at(server)
    gate.caps = Caps(cost=0.08)
    with ThreadPoolExecutor(8) as threads:
        asked = [threads.submit(gate.ask, replace(ASK, draw=draw)) for draw in range(8)]
    assert any(isinstance(each.exception(), BudgetError) for each in asked)
    assert 0.01 < gate.cost <= 0.08


def test_a_long_request_of_which_the_server_read_only_part_is_unscored(server):
    server.script = lambda call: Answer("positive", input_tokens=3500)
    assert cause_of(gate_at(server), Request("agent", "s", "word " * 9000)) == "context"


def test_one_invalid_generation_is_tried_again_and_is_no_rejected_setting(server):
    invalid = Status(
        400, body=b'{"error": {"message": "JSON does not match the schema", "code": "json_validate_failed"}}'
    )
    server.script = lambda call: invalid if call.number == 1 else "{}"
    assert gate_at(server).ask(replace(ASK, schema=LOOSE_SCHEMA)).text == "{}"


def test_a_schema_that_claude_would_leave_empty_is_refused(server):
    with pytest.raises(InputError, match="keys are free"):
        gate_at(server, "anthropic").ask(replace(ASK, schema={"type": "object", "additionalProperties": {}}))
