"""Send a request: each attempt within the limits and in the ledger, and further attempts after a passing failure."""

import threading
import time
from concurrent.futures import Future
from dataclasses import dataclass, field, replace

from tenacity import RetryCallState, Retrying, retry_if_exception_type

from mapro_core.errors import MaproError
from mapro_core.models.budget import SpendingLimit
from mapro_core.models.calls import Provider, Reply, Request, TransientError, UnansweredError, model_name
from mapro_core.models.concurrency import ConcurrencyLimit
from mapro_core.models.delays import Trouble
from mapro_core.models.ledger import Cache, Ledger
from mapro_core.models.prices import Price
from mapro_core.models.retries import Retries, failure_of
from mapro_core.models.stop_signal import StopSignal
from mapro_core.models.thinking import Rooms, held_to_limit, lacked_room, set_apart


@dataclass(frozen=True)
class Call:
    """A request with the model that it goes to. Its reply is stored under `key`."""

    provider: Provider
    request: Request
    key: str
    price: Price | None

    @property
    def most(self) -> float:
        """The most that it can cost, or 0 if the price is not known."""
        return self.price.most(self.request, self.request.max_tokens) if self.price else 0.0

    def cost(self, reply: Reply) -> float:
        """A server that reports no usage is charged the most, since its calls are not free."""
        return self.price.cost(reply) if self.price and reply.all_input_tokens else self.most

    def with_room(self, room: int) -> "Call":
        """With so many tokens for thinking, beyond the answer's own limit."""
        return replace(self, request=replace(self.request, max_tokens=self.request.max_tokens + room, room=room))


@dataclass(frozen=True)
class Sender:
    cache: Cache
    ledger: Ledger
    spending: SpendingLimit
    concurrency: ConcurrencyLimit
    retries: Retries
    stop: StopSignal
    rooms: Rooms
    trouble: Trouble = field(default_factory=Trouble)

    def send(self, call: Call) -> Reply:
        """One series of attempts. If none is answered, the last one's TransientError is raised."""

        def announce(state: RetryCallState) -> None:
            self.trouble.retrying(call.key, model_name(call.provider), failure_of(state).brief, state.upcoming_sleep)

        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            wait=self.retries.wait,
            stop=self.retries.stop,
            before_sleep=announce,
            sleep=self.stop.sleep,
            reraise=True,
        )
        try:
            return retrying(self._attempt, call)
        finally:
            self.trouble.settled(call.key)

    def _attempt(self, call: Call) -> Reply:
        """Send from a daemon thread: an HTTP call cannot be interrupted, but waiting for it can."""
        acquired_at = self.concurrency.acquire()
        outcome: Future[Reply] = Future()

        def send() -> None:
            try:
                reply = self._paid_for(call)
            except BaseException as error:
                if isinstance(error, MaproError):
                    self.stop.set(error)
                self.concurrency.release(acquired_at, overloaded=isinstance(error, TransientError))
                outcome.set_exception(error)
            else:
                self.concurrency.release(acquired_at)
                outcome.set_result(reply)

        threading.Thread(target=send, daemon=True).start()
        return self.stop.result(outcome)

    def _paid_for(self, call: Call) -> Reply:
        """The attempt is in the ledger before it is sent, and its reply is stored on arrival: a crash loses neither."""
        most, cost, sent = call.most, 0.0, False
        self.spending.reserve(most)
        try:
            self.stop.check()
            entry = self.ledger.enter(call.request.role, most if call.price else None)
            sent = True
            try:
                reply = self._reply(call)
            except Exception as error:
                billed = error.billed if isinstance(error, TransientError | UnansweredError) else None
                if billed:
                    cost = call.cost(billed)
                elif isinstance(error, TransientError):
                    sent = error.fate == "lost"  # Only then may the provider have billed it.
                    cost = most if sent else 0.0
                if sent:
                    self.ledger.settle(entry, cost if call.price else None, billed)
                else:
                    self.ledger.strike(entry)
                raise
            cost = call.cost(reply)
            run_exists = self.ledger.settle(entry, cost if call.price else None, reply)
            return self.cache.put(call.key, reply) if run_exists else reply
        finally:
            self.spending.settle(most, cost, sent=sent)

    def _reply(self, call: Call) -> Reply:
        provider, request = call.provider, call.request
        with self.trouble.awaiting(model_name(provider)):
            began = time.monotonic()
            reply = set_apart(provider.send(request), request)
            reply = replace(reply, seconds=time.monotonic() - began)
            if self.rooms.may_be_thinking(provider, reply, request.room) or lacked_room(reply, request.room):
                raise UnansweredError("Thinking used up the output limit.", "thinking", reply)
        return held_to_limit(reply, request) if request.room else reply
