"""The one place where models are called: the cache, shared calls, the quota and retries."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from pydantic import ValidationError

from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.settings import Settings, is_given
from caims_core._base.threads import (
    OutOfTime,
    PerProcess,
    Slots,
    awaiting_loop,
    check_stopped,
    in_order,
    time_limit,
    wait,
)
from caims_core._models.backend import (
    FEWEST_TOKENS,
    Backend,
    UnfinishedReply,
    seconds_for,
    with_max_tokens,
)
from caims_core._models.backoff import Backoff, retrying
from caims_core._models.estimates import CostEstimate, estimate, is_cached, size_of
from caims_core._models.names import shared_cache
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.quota import MAX_COST, Quota

T = TypeVar("T")
FREE = total_usage([])
NOT_KEPT = "not kept, because of --no-text."
"""Stands in a cached reply wherever the judge's words were left out."""


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request, and what makes a reply to it usable."""

    model: Backend
    request: Request
    sample: int
    read: Callable[[Reply], T]
    """Raises `ModelError` for a reply that cannot be used."""
    ask_again: Callable[[Reply, ModelError], Request | None] = lambda reply, error: None
    """Returns the request for one more try after such a reply, if one can help."""
    without_text: Callable[[T], str] | None = None
    """Returns a reply's text that reads the same but quotes nothing."""
    keyed_max_tokens: int | None = None
    """Stands for the request's ``max_tokens`` in the key: a whole reply is as good under any."""

    @cached_property
    def key(self) -> str:
        """Identifies the request as first built. Without the sample, repeats would be one reply."""
        identity = self.model.fingerprint or id(self.model)
        # Defaults are left out so that a new field keeps old keys.
        keyed = with_max_tokens(self.request, self.keyed_max_tokens or self.request.max_tokens)
        request = keyed.model_dump_json(exclude_defaults=True, exclude={"system"})
        parts = [identity, _digest(self.request.system or ""), request, self.sample]
        return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """Either a value or an error, and what this caller paid for it."""

    usage: Usage
    value: T | None = None
    error: ModelError | None = None
    reply: Reply | None = None
    """The last reply, usable or not."""
    cached: bool = False


@lru_cache(maxsize=16)
def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class Deadline:
    at: float
    """When a host will stop waiting, by `time.monotonic`. A call still open then has failed."""
    advice: str
    """How to move it."""


@dataclass
class PendingCall:
    ended: threading.Event = field(default_factory=threading.Event)
    outcome: Outcome[Any] | None = None
    """Stays None if the call was never made, so that a waiting caller makes its own."""


class _InFlight:
    """The calls under way, and the limits that they hold."""

    def __init__(self) -> None:
        self.pending: dict[Hashable, PendingCall] = {}
        self.cpu = Slots(1)
        self._backoffs: WeakKeyDictionary[Backend, Backoff] = WeakKeyDictionary()
        self._slots: WeakKeyDictionary[Quota, Slots] = WeakKeyDictionary()

    def backoff(self, model: Backend) -> Backoff:
        return self._backoffs.get(model) or self._backoffs.setdefault(model, Backoff())

    def slots(self, quota: Quota) -> Slots:
        return self._slots.get(quota) or self._slots.setdefault(quota, Slots(quota.concurrency))


_in_process = PerProcess(_InFlight)
_on_loops: WeakKeyDictionary[object, _InFlight] = WeakKeyDictionary()


def _in_flight(model: Backend) -> _InFlight:
    """An async model's calls count for each loop, or a sync call could wait for one it blocks."""
    if model.is_async and (loop := awaiting_loop()) is not None:
        return _on_loops.get(loop) or _on_loops.setdefault(loop, _InFlight())
    return _in_process.get()


