"""The one way to a model: cache, budget, concurrency limit, retries and ledger."""

import random
import threading
from collections import Counter
from concurrent.futures import Future
from dataclasses import dataclass

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from mapro_core.errors import InputError, MaproError
from mapro_core.models.budget import Budget, Caps
from mapro_core.models.cache_key import cache_key
from mapro_core.models.calls import Provider, Reply, Request, Role, TransientError, UnansweredError
from mapro_core.models.cost import Cost, charge
from mapro_core.models.halt import CancelledError, Halt
from mapro_core.models.ledger import Cache, Ledger, MemoryCache, MemoryLedger, Spend, total
from mapro_core.models.roster import Roster
from mapro_core.models.slots import Slots

DEFAULT_CONCURRENCY = 8
MOST_CONCURRENCY = 256
OUTAGE = 8  # Requests given up on in a row, after which the fault is the server's and not theirs.


@dataclass(frozen=True)
class Retries:
    """Waits double from `first` to `longest` seconds. A Retry-After beyond `longest_asked` halts the run instead."""

    attempts: int = 10
    unsent_attempts: int = 7
    first: float = 0.1
    longest: float = 15.0
    longest_asked: float = 300.0

    def wait(self, state: RetryCallState) -> float:
        backoff = min(self.longest, self.first * 2.0 ** (state.attempt_number - 1)) * random.uniform(0.5, 1)
        return max(backoff, _failure(state).wait or 0)

    def stop(self, state: RetryCallState) -> bool:
        failure = _failure(state)
        attempts = self.unsent_attempts if failure.fate == "unsent" else self.attempts
        return state.attempt_number >= attempts or (failure.wait or 0) > self.longest_asked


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

    def ask(self, request: Request) -> Reply:
        self._halt.check()
        provider = self.roster.provider(request)
        key, most = cache_key(provider, request), self.roster.most(provider, request)
        try:
            reply = self._answer(provider, request, key)
        except UnansweredError:
            charge(key, request.role, Cost(calls=1), most)
            raise
        cost = self.roster.cost(provider, reply)
        charge(key, request.role, cost if reply.all_input_tokens else Cost(1, cost.tokens, most), most)
        return reply

    def _answer(self, provider: Provider, request: Request, key: str) -> Reply:
        mine: Future[Reply] = Future()
        with self._lock:
            flight = self._flights.setdefault(key, mine)
        if flight is not mine:
            return self._halt.result(flight)
        try:
            self._ledger.use(key)
            reply = self._cache.get(key) or self._fetch(provider, request, key)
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

    def _fetch(self, provider: Provider, request: Request, key: str) -> Reply:
        try:
            reply = self._retried(provider, request, key)
        except TransientError as error:
            if error.fate in ("unsent", "busy") or (error.wait or 0) > self._retries.longest_asked:
                raise MaproError(str(error)) from None
            self._give_up(provider, error)
            raise UnansweredError(str(error)) from None
        except UnansweredError as error:
            # A model that answers some requests may well refuse many others, such as those too long for it.
            if provider.identity not in self._answering:
                self._give_up(provider, error)
            raise
        self._given_up[provider.identity] = 0
        self._fetched[provider.identity] += 1
        return reply

    def _retried(self, provider: Provider, request: Request, key: str) -> Reply:
        """A busy server gets further series of attempts, for as long as it answers other requests in the meantime."""
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=self._retries.wait,
            stop=self._retries.stop,
            sleep=self._halt.sleep,
            reraise=True,
        )
        while True:
            fetched = self._fetched[provider.identity]
            try:
                return retrying(self._attempt, provider, request, key)
            except TransientError as error:
                is_short_wait = (error.wait or 0) <= self._retries.longest_asked
                if not (error.fate == "busy" and is_short_wait and self._fetched[provider.identity] > fetched):
                    raise

    def _give_up(self, provider: Provider, error: Exception) -> None:
        with self._lock:
            self._given_up[provider.identity] += 1
            if self._given_up[provider.identity] >= OUTAGE:
                raise MaproError(f"{OUTAGE} requests in a row have failed. The last: {error}") from None

    def _attempt(self, provider: Provider, request: Request, key: str) -> Reply:
        """Send from a daemon thread: an HTTP call cannot be interrupted, but waiting for it can."""
        taken = self._slots.take()
        outcome: Future[Reply] = Future()

        def send() -> None:
            try:
                reply = self._send(provider, request, key)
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

    def _send(self, provider: Provider, request: Request, key: str) -> Reply:
        price = self.roster.price(provider)
        most = self.roster.most(provider, request)
        cost, sent = 0.0, False
        self._budget.reserve(most)
        try:
            self._halt.check()
            entry = self._ledger.enter(request.role, most if price else None)
            sent = True
            try:
                reply = provider.send(request)
            except Exception as error:
                if isinstance(error, TransientError):
                    sent = error.fate == "lost"  # Only then may the provider have billed it.
                    cost = most if sent else 0.0
                if sent:
                    self._ledger.settle(entry, cost if price else None, None)
                else:
                    self._ledger.strike(entry)
                raise
            # A server that reports no usage is charged the bound, since its calls are not free.
            cost = price.cost(reply) if price and reply.all_input_tokens else most
            run_exists = self._ledger.settle(entry, cost if price else None, reply)
            return self._cache.put(key, reply) if run_exists else reply
        finally:
            self._budget.settle(most, cost, sent=sent)


def _failure(state: RetryCallState) -> TransientError:
    failure = state.outcome and state.outcome.exception()
    assert isinstance(failure, TransientError)
    return failure
