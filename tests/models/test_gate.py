import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

import pytest

from mapro_core.data.rows import Splits
from mapro_core.errors import MaproError
from mapro_core.models.budget import BudgetError, Caps
from mapro_core.models.cache_key import cache_key
from mapro_core.models.calls import Message, Reply, Request, TransientError, UnansweredError
from mapro_core.models.concurrency import ConcurrencyLimit
from mapro_core.models.cost import Bill, billing
from mapro_core.models.gate import OUTAGE, Gate
from mapro_core.models.ledger import MemoryCache, MemoryLedger, Spend, total
from mapro_core.models.prices import Price
from mapro_core.models.retries import Retries
from mapro_core.models.roster import Roster
from mapro_core.models.stop_signal import CancelledError, StopSignal
from mapro_core.store.calls import StoredCache, StoredLedger
from mapro_core.store.database import Database
from mapro_core.store.runs import RunStore

QUICK = Retries(first=0)


class Model:
    def __init__(self, script=lambda request, number: None, identity="model", price=None):
        self.script, self.identity, self.price = script, identity, price
        self.seen = []
        self._lock = threading.Lock()

    def send(self, request):
        with self._lock:
            self.seen.append(request)
            number = len(self.seen)
        outcome = self.script(request, number)
        if isinstance(outcome, Exception):
            raise outcome
        return Reply(f"{self.identity}: {request.user}", input_tokens=10, output_tokens=5)


@pytest.fixture(params=["memory", "stored"])
def kept(request, tmp_path):
    if request.param == "memory":
        return {"cache": MemoryCache(), "ledger": MemoryLedger()}
    database = Database(tmp_path / "mapro.db")
    run = RunStore(database).create("run", "{}", Splits((), (), ()), Caps())
    return {"cache": StoredCache(database), "ledger": StoredLedger(database, run)}


def ask(number=0, **fields):
    return replace(Request("agent", "system", str(number), max_tokens=100), **fields)


def ask_all(gate, requests):
    with ThreadPoolExecutor(32) as pool:
        futures = [pool.submit(gate.ask, request) for request in requests]
    return [future.exception() or future.result() for future in futures]


def test_any_difference_in_request_or_model_misses_the_cache(kept):
    changes = {
        "system": "s",
        "user": "u",
        "max_tokens": 9,
        "temperature": 0,
        "schema": {"a": 1},
        "agent": "b",
        "draw": 1,
        "earlier": (Message("user", "Hi"), Message("assistant", "Hello")),
    }
    requests = [ask(), *(ask(**{name: value}) for name, value in changes.items())]
    for model in (Model(), Model(identity="other")):
        gate = Gate(model, **kept)
        assert all(gate.ask(request).text.startswith(model.identity) for request in requests * 2)
        assert model.seen == requests


def test_the_keys_of_format_1_are_unchanged_and_survive_a_new_field():
    @dataclass(frozen=True)
    class Later(Request):
        stops: tuple[str, ...] = ()

    stored = {
        "005c85cc55c2077aade58d8869f305ba": ("agent", "Be brief.", "Héllo"),
        "1b7fc274ad38f6cd42edc3997fc694f6": ("judge", "s", "u", 100, 0.5, {"type": "object"}, "reader", 3),
    }
    for key, fields in stored.items():
        assert cache_key(Model(), Request(*fields)) == cache_key(Model(), Later(*fields)) == key
        assert cache_key(Model(), Later(*fields, stops=("END",))) != key


def test_a_bill_holds_each_request_once_at_its_price_whether_it_was_sent_or_cached(kept):
    gate, bills = Gate(Model(price=Price(3, 15)), **kept), []
    for _ in ("cold", "warm"):
        with billing(Bill()) as bill:
            for number in (0, 1, 1):
                gate.ask(ask(number))
        bills.append(bill.total)
    assert bills[0] == bills[1] and (bills[0].calls, bills[0].tokens) == (2, 30)
    assert bills[0].dollars == pytest.approx(gate.cost)


def test_roles_and_agents_have_their_own_models(kept):
    roster = Roster(Model(), {"judge": Model(identity="judge", price=Price(1, 2))}, {"b": Model(identity="b")})
    gate = Gate(roster, **kept)
    requests = [ask(agent="a"), ask(agent="b"), ask(role="judge", agent="b")]
    assert [gate.ask(request).text for request in requests] == ["model: 0", "b: 0", "judge: 0"]
    assert gate.spend() == {"agent": Spend(2, 2, 20, 10, 0, 2), "judge": Spend(1, 1, 10, 5, 20e-6, 0)}


def test_identical_concurrent_requests_are_sent_once(kept):
    model = Model(lambda *_: threading.Event().wait(0.05))
    assert len(set(ask_all(Gate(model, **kept), [ask()] * 30))) == len(model.seen) == 1


def test_a_warm_cache_and_a_restart_change_sent_but_not_used(kept):
    Gate(Model(), cache=kept["cache"]).ask(ask(0))
    ask_all(Gate(Model(), **kept), [ask(0), ask(1), ask(1)])
    resumed = Gate(Model(), **kept)
    ask_all(resumed, [ask(1), ask(2)])
    assert (resumed.sent, resumed.used) == (2, 3)


def test_the_first_reply_stored_is_the_one_everybody_gets(kept):
    assert kept["cache"].put("key", Reply("first")) == kept["cache"].put("key", Reply("second")) == Reply("first")


