from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import openai
import pytest

from benchmarks.arena.calls import ADVISER, Answer, Call, Message
from benchmarks.arena.journal import Journal
from benchmarks.arena.meter import Bill, Meter, RunCache
from benchmarks.arena.server import serve
from benchmarks.arena.slots import Slots
from benchmarks.arena.upstream import Upstream

AGENT = Call("small", (Message("user", "Hello"),), 8)
ADVICE = replace(AGENT, model=ADVISER)


@pytest.fixture
def backend(sent):
    def answer(call):
        sent.append(call)
        return Answer(f"reply {len(sent)}", 1000, 100)

    return answer


def test_agents_and_the_adviser_have_their_own_prices(backend):
    bill = Bill(Meter(backend), "run")
    bill.ask(AGENT)
    bill.ask(ADVICE)
    assert (bill.spend.agent_dollars, bill.spend.adviser_dollars) == pytest.approx((0.0015, 0.0045))


def test_runs_share_an_agents_reply_at_any_temperature_and_both_pay(backend, sent):
    meter = Meter(backend)
    first, second = Bill(meter, "first"), Bill(meter, "second")
    assert first.ask(AGENT) == second.ask(replace(AGENT, temperature=1))
    assert len(sent) == 1
    assert first.spend == second.spend


def test_runs_do_not_share_advice(backend):
    meter = Meter(backend)
    assert Bill(meter, "first").ask(ADVICE) != Bill(meter, "second").ask(ADVICE)


@pytest.mark.parametrize(("replies_vary", "different"), [(False, 1), (True, 2)])
def test_a_repeated_call_is_charged_again(backend, replies_vary, different):
    bill = Bill(Meter(backend, replies_vary=replies_vary), "run")
    assert len({bill.ask(AGENT), bill.ask(AGENT)}) == different
    assert bill.spend.agent_calls == 2


def test_behind_its_cache_a_run_pays_once(backend):
    bill = Bill(Meter(backend), "run")
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(RunCache(Slots(bill, latency=0.01)).ask, [AGENT] * 8))
    assert bill.spend.agent_calls == 1


def test_a_run_resumes_from_the_journal_with_the_same_bill(backend, sent, tmp_path):
    bills = [Bill(Meter(backend, journal=Journal(tmp_path / "journal.jsonl")), "run") for _ in range(2)]
    first, second = ([bill.ask(call) for call in (AGENT, ADVICE, ADVICE)] for bill in bills)
    assert first == second
    assert len(sent) == 3
    assert bills[0].spend == bills[1].spend


def test_no_more_slots_are_busy_than_there_are(backend):
    slots = Slots(Bill(Meter(backend), "run"), latency=0.05, count=3)
    with ThreadPoolExecutor(9) as threads:
        list(threads.map(slots.ask, [AGENT] * 9))
    assert slots.most_busy == 3


def test_a_call_through_the_sdk_is_the_same_call(backend, sent):
    bill = Bill(Meter(backend), "run")
    answer = bill.ask(AGENT)
    with serve(bill, ["small"]) as url:
        reply = openai.OpenAI(base_url=url, api_key="no-key").chat.completions.create(
            model="small", messages=[{"role": "user", "content": "Hello"}], max_completion_tokens=8
        )
        assert Upstream(url)(AGENT) == answer
    assert reply.choices[0].message.content == answer.text
    assert (len(sent), bill.spend.agent_calls) == (1, 3)
