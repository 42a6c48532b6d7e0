"""The one way to a model: cache, budget, concurrency limit, retries and ledger."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from mapro_core.errors import InputError, MaproError
from mapro_core.models.budget import Budget, Caps
from mapro_core.models.cache_key import cache_key
from mapro_core.models.calls import Provider, Reply, Request, Role, TransientError, UnansweredError
from mapro_core.models.cost import Cost, charge
from mapro_core.models.halt import CancelledError, Halt
from mapro_core.models.ledger import Cache, Ledger, MemoryCache, MemoryLedger, Spend, total
from mapro_core.models.retries import Retries, failure_of
from mapro_core.models.roster import Roster
from mapro_core.models.slots import Slots
from mapro_core.models.thinking import LARGE_ROOM, Rooms, held_to_limit, lacked_room, set_apart, with_room
from mapro_core.models.trouble import Trouble

DEFAULT_CONCURRENCY = 8
MOST_CONCURRENCY = 256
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
        self._halt = Halt()
        self._slots = Slots(concurrency, self._halt)
        self._budget = Budget(caps or self.roster.caps(), total(self.spend().values()), self._halt)
        self._concurrency = concurrency
        self._first_call = threading.Lock()
        self._rooms = Rooms()
        self._trouble = Trouble()
        self._lock = threading.Lock()
        self._flights: dict[str, Future[Reply]] = {}
        self._answering: set[str] = set()
        self._given_up: Counter[str] = Counter()
        self._fetched: Counter[str] = Counter()

    @property
    def sent(self) -> int:
        """The run's attempts, but for those that a busy or failing server turned away. The cap binds this."""
        return self._budget.calls

    @property
    def used(self) -> int:
        """The distinct requests that the run has asked for. Retries, restarts and a warm cache do not change it."""
        return self._ledger.used()

    @property
    def cost(self) -> float:
        """The dollars spent on models whose price is known."""
        return self._budget.cost

    @property
    def caps(self) -> Caps:
        return self._budget.caps

    @caps.setter
    def caps(self, caps: Caps) -> None:
        self._budget.caps = caps

    def spend(self) -> dict[Role, Spend]:
        return self._ledger.by_role()

    def cancel(self, cause: BaseException | None = None) -> None:
        """Make every `ask` raise the cause, or CancelledError. Replies on their way are still stored."""
        self._halt.set(cause if isinstance(cause, Exception) else CancelledError())

    def check(self) -> None:
        """Raise what `ask` would once the gate is shut, for work that waits on something other than a model."""
        self._halt.check()

    def forget(self, request: Request) -> None:
        """Drop the request's stored reply, so that it is asked afresh."""
        self._cache.drop(cache_key(self.roster.provider(request), request))

    def trouble(self) -> str | None:
        """What is holding requests up just now, such as a rate limit or a silent server."""
        return self._trouble.sentence()

    def ask(self, request: Request) -> Reply:
        self._halt.check()
        provider = self.roster.provider(request)
        key = cache_key(provider, request)
        try:
            reply = self._answer(provider, request, key)
        except UnansweredError as error:
            cost = self.roster.cost(provider, error.billed) if error.billed else Cost(calls=1)
            charge(key, request.role, cost, self.roster.most(provider, request))
            raise
        most = self.roster.most(provider, with_room(request, self._rooms.learn(provider, request, reply)))
        cost = self.roster.cost(provider, reply)
        charge(key, request.role, cost if reply.all_input_tokens else Cost(1, cost.tokens, most), most, reply.seconds)
        return reply

    def try_out(self, request: Request) -> None:
        """Send a request only to see that it is accepted. It is paid for once, and is no part of the search's plan."""
        provider = self.roster.provider(request)
        key = cache_key(provider, request)
        try:
            if not self._cache.get(key):
                self._retried(provider, request, key, room=0)
        except TransientError:
            return  # The run's own requests will meet the same failure, and report it.
        except UnansweredError as error:
            if error.cause == "rejected":
                raise
            if error.cause == "thinking":
                self._cache.put(key, Reply(""))

    def _answer(self, provider: Provider, request: Request, key: str) -> Reply:
        mine: Future[Reply] = Future()
        with self._lock:
            flight = self._flights.setdefault(key, mine)
        if flight is not mine:
            return self._halt.result(flight)
        try:
            reply = self._stored_or_fetched(provider, request, key)
            self._answering.add(provider.identity)
            mine.set_result(reply)
        except BaseException as error:
            if isinstance(error, MaproError):
                self._halt.set(error)
            mine.set_exception(error)
            raise
        finally:
            with self._lock:
                del self._flights[key]
        return reply

    def _stored_or_fetched(self, provider: Provider, request: Request, key: str) -> Reply:
        self._ledger.use(key)
        stored = self._cache.get(key)
        if stored is None:
            return self._fetch(provider, request, key)
        # Formats 1 and 2 stored thinking as text, and kept replies that were nothing else.
        reply = set_apart(stored, request)
        if reply.stop == "cut off" and not (reply.text.strip() or reply.tool_calls):
            return self._stored_or_fetched(provider, request, f"{key}+")
        return reply

    def _fetch(self, provider: Provider, request: Request, key: str) -> Reply:
        try:
            with self._first_alone(provider, request):
                reply = self._with_room_to_think(provider, request, key)
                self._rooms.learn(provider, request, reply)
                self._answering.add(provider.identity)
        except TransientError as error:
            if error.fate in ("unsent", "busy") or (error.wait or 0) > self._retries.longest_asked:
                raise MaproError(str(error)) from None
            self._give_up(provider, error)
            raise UnansweredError(str(error)) from None
        except UnansweredError as error:
            # A model that answers some requests may well refuse many others, such as those too long for it.
            if provider.identity not in self._answering or error.cause in ("provider", "thinking"):
                self._give_up(provider, error)
            raise
        self._given_up[provider.identity] = 0
        self._fetched[provider.identity] += 1
        return reply

    @contextmanager
    def _first_alone(self, provider: Provider, request: Request) -> Iterator[None]:
        """Some models think, at a price, outside any limit. Under a tight cap, one reply must show that first."""
        feared = self._concurrency * self.roster.most(provider, with_room(request, LARGE_ROOM))
        if hasattr(provider, "check") and self.caps.cost and self.cost + feared > self.caps.cost:
            with self._first_call:  # Its holder lets go when the gate is halted.
                if provider.identity not in self._answering:
                    yield
                    return
        yield

    def _with_room_to_think(self, provider: Provider, request: Request, key: str) -> Reply:
        room = self._rooms.first(provider, request)
        while True:
            try:
                return self._retried(provider, request, key, room)
            except UnansweredError as error:
                if error.cause != "thinking":
                    raise
                if (more := self._rooms.after(room)) is None:
                    who = f"Agent {request.agent}" if request.agent else f"The {request.role}"
                    raise UnansweredError(
                        f"{who} was still thinking after {room:,} tokens on {_name(provider)}. "
                        "Lower its effort, or use another model.",
                        "thinking",
                        error.billed,
                    ) from None
                room = more

    def _retried(self, provider: Provider, request: Request, key: str, room: int) -> Reply:
        """A busy server gets further series of attempts, for as long as it answers other requests in the meantime."""

        def announce(state: RetryCallState) -> None:
            self._trouble.retrying(key, _name(provider), failure_of(state).brief, state.upcoming_sleep)

        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=self._retries.wait,
            stop=self._retries.stop,
            before_sleep=announce,
            sleep=self._halt.sleep,
            reraise=True,
        )
        while True:
            fetched = self._fetched[provider.identity]
            try:
                return retrying(self._attempt, provider, request, key, room)
            except TransientError as error:
                is_short_wait = (error.wait or 0) <= self._retries.longest_asked
                if not (error.fate == "busy" and is_short_wait and self._fetched[provider.identity] > fetched):
                    raise
            finally:
                self._trouble.settled(key)

    def _give_up(self, provider: Provider, error: Exception) -> None:
        with self._lock:
            self._given_up[provider.identity] += 1
            if self._given_up[provider.identity] >= OUTAGE:
                raise MaproError(f"{OUTAGE} requests in a row have failed. The last: {error}") from None

    def _attempt(self, provider: Provider, request: Request, key: str, room: int) -> Reply:
        """Send from a daemon thread: an HTTP call cannot be interrupted, but waiting for it can."""
        taken = self._slots.take()
        outcome: Future[Reply] = Future()

        def send() -> None:
            try:
                reply = self._send(provider, request, key, room)
            except BaseException as error:
                if isinstance(error, MaproError):
                    self._halt.set(error)
                self._slots.free(taken, struggled=isinstance(error, TransientError))
                outcome.set_exception(error)
            else:
                self._slots.free(taken)
                outcome.set_result(reply)

        threading.Thread(target=send, daemon=True).start()
        return self._halt.result(outcome)

    def _send(self, provider: Provider, request: Request, key: str, room: int) -> Reply:
        price = self.roster.price(provider)
        most = self.roster.most(provider, with_room(request, room))
        cost, sent = 0.0, False

        def cost_of(reply: Reply) -> float:
            """A server that reports no usage is charged the bound, since its calls are not free."""
            return price.cost(reply) if price and reply.all_input_tokens else most

        self._budget.reserve(most)
        try:
            self._halt.check()
            entry = self._ledger.enter(request.role, most if price else None)
            sent = True
            try:
                with self._trouble.awaiting(_name(provider)):
                    reply = _answer_of(provider, request, room, self._rooms)
            except Exception as error:
                billed = error.billed if isinstance(error, TransientError | UnansweredError) else None
                if billed:
                    cost = cost_of(billed)
                elif isinstance(error, TransientError):
                    sent = error.fate == "lost"  # Only then may the provider have billed it.
                    cost = most if sent else 0.0
                if sent:
                    self._ledger.settle(entry, cost if price else None, billed)
                else:
                    self._ledger.strike(entry)
                raise
            cost = cost_of(reply)
            run_exists = self._ledger.settle(entry, cost if price else None, reply)
            return self._cache.put(key, reply) if run_exists else reply
        finally:
            self._budget.settle(most, cost, sent=sent)


def _answer_of(provider: Provider, request: Request, room: int, rooms: Rooms) -> Reply:
    began = time.monotonic()
    reply = set_apart(provider.send(with_room(request, room)), request)
    reply = replace(reply, seconds=time.monotonic() - began)
    if rooms.may_be_thinking(provider, reply, room) or lacked_room(reply, room):
        raise UnansweredError("Thinking used up the output limit.", "thinking", reply)
    return held_to_limit(reply, request) if room else reply


def _name(provider: Provider) -> str:
    return str(getattr(provider, "model", provider.identity))
