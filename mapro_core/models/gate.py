"""The one way to a model: it answers from the cache, or has the request sent once, and decides when to give up."""

import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

from mapro_core.errors import InputError, MaproError
from mapro_core.models.budget import Caps, SpendingLimit
from mapro_core.models.cache_key import cache_key
from mapro_core.models.calls import Provider, Remote, Reply, Request, Role, TransientError, UnansweredError, model_name
from mapro_core.models.concurrency import DEFAULT_CONCURRENCY, MOST_CONCURRENCY, ConcurrencyLimit
from mapro_core.models.cost import Cost, charge
from mapro_core.models.ledger import Cache, Ledger, MemoryCache, MemoryLedger, Spend, total
from mapro_core.models.retries import Retries
from mapro_core.models.roster import Roster
from mapro_core.models.sender import Call, Sender
from mapro_core.models.stop_signal import CancelledError, StopSignal
from mapro_core.models.thinking import LARGE_ROOM, Rooms, next_room, room_needed, set_apart

OUTAGE = 8  # Requests given up on in a row, after which the fault is the server's and not theirs.


class Gate:
    """A `Client` for one run. After a cancel or a fatal cause it stays shut: to resume, make a new one.

    Besides UnansweredError, `ask` raises BudgetError, CancelledError, and MaproError for a fatal cause.
    """

    def __init__(
        self,
        models: Roster | Provider,
        caps: Caps | None = None,
        *,
        cache: Cache | None = None,
        ledger: Ledger | None = None,
        concurrency: int = DEFAULT_CONCURRENCY,
        retries: Retries | None = None,
    ) -> None:
        if not 0 < concurrency <= MOST_CONCURRENCY:
            raise InputError(f"The concurrency is {concurrency}. Give a number from 1 to {MOST_CONCURRENCY}.")
        self.roster = models if isinstance(models, Roster) else Roster(models)
        self._cache = cache or MemoryCache()
        self._ledger = ledger or MemoryLedger()
        self._retries = retries or Retries()
        self.concurrency = concurrency
        self._stop = StopSignal()
        self._spending = SpendingLimit(caps or self.roster.caps(), total(self.spend().values()), self._stop)
        self._rooms = Rooms()
        limit = ConcurrencyLimit(concurrency, self._stop)
        self._sender = Sender(self._cache, self._ledger, self._spending, limit, self._retries, self._stop, self._rooms)
        self._first_call = threading.Lock()
        self._lock = threading.Lock()
        self._under_way: dict[str, Future[Reply]] = {}  # by key
        # By the provider's identity:
        self._has_answered: set[str] = set()
        self._failures_in_a_row: Counter[str] = Counter()
        self._replies_fetched: Counter[str] = Counter()

    @property
    def sent(self) -> int:
        """The run's attempts, but for those that a busy or failing server turned away. The cap binds this."""
        return self._spending.calls

    @property
    def used(self) -> int:
        """The distinct requests that the run has asked for. Retries, restarts and a warm cache do not change it."""
        return self._ledger.used()

    @property
    def cost(self) -> float:
        """The dollars spent on models whose price is known."""
        return self._spending.cost

    @property
    def caps(self) -> Caps:
        return self._spending.caps

    @caps.setter
    def caps(self, caps: Caps) -> None:
        self._spending.caps = caps

    def spend(self) -> dict[Role, Spend]:
        return self._ledger.by_role()

    def cancel(self, cause: BaseException | None = None) -> None:
        """Make every `ask` raise the cause, or CancelledError. Replies on their way are still stored."""
        self._stop.set(cause if isinstance(cause, Exception) else CancelledError())

    def check(self) -> None:
        """Raise what `ask` would once the gate is shut, for work that waits on something other than a model."""
        self._stop.check()

    def let_attempts_end(self, seconds: float) -> None:
        """Wait at most so long for those in flight. Until it ends, an attempt is in the ledger at its highest cost."""
        self._sender.concurrency.wait_until_idle(seconds)

    def forget(self, request: Request) -> None:
        """Drop the request's stored reply, so that it is asked afresh."""
        self._cache.drop(self._call(request).key)

    def trouble(self) -> str | None:
        """What is holding requests up just now, such as a rate limit or a silent server."""
        return self._sender.trouble.sentence()

    def ask(self, request: Request) -> Reply:
        self._stop.check()
        call = self._call(request)
        try:
            reply = self._answer_once(call)
        except UnansweredError as error:
            cost = self.roster.cost(call.provider, error.billed) if error.billed else Cost(calls=1)
            charge(call.key, request.role, cost, call.most)
            raise
        as_sent = call.with_room(room_needed(call.provider, request, reply))
        cost = Cost(1, reply.all_input_tokens + reply.output_tokens, as_sent.cost(reply))
        charge(call.key, request.role, cost, as_sent.most, reply.seconds)
        return reply

    def try_out(self, request: Request) -> None:
        """Send a request only to see that it is accepted. It is paid for once, and is no part of the search's plan."""
        call = self._call(request)
        try:
            if not self._cache.get(call.key):
                self._send_patiently(call)
        except TransientError:
            return  # The run's own requests will meet the same failure, and report it.
        except UnansweredError as error:
            if error.cause == "rejected":
                raise
            if error.cause == "thinking":
                self._cache.put(call.key, Reply(""))

    def _call(self, request: Request) -> Call:
        provider = self.roster.provider(request)
        return Call(provider, request, cache_key(provider, request), self.roster.price(provider))

    def _answer_once(self, call: Call) -> Reply:
        """Threads that ask the same at the same time share one answer."""
        mine: Future[Reply] = Future()
        with self._lock:
            first = self._under_way.setdefault(call.key, mine)
        if first is not mine:
            return self._stop.result(first)
        try:
            reply = self._stored_or_fetched(call)
            mine.set_result(reply)
        except BaseException as error:
            if isinstance(error, MaproError):
                self._stop.set(error)
            mine.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._under_way[call.key]
        return reply

    def _stored_or_fetched(self, call: Call) -> Reply:
        self._ledger.use(call.key)
        stored = self._cache.get(call.key)
        if stored is None:
            return self._fetch(call)
        # Formats 1 and 2 stored thinking as text, and kept replies that were nothing else. Those are asked again.
        reply = set_apart(stored, call.request)
        if reply.stop == "cut off" and not (reply.text.strip() or reply.tool_calls):
            return self._stored_or_fetched(replace(call, key=f"{call.key}+"))
        self._learn_from(call, reply)
        return reply

    def _fetch(self, call: Call) -> Reply:
        model = call.provider.identity
        try:
            with self._first_alone(call):
                reply = self._send_with_room_to_think(call)
                self._learn_from(call, reply)
        except TransientError as error:
            if error.fate in ("unsent", "busy") or self._retries.is_too_long(error.wait):
                raise MaproError(str(error)) from None
            self._count_failure(model, error)
            raise UnansweredError(str(error)) from None
        except UnansweredError as error:
            # A model that answers some requests may well refuse many others, such as those too long for it.
            if model not in self._has_answered or error.cause in ("provider", "thinking"):
                self._count_failure(model, error)
            raise
        self._failures_in_a_row[model] = 0
        self._replies_fetched[model] += 1
        return reply

    def _learn_from(self, call: Call, reply: Reply) -> None:
        self._rooms.learn(call.provider, call.request, reply)
        self._has_answered.add(call.provider.identity)

    def _count_failure(self, model: str, error: Exception) -> None:
        with self._lock:
            self._failures_in_a_row[model] += 1
            if self._failures_in_a_row[model] >= OUTAGE:
                raise MaproError(f"{OUTAGE} requests in a row have failed. The last: {error}") from None

    @contextmanager
    def _first_alone(self, call: Call) -> Iterator[None]:
        """Some models think, at a price, outside any limit. Under a tight cap, one reply must show that first."""
        model = call.provider.identity
        if model not in self._has_answered and self._could_think_past_the_cap(call):
            with self._first_call:  # Its holder lets go when the gate is shut.
                if model not in self._has_answered:
                    yield
                    return
        yield

    def _could_think_past_the_cap(self, call: Call) -> bool:
        if self.caps.cost is None or not isinstance(call.provider, Remote):
            return False
        return self.cost + self.concurrency * call.with_room(LARGE_ROOM).most > self.caps.cost

    def _send_with_room_to_think(self, call: Call) -> Reply:
        room = self._rooms.first(call.provider, call.request)
        while True:
            try:
                return self._send_patiently(call.with_room(room))
            except UnansweredError as error:
                if error.cause != "thinking":
                    raise
                if (more := next_room(room)) is None:
                    who = f"Agent {call.request.agent}" if call.request.agent else f"The {call.request.role}"
                    raise UnansweredError(
                        f"{who} was still thinking after {room:,} tokens on {model_name(call.provider)}. "
                        "Lower its effort, or use another model.",
                        "thinking",
                        error.billed,
                    ) from None
                room = more

    def _send_patiently(self, call: Call) -> Reply:
        """A busy server gets further series of attempts, for as long as it answers other requests in the meantime."""
        model = call.provider.identity
        while True:
            fetched_before = self._replies_fetched[model]
            try:
                return self._sender.send(call)
            except TransientError as error:
                answers_others = self._replies_fetched[model] > fetched_before
                if error.fate != "busy" or self._retries.is_too_long(error.wait) or not answers_others:
                    raise
