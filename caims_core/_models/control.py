"""What holds back the calls of a run: a fatal error, a deadline, a rate, a budget, 429s."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import anyio

from caims_core._base.errors import ConfigError, ModelError
from caims_core._models.call import Call, Outcome
from caims_core._models.rejections import Rejection

LONGEST_WAIT = 60.0


class Pace:
    """Spaces requests evenly, retries included."""

    def __init__(self, per_minute: float) -> None:
        self._gap, self._next = 60 / per_minute, 0.0

    async def wait(self) -> None:
        turn = max(self._next, anyio.current_time())
        self._next = turn + self._gap
        await anyio.sleep_until(turn)


class Budget:
    """Lets a call go only if it, and all in flight, can end inside the limit."""

    def __init__(self, dollars: float) -> None:
        self.limit, self.spent = dollars, 0.0
        self._reserved: list[float] = []
        self._settled: anyio.Event | None = None

    async def reserve(self, low: float, high: float) -> None:
        """Wait for room, or raise. A limit too small for one dear call still allows a first one."""
        while self.spent + sum(self._reserved) + high > self.limit:
            if not self._reserved:
                if self.spent == 0 and low <= self.limit:
                    break
                raise self.refusal()
            self._settled = self._settled or anyio.Event()
            await self._settled.wait()
        self._reserved.append(high)

    def settle(self, reserved: float, cost: float) -> None:
        self._reserved.remove(reserved)
        self.spent += cost
        if self._settled is not None:
            self._settled.set()
            self._settled = None

    def refusal(self) -> ModelError:
        return ModelError(
            f"Not sent, because it could pass the cost limit of ${self.limit:g}. Run again to go "
            "on: what is done comes from the cache.",
            kind="max_cost",
        )


@dataclass
class Control:
    """Shared by all the calls of one run."""

    error: ConfigError | None = None
    """Set by the first call that hits a fatal error, so that no other is sent."""
    deadline: float | None = None
    """When a host will stop waiting, on anyio's clock. A call still open then has failed."""
    advice: str = ""
    """How to move that deadline."""
    pace: Pace | None = None
    budget: Budget | None = None
    keep_text: bool = True
    """Whether the cache may hold the judge's words, which quote the user's."""
    settled: Callable[[Call[Any]], Outcome[Any]] | None = None
    """Gives each call's outcome once batches have dealt with them all. No call is then sent."""


class Backoff:
    """One model's share of the concurrency: halved on a 429, and grown back one call at a time."""

    def __init__(self, most: int) -> None:
        self._most, self._size = most, float(most)
        self._limiter = anyio.CapacityLimiter(most)
        self._round = 0
        self._resume_at = 0.0

    @asynccontextmanager
    async def admit(self) -> AsyncIterator[None]:
        async with self._limiter:
            if self._resume_at > anyio.current_time():
                await anyio.sleep_until(self._resume_at)
            started_in = self._round
            try:
                yield
            except Rejection as rejection:
                # Calls that were sent together are refused together, which is one signal.
                if rejection.status in (429, 529) and started_in == self._round:
                    self._shrink(rejection)
                raise
            if self._size < self._most:
                self._resize(self._size + 1 / self._size)

    def _shrink(self, rejection: Rejection) -> None:
        if self._size < 2:  # even one at a time is too many, so nothing goes until the wait is over
            self._resume_at = anyio.current_time() + min(rejection.retry_after or 0, LONGEST_WAIT)
        self._round += 1
        self._resize(self._size / 2)

    def _resize(self, size: float) -> None:
        self._size = min(max(size, 1), self._most)
        self._limiter.total_tokens = int(self._size)