class Caller:
    """Makes the calls of one run. After a fatal error, such as a refused key, it sends no other."""

    def __init__(
        self,
        settings: Settings,
        quota: Quota | None = None,
        *,
        keep_text: bool = True,
        deadline: Deadline | None = None,
    ) -> None:
        self.settings, self.cache = settings, shared_cache(settings)
        self.quota, self._deadline = quota or Quota(settings), deadline
        self.keep_text = keep_text
        """Whether the cache may hold the judge's words, which quote the user's."""
        self.error: ConfigError | None = None
        self.settled: Callable[[Call[Any]], Outcome[Any]] | None = None
        """Gives each call's outcome once batches have dealt with them all."""

    def ask(self, call: Call[T]) -> Outcome[T]:
        """Get a usable reply as cheaply as possible. Only a `ConfigError` is raised."""
        if self.settled is not None:
            return self.settled(call)
        if self._deadline is None:
            return self._once(call)
        try:
            with time_limit(self._deadline.at):
                return self._once(call)
        except OutOfTime:
            message = f"No verdict within the host's time limit. {self._deadline.advice}"
            return Outcome(Usage(), error=ModelError(message, kind="timeout"))

    def ask_all(self, calls: Iterable[Call[T]]) -> Iterator[Outcome[T]]:
        """Yield the outcomes in the order of the calls."""
        return in_order((partial(self.ask, call) for call in calls), self.quota.concurrency)

    def caches(self, call: Call[Any]) -> bool:
        return self.cache is not None and bool(call.model.fingerprint)

    def recall(self, call: Call[T]) -> Outcome[T] | None:
        """Return the cached outcome of a call, if one still reads as valid."""
        if not (self.cache and self.caches(call) and (saved := self.cache.get(call.key))):
            return None
        if self.keep_text and call.without_text is not None and NOT_KEPT in saved:
            return None
        try:
            reply = Reply.model_validate_json(saved)
            return Outcome(FREE, call.read(reply), reply=reply, cached=True)
        except (ValidationError, ModelError):
            return None

    def remember(self, call: Call[T], value: T, reply: Reply) -> None:
        """Save a reply that was read as ``value``."""
        if not self.keep_text and call.without_text is not None:
            reply = reply.model_copy(update={"text": call.without_text(value)})
        if self.cache is not None and self.caches(call):
            self.cache.put(call.key, call.model.name, reply.model_dump_json())

    def _once(self, call: Call[T]) -> Outcome[T]:
        """Wait for an identical call in flight, if there is one, and else be that call."""
        calls, own = _in_flight(call.model), PendingCall()
        key = call.key, call.model, self.cache, self.keep_text
        while (other := calls.pending.setdefault(key, own)) is not own:
            wait(other.ended.wait)
            if other.outcome is not None:
                return replace(other.outcome, usage=FREE, cached=True)
        try:
            if (outcome := self.recall(call)) is None:
                # The slot is kept while waiting to retry, which eases the load on a busy server.
                with self._slots(calls, call.model):
                    outcome = self._until_valid(call, calls.backoff(call.model))
            if outcome.error is None or outcome.error.kind != MAX_COST:  # theirs is another budget
                own.outcome = outcome
            return outcome
        finally:
            del calls.pending[key]
            own.ended.set()

    def _slots(self, calls: _InFlight, model: Backend) -> Slots:
        if model.one_at_a_time and not is_given(self.settings, "concurrency"):
            return calls.backoff(model).only_slot
        return calls.cpu if model.in_process else calls.slots(self.quota)

    def _until_valid(self, call: Call[T], backoff: Backoff) -> Outcome[T]:
        """A reply that cannot be used gets one more try."""
        paid: list[Usage] = []
        request: Request | None = call.request
        reply: Reply | None = None
        failure: ModelError | None = None
        for _ in range(2):
            if request is None:
                break
            try:
                reply = self._until_answered(call.model, request, backoff, paid)
            except UnfinishedReply as error:
                reply, failure = error.reply, error
            except ModelError as error:
                return Outcome(total_usage(paid), error=error, reply=reply)
            else:
                try:
                    self.remember(call, value := call.read(reply), reply)
                    return Outcome(total_usage(paid), value, reply=reply)
                except ModelError as error:
                    failure = error
            request = call.ask_again(reply, failure)
        return Outcome(total_usage(paid), error=failure, reply=reply)

    def _until_answered(
        self, model: Backend, request: Request, backoff: Backoff, paid: list[Usage]
    ) -> Reply:
        """Try until there is a reply, and add what each attempt cost to ``paid``."""
        try:
            model.prepare()
            waits = model.has_prompt_cache and self.quota.warms_up and is_cached(model, request)
            with backoff.warming(request) if waits else nullcontext():
                return retrying(backoff.attempts_for)(self._attempt, model, request, backoff, paid)
        except ConfigError as error:
            self.error = self.error or error
            raise
        except ModelError as error:
            if error.kind == MAX_COST and paid and paid[-1].timed_out:
                message = "No reply came in time, and the cost limit allows no further try."
                raise ModelError(message, kind="timeout") from None
            backoff.is_absent |= error.kind == "unreachable" and backoff.longest_reply is None
            raise

    def _attempt(
        self, model: Backend, request: Request, backoff: Backoff, paid: list[Usage]
    ) -> Reply:
        request, most = self._reserve(model, request, backoff)
        cost = 0.0
        reply: Reply | None = None
        try:
            with backoff.admit():
                if self.quota.pace is not None and self.error is None:
                    self.quota.pace.wait()
                if self.error is not None:
                    raise self.error
                check_stopped()
                cost = most  # until the server says otherwise, it may bill a whole reply
                began = time.monotonic()
                reply = model.send(request)
                seconds = round(time.monotonic() - began, 3)
                return reply.model_copy(
                    update={"seconds": seconds, "prompt_bytes": size_of(request)}
                )
        except CaimsError as error:
            kind = error.kind if isinstance(error, ModelError) else None
            reply = error.reply if isinstance(error, UnfinishedReply) else None
            cost = cost if kind in ("timeout", "connection") else 0
            if kind == "timeout":
                price = estimate(model, request, self.settings.prices)
                paid.append(
                    FREE.model_copy(update={"timed_out": 1, "cost_usd": price and price.worst})
                )
            raise
        finally:
            if reply is not None:
                paid.append(usage := paid_for(reply))
                cost = most if usage.cost_usd is None else usage.cost_usd
                backoff.longest_reply = max(backoff.longest_reply or 0, usage.output_tokens or 0)
                backoff.is_absent = False
            if self.quota.budget is not None:
                self.quota.budget.settle(most, cost)

    def _reserve(self, model: Backend, request: Request, backoff: Backoff) -> tuple[Request, float]:
        """Return the request with the tokens that the budget can buy, and what is held for it."""
        if self.quota.budget is None:
            return request, 0
        price = estimate(model, request, self.settings.prices) or CostEstimate(0, 0, 0, 0)
        least = max(FEWEST_TOKENS, backoff.longest_reply or 0)
        tokens = self.quota.budget.reserve(
            price, least, seconds_for(model, request, self.settings) + 1
        )
        is_whole = tokens == price.max_tokens
        return request if is_whole else with_max_tokens(request, tokens), price.at(tokens)


def paid_for(reply: Reply) -> Usage:
    usage = reply.usage or Usage()
    return usage if usage.calls == 1 else usage.model_copy(update={"calls": 1})
