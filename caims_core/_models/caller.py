"""The one place where models are called: cache, shared calls, the concurrency limit, retries."""

import hashlib
import json
import random
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Generic, TypeVar

import anyio
from pydantic import ValidationError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception, stop_after_attempt

from caims_core._base.cache import ReplyCache
from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.lazy import PerLoop
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend, UnfinishedReply
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.rejections import Rejection

T = TypeVar("T")
_ATTEMPTS = 6
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0
_FREE = total_usage([])
_jitter = random.SystemRandom()  # leaves the user's seeded generator alone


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

    def key(self) -> str:
        """Identify the request as first built. Without the sample, repeats would be one reply."""
        identity = self.model.fingerprint or id(self.model)
        request = self.request.model_dump(exclude_defaults=True)  # so a new field keeps old keys
        text = json.dumps([identity, request, self.sample], default=str)
        return hashlib.sha256(text.encode()).hexdigest()


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """Either a value or an error, and what this caller paid for it."""

    usage: Usage
    value: T | None = None
    error: ModelError | None = None
    reply: Reply | None = None
    """The last reply, usable or not."""
    cached: bool = False


@dataclass
class Halt:
    """What ends all the calls of one run."""

    error: ConfigError | None = None
    """Set by the first call that hits a fatal error, so that no other is sent."""
    deadline: float | None = None
    """When a host will stop waiting, on anyio's clock. A call still open then has failed."""
    advice: str = ""
    """How to move that deadline."""


@dataclass
class _Flight:
    landed: anyio.Event = field(default_factory=anyio.Event)
    outcome: Outcome[Any] | None = None


_flights: PerLoop[dict[str, _Flight]] = PerLoop(dict)


class Caller:
    def __init__(self, settings: Settings) -> None:
        self._cache = ReplyCache(settings.cache_dir) if settings.cache else None
        self._slots = PerLoop(partial(anyio.Semaphore, settings.concurrency, fast_acquire=True))
        self._cpu = PerLoop(partial(anyio.Semaphore, 1, fast_acquire=True))
        self._answered: set[str] = set()
        self._absent: set[str] = set()

    async def ask(self, call: Call[T], halt: Halt) -> Outcome[T]:
        """Get a usable reply as cheaply as possible. Only a `ConfigError` is raised."""
        if halt.deadline is None:
            return await self._ask(call, halt)
        with anyio.CancelScope(deadline=halt.deadline):
            return await self._ask(call, halt)
        late = ModelError(f"No verdict within the host's time limit. {halt.advice}", kind="timeout")
        return Outcome(Usage(), error=late)

    async def _ask(self, call: Call[T], halt: Halt) -> Outcome[T]:
        key, flights = call.key(), _flights.get()
        while flight := flights.get(key):
            await flight.landed.wait()
            if flight.outcome is not None:  # otherwise its sender was cancelled
                return replace(flight.outcome, usage=_FREE, cached=True)
        if outcome := self.recall(call, key):
            return outcome
        flight = flights[key] = _Flight()
        try:
            # The slot is kept while waiting to retry, which eases the load on a busy server.
            async with (self._cpu if call.model.in_process else self._slots).get():
                flight.outcome = outcome = await self._obtain(call, halt)
                self._remember(call, key, outcome)
            return outcome
        finally:
            del flights[key]
            flight.landed.set()

    def recall(self, call: Call[T], key: str) -> Outcome[T] | None:
        """Return the cached outcome of a call, if there is one that still reads as valid."""
        if self._cache is None or not call.model.fingerprint:
            return None
        if (saved := self._cache.get(key)) is None:
            return None
        try:
            reply = Reply.model_validate_json(saved)
            return Outcome(_FREE, call.read(reply), reply=reply, cached=True)
        except (ValidationError, ModelError):
            return None

    def _remember(self, call: Call[T], key: str, outcome: Outcome[T]) -> None:
        if self._cache and call.model.fingerprint and outcome.reply and not outcome.error:
            self._cache.put(key, call.model.name, outcome.reply.model_dump_json())

    async def _obtain(self, call: Call[T], halt: Halt) -> Outcome[T]:
        paid: list[Usage] = []
        request: Request | None = call.request
        reply: Reply | None = None
        failure: ModelError | None = None
        while request is not None and len(paid) < 2:
            try:
                reply, failure = await self._send(call.model, request, halt), None
            except UnfinishedReply as error:
                reply, failure = error.reply, error
            except ModelError as error:
                return Outcome(total_usage(paid), error=error, reply=reply)
            paid.append((reply.usage or Usage()).model_copy(update={"calls": 1}))
            if failure is None:
                try:
                    return Outcome(total_usage(paid), call.read(reply), reply=reply)
                except ModelError as error:
                    failure = error
            request = call.ask_again(reply, failure)
        return Outcome(total_usage(paid), error=failure, reply=reply)

    async def _send(self, model: Backend, request: Request, halt: Halt) -> Reply:
        async def attempt() -> Reply:
            if halt.error is not None:
                raise halt.error
            return await model.complete(request)

        retrying = AsyncRetrying(
            retry=retry_if_exception(partial(self._worth_retrying, model)),
            stop=stop_after_attempt(_ATTEMPTS),
            wait=_wait,
            sleep=anyio.sleep,
            reraise=True,
        )
        try:
            reply: Reply = await retrying(attempt)
        except ConfigError as error:
            halt.error = halt.error or error
            raise
        except ModelError as error:
            if error.kind == "unreachable" and model.name not in self._answered:
                self._absent.add(model.name)
            raise
        self._answered.add(model.name)
        self._absent.discard(model.name)
        return reply

    def _worth_retrying(self, model: Backend, error: BaseException) -> bool:
        if not isinstance(error, ModelError):
            return False
        # A server that has never been there is a wrong address more likely than an outage, and
        # waiting for it on every row would turn a typo into hours.
        return error.retryable and not (error.kind == "unreachable" and model.name in self._absent)


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, Rejection) and error.retry_after is not None:
        seconds = error.retry_after * _jitter.uniform(1, 1.25)
    else:
        seconds = _FIRST_WAIT * 2 ** (state.attempt_number - 1) * _jitter.uniform(0.5, 1)
    return min(seconds, _LONGEST_WAIT)
