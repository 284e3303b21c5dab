"""The one place where models are called: cache, shared calls, the concurrency limit, retries."""

import random
from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

import anyio
from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from caims_core._base.cache import ReplyCache
from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.lazy import PerLoop
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend, UnfinishedReply
from caims_core._models.call import FREE, Call, Outcome
from caims_core._models.control import LONGEST_WAIT, Backoff, Control
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.rejections import Rejection

T = TypeVar("T")
_ATTEMPTS = 6
_FIRST_WAIT = 0.5
_jitter = random.SystemRandom()  # leaves the user's seeded generator alone


@dataclass
class _Flight:
    landed: anyio.Event = field(default_factory=anyio.Event)
    outcome: Outcome[Any] | None = None


class _Limits:
    """One event loop's limits on calls in flight."""

    def __init__(self, concurrency: int) -> None:
        self.slots = anyio.Semaphore(concurrency, fast_acquire=True)
        self.cpu = anyio.Semaphore(1, fast_acquire=True)
        self.backoff: dict[str, Backoff] = defaultdict(partial(Backoff, concurrency))


_flights: PerLoop[dict[str, _Flight]] = PerLoop(dict)


class Caller:
    def __init__(self, settings: Settings) -> None:
        self.cache = ReplyCache(settings.cache_dir) if settings.cache else None
        self._prices = settings.prices
        self._limits = PerLoop(partial(_Limits, settings.concurrency))
        self._longest_reply: dict[str, int] = {}
        """In tokens, for each model that has answered."""
        self._absent: set[str] = set()

    async def ask(self, call: Call[T], control: Control) -> Outcome[T]:
        """Get a usable reply as cheaply as possible. Only a `ConfigError` is raised."""
        if control.settled is not None:
            return control.settled(call)
        if control.deadline is None:
            return await self._ask(call, control)
        with anyio.CancelScope(deadline=control.deadline):
            return await self._ask(call, control)
        message = f"No verdict within the host's time limit. {control.advice}"
        return Outcome(Usage(), error=ModelError(message, kind="timeout"))

    def recall(self, call: Call[T]) -> Outcome[T] | None:
        """Return the cached outcome of a call, if there is one that still reads as valid."""
        if self.cache is None or not call.model.fingerprint:
            return None
        if (saved := self.cache.get(call.key)) is None:
            return None
        try:
            reply = Reply.model_validate_json(saved)
            return Outcome(FREE, call.read(reply), reply=reply, cached=True)
        except (ValidationError, ModelError):
            return None

    def remember(self, call: Call[T], outcome: Outcome[T], control: Control) -> None:
        reply = outcome.reply
        if self.cache is None or not call.model.fingerprint or not reply or outcome.value is None:
            return
        if not control.keep_text and call.wordless is not None:
            reply = reply.model_copy(update={"text": call.wordless(outcome.value)})
        self.cache.put(call.key, call.model.name, reply.model_dump_json())

    async def _ask(self, call: Call[T], control: Control) -> Outcome[T]:
        flights, limits = _flights.get(), self._limits.get()
        while flight := flights.get(call.key):
            await flight.landed.wait()
            if flight.outcome is not None:  # otherwise its sender was cancelled
                return replace(flight.outcome, usage=FREE, cached=True)
        if outcome := self.recall(call):
            return outcome
        flight = flights[call.key] = _Flight()
        try:
            # The slot is kept while waiting to retry, which eases the load on a busy server.
            async with limits.cpu if call.model.in_process else limits.slots:
                flight.outcome = outcome = await self._obtain(call, control)
                self.remember(call, outcome, control)
            return outcome
        finally:
            del flights[call.key]
            flight.landed.set()

    async def _obtain(self, call: Call[T], control: Control) -> Outcome[T]:
        paid: list[Usage] = []
        request: Request | None = call.request
        reply: Reply | None = None
        failure: ModelError | None = None
        while request is not None and len(paid) < 2:
            try:
                reply, failure = await self._buy(call, request, control)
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

    async def _buy(
        self, call: Call[T], request: Request, control: Control
    ) -> tuple[Reply, ModelError | None]:
        """Return a reply that was paid for, and its fault if it never finished."""
        name, budget = call.model.name, control.budget
        most, cost = 0.0, 0.0
        if budget is not None:
            longest = self._longest_reply.get(name, 0)
            least, most = call.cost_range(self._prices, longest_reply=longest) or (0, 0)
            await budget.reserve(least, most)
        try:
            try:
                reply, fault = await self._send(call.model, request, control), None
            except UnfinishedReply as error:
                reply, fault = error.reply, error
            usage = paid_for(reply)
            cost = most if usage.cost_usd is None else usage.cost_usd
        finally:
            if budget is not None:
                budget.settle(most, cost)
        self._longest_reply[name] = max(self._longest_reply.get(name, 0), usage.output_tokens or 0)
        self._absent.discard(name)
        return reply, fault

    async def _send(self, model: Backend, request: Request, control: Control) -> Reply:
        async def attempt() -> Reply:
            await model.prepare()
            async with self._limits.get().backoff[model.name].admit():
                if control.pace is not None and control.error is None:
                    await control.pace.wait()
                if control.error is not None:
                    raise control.error
                return await model.complete(request)

        retrying = AsyncRetrying(
            retry=retry_if_exception(partial(self._worth_retrying, model)),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=wait_before_retry,
            sleep=anyio.sleep,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(attempt)
        except ConfigError as error:
            control.error = control.error or error
            raise
        except ModelError as error:
            if error.kind == "unreachable" and model.name not in self._longest_reply:
                self._absent.add(model.name)
            raise
        return reply

    def _worth_retrying(self, model: Backend, error: BaseException) -> bool:
        if not isinstance(error, ModelError):
            return False
        # A server that has never been there is a wrong address more likely than an outage, and
        # waiting for it on every row would turn a typo into hours.
        return error.retryable and not (error.kind == "unreachable" and model.name in self._absent)


def paid_for(reply: Reply) -> Usage:
    usage = reply.usage or Usage()
    return usage if usage.calls == 1 else usage.model_copy(update={"calls": 1})


def wait_before_retry(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, Rejection) and error.retry_after is not None:
        seconds = error.retry_after * _jitter.uniform(1, 1.25)
    else:
        seconds = _FIRST_WAIT * 2 ** (state.attempt_number - 1) * _jitter.uniform(0.5, 1)
    return min(seconds, LONGEST_WAIT)