def test_the_cap_on_calls_binds_lost_attempts_too_and_can_be_raised(kept):
    model = Model(lambda _, number: TransientError("dropped", "lost") if number % 3 == 0 else None)
    gate = Gate(model, Caps(200), concurrency=16, retries=QUICK, **kept)
    results = ask_all(gate, map(ask, range(300)))
    assert len(model.seen) == gate.sent == total(gate.spend().values()).calls == 200
    assert {type(result) for result in results} == {Reply, BudgetError}
    assert gate.ask(ask(0)) == results[0]
    gate.caps = Caps(210)
    assert gate.ask(ask(299)).text == "model: 299"


def test_the_cap_on_cost_is_never_passed_and_reservations_do_not_end_a_run_early(kept):
    price = Price(1000, 1000)
    gate = Gate(Model(price=price), Caps(1000, 2.0), concurrency=16, **kept)
    ask_all(gate, map(ask, range(200)))
    assert 2.0 - price.most(ask(100), 100) < gate.cost <= 2.0
    assert Gate(Model(), **kept).cost == pytest.approx(gate.cost)


def test_a_call_is_in_the_ledger_at_its_bound_before_it_is_sent(kept):
    during = []
    price = Price(3, 15)
    Gate(Model(lambda *_: during.append(kept["ledger"].by_role()), price=price), **kept).ask(ask())
    assert during == [{"agent": Spend(calls=1, cost=price.most(ask(), 100))}]


@pytest.mark.parametrize(
    ("fate", "sent", "billed"), [("busy", 1, 0), ("rejected", 1, 0), ("lost", 2, 1), ("unsent", 1, 0)]
)
def test_a_failed_attempt_is_charged_by_its_fate(kept, fate, sent, billed):
    price = Price(3, 15)
    gate = Gate(Model(lambda _, n: TransientError("", fate) if n == 1 else None, price=price), retries=QUICK, **kept)
    cost = price.cost(gate.ask(ask())) + billed * price.most(ask(), 100)
    spent = gate.spend()["agent"]
    assert (gate.sent, gate.cost) == (spent.calls, spent.cost) == (sent, pytest.approx(cost))


def test_one_failing_request_is_unanswered_and_an_outage_halts():
    model = Model(lambda *_: TransientError("500"))
    gate = Gate(model, retries=QUICK)
    for number in range(OUTAGE - 1):
        with pytest.raises(UnansweredError, match="500"):
            gate.ask(ask(number))
    assert len(model.seen) == (OUTAGE - 1) * QUICK.attempts
    with pytest.raises(MaproError, match=r"in a row.*500"):
        gate.ask(ask(OUTAGE))


def test_rejections_halt_only_a_model_that_has_answered_nothing():
    def script(request, _):
        return UnansweredError("too long", "context") if request.user != "0" else None

    assert isinstance(ask_all(Gate(Model(script), concurrency=1), map(ask, range(1, 40)))[-1], MaproError)
    gate = Gate(Model(script))
    gate.ask(ask(0))
    assert {type(result) for result in ask_all(gate, map(ask, range(1, 40)))} == {UnansweredError}


def test_a_request_waits_its_turn_while_a_busy_server_answers_others():
    def script(request, number):
        if request.user == "unlucky" and number < 6:
            gate.ask(ask(number))
            return TransientError("429", "busy")
        return None

    gate = Gate(Model(script), concurrency=64, retries=replace(QUICK, attempts=2))
    assert gate.ask(ask("unlucky")).text == "model: unlucky"


@pytest.mark.parametrize(
    "cause",
    [
        MaproError("why"),
        TransientError("why", "unsent"),
        TransientError("why", "busy"),
        TransientError("why", wait=9e3),
    ],
)
def test_a_fatal_cause_shuts_the_gate(cause):
    model = Model(lambda *_: cause)
    gate = Gate(model, retries=QUICK)
    for number in range(3):
        with pytest.raises(MaproError, match="why"):
            gate.ask(ask(number))
    assert {request.user for request in model.seen} == {"0"}


def test_a_cancel_frees_calls_in_flight_in_a_retry_wait_and_in_the_queue(kept):
    out, release = threading.Semaphore(0), threading.Event()

    def script(request, _):
        out.release()
        return TransientError("429", wait=200) if request.user == "wait" else release.wait()

    model = Model(script)
    gate = Gate(model, concurrency=2, **kept)
    with ThreadPoolExecutor(8) as pool:
        futures = []
        for name in ("wait", "flight"):
            futures.append(pool.submit(gate.ask, ask(name)))
            out.acquire()
        futures += [pool.submit(gate.ask, ask(name)) for name in ("flight", "queued", "queued too")]
        gate.cancel()
        assert {type(future.exception(30)) for future in futures} == {CancelledError}
    release.set()
    assert [request.user for request in model.seen] == ["wait", "flight"]


def test_the_first_cause_of_a_cancel_is_the_one_raised():
    gate = Gate(Model())
    gate.cancel(BudgetError("spent"))
    gate.cancel()
    with pytest.raises(BudgetError, match="spent"):
        gate.ask(ask())


def test_a_reply_that_arrives_after_its_run_was_deleted_is_not_kept(tmp_path):
    database = Database(tmp_path / "mapro.db")
    runs = RunStore(database)
    run = runs.create("run", "{}", Splits((), (), ()), Caps())
    Gate(Model(lambda *_: runs.delete(run)), cache=StoredCache(database), ledger=StoredLedger(database, run)).ask(ask())
    assert database.query("SELECT * FROM replies") == []


def test_concurrency_halves_once_per_overload_and_climbs_back():
    calls = ConcurrencyLimit(16, StopSignal())
    for acquired_at in [calls.acquire() for _ in range(16)]:
        calls.release(acquired_at, overloaded=True)
    assert calls.limit == 8
    for _ in range(120):
        calls.release(calls.acquire())
    assert calls.limit == 16
