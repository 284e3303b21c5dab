"""How hard one model's server can be pressed, and how long to wait before trying it again."""

import math
import random
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from tenacity import RetryCallState

from caims_core._base.errors import ModelError
from caims_core._models.rejections import Rejection
from caims_core._models.warm_up import WarmUp

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0
_jitter = random.SystemRandom()  # leaves the user's seeded generator alone


class Backoff:
    """A 429 halves one model's calls in flight, and they then grow back one call at a time."""

    def __init__(self) -> None:
        self.longest_reply: int | None = None
        """In tokens. None until the model has answered."""
        self.is_absent = False
        self.warm_up = WarmUp()
        self.only_slot = anyio.Semaphore(1, fast_acquire=True)
        """For a server that takes one request at a time."""
        self._size = math.inf
        self._limiter = anyio.CapacityLimiter(math.inf)
        self._round = 0
        self._resume_at = 0.0

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        try:
            self._limiter.acquire_nowait()  # `acquire` always costs a turn of the event loop
        except anyio.WouldBlock:
            await self._limiter.acquire()
        started_in = self._round
        try:
            if self._resume_at > anyio.current_time():
                await anyio.sleep_until(self._resume_at)
            yield
            if self._size < math.inf:
                self._resize(self._size + 1 / self._size)
        except Rejection as rejection:
            # Calls that were sent together are refused together, which is one signal.
            if rejection.status in (429, 529) and started_in == self._round:
                self._shrink(rejection)
            raise
        finally:
            self._limiter.release()

    def is_worth_retrying(self, error: BaseException) -> bool:
        # A server that has never been there is a wrong address more likely than an outage, and
        # waiting for it on every row would turn a typo into hours.
        is_transient = isinstance(error, ModelError) and error.retryable
        return is_transient and not (self.is_absent and getattr(error, "kind", "") == "unreachable")

    def _shrink(self, rejection: Rejection) -> None:
        if self._size < 2:  # even one at a time is too many, so nothing goes until the wait is over
            self._resume_at = anyio.current_time() + min(rejection.retry_after or 0, _LONGEST_WAIT)
        self._round += 1
        self._resize(min(self._size, self._limiter.borrowed_tokens) / 2)

    def _resize(self, size: float) -> None:
        self._size = max(size, 1)
        self._limiter.total_tokens = int(self._size)


def wait_before_retry(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    if isinstance(error, Rejection) and error.retry_after is not None:
        seconds = error.retry_after * _jitter.uniform(1, 1.25)
    else:
        seconds = _FIRST_WAIT * 2 ** (state.attempt_number - 1) * _jitter.uniform(0.5, 1)
    return min(seconds, _LONGEST_WAIT)
