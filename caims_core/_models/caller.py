"""The one place where models are called: the cache, shared calls, the quota and retries."""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import anyio
from pydantic import ValidationError
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from caims_core._base.bridge import in_thread
from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend, UnfinishedReply
from caims_core._models.backoff import Backoff, wait_before_retry
from caims_core._models.call import FREE, Call, Outcome
from caims_core._models.prices import HOW_TO_PRICE
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.quota import MAX_COST, Quota
from caims_core._models.runtime import Flight, Runtime

T = TypeVar("T")
_ATTEMPTS = 6


@dataclass(frozen=True)
class Deadline:
    at: float
    """When a host will stop waiting, by `time.monotonic`. A call still open then has failed."""
    advice: str
    """How to move it."""


class Caller:
    """Makes the calls of one run."""

    def __init__(
        self,
        settings: Settings,
        runtime: Runtime,
        quota: Quota | None = None,
        *,
        keep_text: bool = True,
        deadline: Deadline | None = None,
    ) -> None:
        self.settings, self.cache = settings, runtime.cache(settings)
        self.quota, self._runtime, self._deadline = quota or Quota(settings), runtime, deadline
        self.keep_text = keep_text
        """Whether the cache may hold the judge's words, which quote the user's."""
        self.error: ConfigError | None = None
        """Set by the first call that hits a fatal error, so that no other is sent."""
        self.settled: Callable[[Call[Any]], Outcome[Any]] | None = None
        """Gives each call's outcome once batches have dealt with them all."""
        self._uncached: set[str] = set()

    async def ask(self, call: Call[T]) -> Outcome[T]:
        """Get a usable reply as cheaply as possible. Only a `ConfigError` is raised."""
        if self.settled is not None:
            return await in_thread(partial(self.settled, call))
        if self._deadline is None:
            return await self._ask(call)
        with anyio.move_on_after(self._deadline.at - time.monotonic()):
            return await self._ask(call)
        message = f"No verdict within the host's time limit. {self._deadline.advice}"
        return Outcome(Usage(), error=ModelError(message, kind="timeout"))

    def caches(self, call: Call[Any]) -> bool:
        return self.cache is not None and bool(call.model.fingerprint)

    def recall(self, call: Call[T]) -> Outcome[T] | None:
        """Return the cached outcome of a call, if one still reads as valid. This blocks."""
        if not (self.cache and self.caches(call) and (saved := self.cache.get(call.key))):
            return None
        try:
            reply = Reply.model_validate_json(saved)
            return Outcome(FREE, call.read(reply), reply=reply, cached=True)
        except (ValidationError, ModelError):
            return None

    def peek(self, call: Call[T]) -> Outcome[T] | None:
        """As `recall`, for a call that is about to be asked. `ask` then need not look again."""
        if self.settled is not None:
            return self.settled(call)
        self._uncached.add(call.key)
        if (found := self.recall(call)) or not self.caches(call):
            self._uncached.discard(call.key)
        return found

    def remember(self, call: Call[T], value: T, reply: Reply) -> None:
        """Save a reply that was read as ``value``. This blocks."""
        if not self.keep_text and call.without_text is not None:
            reply = reply.model_copy(update={"text": call.without_text(value)})
        if self.cache is not None:
            self.cache.put(call.key, call.model.name, reply.model_dump_json())
        self._uncached.discard(call.key)

    async def _ask(self, call: Call[T]) -> Outcome[T]:
        """Wait for an identical call in flight, if there is one, and else be that call."""
        flights = self._runtime.traffic.get().flights
        key = call.key, call.model, self.cache, self.keep_text
        while flight := flights.get(key):
            await flight.landed.wait()
            if flight.outcome is not None:
                return replace(flight.outcome, usage=FREE, cached=True)
        flight = flights[key] = Flight()
        try:
            outcome = await self._recall_or_call(call)
            if outcome.error is None or outcome.error.kind != MAX_COST:  # theirs is another budget
                flight.outcome = outcome
            return outcome
        finally:
            del flights[key]
            flight.landed.set()

    async def _recall_or_call(self, call: Call[T]) -> Outcome[T]:
        must_look = self.caches(call) and call.key not in self._uncached
        self._uncached.discard(call.key)
        if must_look and (outcome := await in_thread(partial(self.recall, call), in_turn=True)):
            return outcome
        traffic = self._runtime.traffic.get()
        # The slot is kept while waiting to retry, which eases the load on a busy server.
        async with traffic.cpu if call.model.in_process else self.quota.slots.get():
            outcome = await self._retry_until_valid(call, traffic.backoff(call.model))
            if self.caches(call) and outcome.value is not None and outcome.reply is not None:
                await in_thread(
                    partial(self.remember, call, outcome.value, outcome.reply), in_turn=True
                )
        return outcome

    async def _retry_until_valid(self, call: Call[T], backoff: Backoff) -> Outcome[T]:
        paid: list[Usage] = []
        request: Request | None = call.request
        reply: Reply | None = None
        failure: ModelError | None = None
        while request is not None and len(paid) < 2:
            try:
                reply, failure = await self._call_within_budget(call, request, backoff)
            except ModelError as error:
                return Outcome(total_usage(paid), error=error, reply=reply)
            paid.append(paid_for(reply))
            if failure is None:
                try:
                    return Outcome(total_usage(paid), call.read(reply), reply=reply)
                except ModelError as error:
                    failure = error
            request = call.ask_again(reply, failure)
        return Outcome(total_usage(paid), error=failure, reply=reply)

    async def _call_within_budget(
        self, call: Call[T], request: Request, backoff: Backoff
    ) -> tuple[Reply, ModelError | None]:
        """Return a reply that was paid for, and its fault if it never finished."""
        budget, most, cost = self.quota.budget, 0.0, 0.0
        if budget is not None:
            longest = backoff.longest_reply or 0
            least, most = call.cost_range(self.settings.prices, longest_reply=longest) or (0, 0)
            await budget.reserve(least, most, self.settings.timeout)
        try:
            try:
                reply, fault = await self._call_provider(call.model, request, backoff), None
            except UnfinishedReply as error:
                reply, fault = error.reply, error
            usage = paid_for(reply)
            cost = most if usage.cost_usd is None else usage.cost_usd
        finally:
            if budget is not None:
                budget.settle(most, cost)
        backoff.longest_reply = max(backoff.longest_reply or 0, usage.output_tokens or 0)
        backoff.is_absent = False
        return reply, fault

    async def _call_provider(self, model: Backend, request: Request, backoff: Backoff) -> Reply:
        async def attempt() -> Reply:
            await model.prepare()
            async with backoff.admit():
                if self.quota.pace is not None and self.error is None:
                    await self.quota.pace.wait()
                if self.error is not None:
                    raise self.error
                return await model.complete(request)

        retrying = AsyncRetrying(
            retry=retry_if_exception(backoff.is_worth_retrying),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_before_retry,
            sleep=anyio.sleep,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(attempt)
        except ConfigError as error:
            self.error = self.error or error
            raise
        except ModelError as error:
            backoff.is_absent |= error.kind == "unreachable" and backoff.longest_reply is None
            raise
        return reply


def require_prices(models: Iterable[Backend], settings: Settings) -> None:
    """Refuse a cost limit that could not be kept."""
    for model in models if settings.max_cost is not None else ():
        if Call(model, Request(messages=()), 0, str).cost_range(settings.prices) is None:
            raise ConfigError(
                f"A cost limit needs a price, and {model.name} has none. Set one with "
                f"{HOW_TO_PRICE % model.name}."
            )


def paid_for(reply: Reply) -> Usage:
    usage = reply.usage or Usage()
    return usage if usage.calls == 1 else usage.model_copy(update={"calls": 1})
