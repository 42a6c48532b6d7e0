import pytest
from hypothesis import given
from hypothesis import strategies as st

from mapro_core.errors import MaproError
from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.cache_key import cache_key
from mapro_core.models.calls import Reply, Request, UnansweredError
from mapro_core.models.gate import OUTAGE, Gate
from mapro_core.models.ledger import MemoryCache, total
from mapro_core.models.prices import Price
from mapro_core.models.providers import connect
from mapro_core.models.roster import Roster
from mapro_core.models.thinking import LARGE_ROOM, USUAL_ROOM, split_thinking
from tests.model_server import MODEL, ModelServer
from tests.played_providers import THINKERS, claude, gemini, gpt_oss, within_limit

every_thinker = pytest.mark.parametrize(("api", "play"), THINKERS, ids=[play.__name__ for _, play in THINKERS])


@pytest.fixture(scope="module")
def shared_server():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(shared_server):
    shared_server.calls.clear()
    return shared_server


def provider_at(server, api="openai", **options):
    return connect(f"{api}:{MODEL}", server.base_url(api), **options)


def ask(number=0, role="agent", **fields):
    return Request(role, "Label the review.", f"Review {number}", max_tokens=50, agent="labeller", **fields)


@every_thinker
@pytest.mark.parametrize("role", ["agent", "judge"])
def test_thinking_takes_nothing_from_the_answer_and_is_no_part_of_it(server, api, play, role):
    server.script = play(lambda call: "positive")
    reply = Gate(provider_at(server, api)).ask(ask(role=role))
    assert (reply.text, reply.stop, reply.output_tokens) == ("positive", "done", 303)


@every_thinker
def test_an_answer_that_thinking_left_half_of_is_asked_for_again(server, api, play):
    server.script = play(lambda call: "It is a long and very positive review.", thinking=45)
    assert Gate(provider_at(server, api)).ask(ask()).text == "It is a long and very positive review."


@every_thinker
def test_the_limit_still_holds_for_the_answer(server, api, play):
    server.script = play(lambda call: "word " * 400)
    reply = Gate(provider_at(server, api)).ask(ask())
    assert reply.stop == "cut off"
    assert 45 <= len(reply.text) / 4 <= 65


@every_thinker
def test_thinking_that_never_ends_is_unscored_and_never_stored(server, api, play):
    server.script = play(lambda call: "positive", thinking=10**5)
    gate = Gate(provider_at(server, api))
    with pytest.raises(UnansweredError, match="labeller was still thinking") as caught:
        gate.ask(ask())
    assert caught.value.cause == "thinking"
    server.script = play(lambda call: "positive")
    assert gate.ask(ask()).text == "positive"


def test_a_model_that_only_ever_thinks_halts_the_run(server):
    server.script = claude(lambda call: "positive", thinking=10**5)
    gate = Gate(provider_at(server, "anthropic"))
    for number in range(OUTAGE - 1):
        with pytest.raises(UnansweredError):
            gate.ask(ask(number))
    with pytest.raises(MaproError, match="Lower its effort"):
        gate.ask(ask(OUTAGE))


@pytest.mark.parametrize(("thinking", "room"), [(300, USUAL_ROOM), (6000, LARGE_ROOM)])
def test_the_room_is_learned_once_and_from_stored_replies_too(server, thinking, room):
    server.script = gpt_oss(lambda call: "positive", thinking)
    cache = MemoryCache()
    Gate(provider_at(server), cache=cache).ask(ask(0))
    server.calls.clear()
    resumed = Gate(provider_at(server), cache=cache)
    for number in range(3):
        resumed.ask(ask(number))
    assert [call.limit for call in server.calls] == [50 + room] * 2


def test_a_plain_model_is_held_to_the_limit_by_its_server(server):
    server.script = lambda call: within_limit(call, "word " * 400, 0)
    gate = Gate(provider_at(server))
    assert [gate.ask(ask(number)).stop for number in range(2)] == ["cut off"] * 2
    assert [call.limit for call in server.calls] == [50, 50]


def test_all_thinking_is_paid_for_and_kept_under_the_cap(server):
    server.script = gemini(lambda call: "positive", thinking=2000)
    provider = provider_at(server)
    gate = Gate(Roster(provider, prices={provider.identity: Price(0, 10)}), Caps(cost=0.1))
    with pytest.raises(BudgetError):
        for number in range(100):
            gate.ask(ask(number))
    written = sum(min(call.limit, 2003) for call in server.calls)
    assert gate.cost == pytest.approx(written * 10 / 1e6) == total(gate.spend().values()).cost
    assert 0.05 < gate.cost <= 0.1


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_an_agents_effort_comes_before_its_models_and_the_default_is_low(server, api):
    server.script = lambda call: "ok"
    plain, keen = provider_at(server, api), provider_at(server, api, effort="high")
    for provider, request in [(plain, ask()), (keen, ask()), (keen, ask(effort="none")), (plain, ask(role="mutator"))]:
        provider.send(request)
    assert [call.effort for call in server.calls] == ["low", "high", "none", "medium"]
    assert cache_key(plain, ask()) != cache_key(keen, ask())


@pytest.mark.parametrize("stored", [Reply("", "cut off"), Reply("<think>So it is negative", "cut off")])
def test_a_stored_reply_that_was_all_thinking_is_replaced(server, stored):
    server.script = lambda call: "positive"
    provider, cache = provider_at(server), MemoryCache()
    cache.put(cache_key(provider, ask(0)), stored)
    cache.put(cache_key(provider, ask(1)), Reply("<think>Bad?</think>good"))
    gate = Gate(provider, cache=cache)
    assert [gate.ask(ask(number)).text for number in (0, 1, 0)] == ["positive", "good", "positive"]
    assert len(server.calls) == 1


@pytest.mark.parametrize(
    ("text", "asked", "answer"),
    [
        ("<think>a</think>\n\nb", "Never write <think>.", "b"),
        ("\n<THINK>a</THINK><think>c</think> b", "", "b"),
        ("[THINK]a[/THINK]b", "", "b"),
        ("<thought>a</thought>b", "", "b"),
        ("a\n</think>\nb", "", "b"),
        ("<think>It is positive", "", ""),
        ("<thinking>a</thinking>b", "Reason in <thinking> tags.", "<thinking>a</thinking>b"),
        ('{"tag": "</think>"}', "", '{"tag": "</think>"}'),
        ("Write <think>a</think> first.", "", "Write <think>a</think> first."),
        ("It ends with </think>.", "What is </think>?", "It ends with </think>."),
    ],
)
def test_only_a_block_that_opens_the_text_is_thinking(text, asked, answer):
    assert split_thinking(text, asked)[1] == answer


@given(st.text(st.characters(exclude_characters="<[")), st.text(st.characters(exclude_characters="<[")))
def test_any_thinking_leaves_any_answer_whole(thinking, answer):
    assert split_thinking(f"<think>{thinking}</think>{answer}") == (thinking.strip(), answer.lstrip())
    assert split_thinking(answer) == ("", answer)
