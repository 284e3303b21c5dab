"""The one place where models are called: the cache, shared calls, the quota and retries."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import anyio
from pydantic import ValidationError
from tenacity import AsyncRetrying, retry_if_exception, stop_after_attempt

from caims_core._base.bridge import in_thread
from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.settings import Settings, is_given
from caims_core._models.backend import Backend, UnfinishedReply
from caims_core._models.backoff import Backoff, wait_before_retry
from caims_core._models.call import FREE, NOT_KEPT, Call, Outcome
from caims_core._models.estimates import Estimate, estimate
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.quota import MAX_COST, Quota
from caims_core._models.room import LEAST_ROOM, seconds_for, with_room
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
        if self.keep_text and call.without_text is not None and NOT_KEPT in saved:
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
        # The slot is kept while waiting to retry, which eases the load on a busy server.
        async with self._slots(call.model):
            outcome = await self._retry_until_valid(call)
            if self.caches(call) and outcome.value is not None and outcome.reply is not None:
                await in_thread(
                    partial(self.remember, call, outcome.value, outcome.reply), in_turn=True
                )
        return outcome

    def _slots(self, model: Backend) -> anyio.Semaphore:
        traffic = self._runtime.traffic.get()
        if model.one_at_a_time and not is_given(self.settings, "concurrency"):
            return traffic.backoff(model).only_slot
        return traffic.cpu if model.in_process else self.quota.slots.get()

    async def _retry_until_valid(self, call: Call[T]) -> Outcome[T]:
        paid: list[Usage] = []
        request: Request | None = call.request
        reply: Reply | None = None
        failure: ModelError | None = None
        for _ in range(2):
            if request is None:
                break
            try:
                reply = await self._call_provider(call.model, request, paid)
            except UnfinishedReply as error:
                reply, failure = error.reply, error
            except ModelError as error:
                return Outcome(total_usage(paid), error=error, reply=reply)
            else:
                try:
                    return Outcome(total_usage(paid), call.read(reply), reply=reply)
                except ModelError as error:
                    failure = error
            request = call.ask_again(reply, failure)
        return Outcome(total_usage(paid), error=failure, reply=reply)

    async def _call_provider(self, model: Backend, request: Request, paid: list[Usage]) -> Reply:
        """Try until there is a reply, and add what each attempt cost to ``paid``."""
        backoff = self._runtime.traffic.get().backoff(model)
        retrying = AsyncRetrying(
            retry=retry_if_exception(backoff.is_worth_retrying),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_before_retry,
            sleep=anyio.sleep,
            reraise=True,
        )
        try:
            await model.prepare()
            waits = model.has_prompt_cache and self.quota.warms_up
            async with backoff.warm_up.turn(request.system if waits else None):
                reply: Reply = await retrying(self._attempt, model, request, backoff, paid)
        except ConfigError as error:
            self.error = self.error or error
            raise
        except ModelError as error:
            if error.kind == MAX_COST and paid and paid[-1].timed_out:
                message = "No reply came in time, and the cost limit allows no further try."
                raise ModelError(message, kind="timeout") from None
            backoff.is_absent |= error.kind == "unreachable" and backoff.longest_reply is None
            raise
        return reply

    async def _attempt(
        self, model: Backend, request: Request, backoff: Backoff, paid: list[Usage]
    ) -> Reply:
        request, most = await self._reserve(model, request, backoff)
        cost = 0.0
        reply: Reply | None = None
        try:
            async with backoff.admit():
                if self.quota.pace is not None and self.error is None:
                    await self.quota.pace.wait()
                if self.error is not None:
                    raise self.error
                cost = most  # until the server says otherwise, it may bill a whole reply
                reply = await model.complete(request)
                return reply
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

    async def _reserve(
        self, model: Backend, request: Request, backoff: Backoff
    ) -> tuple[Request, float]:
        """Return the request with the room that the budget can buy, and what is held for it."""
        if self.quota.budget is None:
            return request, 0
        price = estimate(model, request, self.settings.prices) or Estimate(0, 0, 0, 0)
        least = max(LEAST_ROOM, backoff.longest_reply or 0)
        room = await self.quota.budget.reserve(
            price, least, seconds_for(request, self.settings) + 1
        )
        return request if room == price.room else with_room(request, room), price.at(room)


def paid_for(reply: Reply) -> Usage:
    usage = reply.usage or Usage()
    return usage if usage.calls == 1 else usage.model_copy(update={"calls": 1})
