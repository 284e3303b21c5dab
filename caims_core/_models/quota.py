"""What the runs of one scorer, command or host run may use between them: slots, a rate, dollars."""

import threading
import time

import anyio

from caims_core._base.errors import ModelError
from caims_core._base.lazy import PerLoop
from caims_core._base.settings import Settings
from caims_core._models.estimates import Estimate

MAX_COST = "max_cost"
_POLL_SECONDS = 0.02  # an event would belong to one event loop, and a budget serves them all


class Quota:
    def __init__(self, settings: Settings) -> None:
        self.slots = PerLoop(lambda: anyio.Semaphore(settings.concurrency, fast_acquire=True))
        self.warms_up = True
        """Whether calls may wait for a first one to fill the provider's prompt cache."""
        self.pace = None if settings.rpm is None else Pace(settings.rpm)
        self.budget = None if settings.max_cost is None else Budget(settings.max_cost)


class Pace:
    """Spaces requests evenly, retries included."""

    def __init__(self, per_minute: float) -> None:
        self._gap, self._next, self._lock = 60 / per_minute, 0.0, threading.Lock()

    async def wait(self) -> None:
        with self._lock:
            turn = max(self._next, time.monotonic())
            self._next = turn + self._gap
        await anyio.sleep(max(turn - time.monotonic(), 0))


class Budget:
    """Lets a call go only if it, and all in flight, can end inside the limit."""

    def __init__(self, dollars: float) -> None:
        self.limit, self.spent = dollars, 0.0
        self._reserved: list[float] = []
        self._settled_at, self._lock = 0.0, threading.Lock()

    async def reserve(self, cost: Estimate, least_room: int, patience: float) -> int:
        """Wait until a call's worst case fits, and return the room for its reply, or raise.

        With no other call in flight, the room shrinks to what the rest of the budget can buy.
        The wait ends if no call settles for ``patience`` seconds, since a sync caller may be
        blocking the very event loop that the calls in flight are on.
        """
        began = time.monotonic()
        while True:
            with self._lock:
                room = cost.room_within(max(self.limit - self.spent - sum(self._reserved), 0))
                if room == cost.room or (not self._reserved and room >= least_room):
                    self._reserved.append(cost.at(room))
                    return room
                if not self._reserved or time.monotonic() > max(began, self._settled_at) + patience:
                    raise over_budget(self.limit)
            await anyio.sleep(_POLL_SECONDS)

    def settle(self, reserved: float, cost: float) -> None:
        with self._lock:
            self._reserved.remove(reserved)
            self.spent, self._settled_at = self.spent + cost, time.monotonic()


def over_budget(limit: float) -> ModelError:
    return ModelError(
        f"Not sent, because it could pass the cost limit of ${limit:g}. Run again to go on: what "
        "is done comes from the cache.",
        kind=MAX_COST,
    )
