"""What the runs of one scorer, command or host run may use between them: slots, a rate, dollars."""

import threading
import time
from weakref import WeakKeyDictionary

from anyio.lowlevel import current_token

from caims_core._base.errors import ModelError
from caims_core._base.settings import Settings
from caims_core._base.threads import Workers, pause
from caims_core._models.estimates import CostEstimate

MAX_COST = "max_cost"
_POLL_SECONDS = 0.02


class Quota:
    def __init__(self, settings: Settings) -> None:
        self.concurrency = settings.concurrency
        self.warms_up = True
        """Whether calls may wait for a first one to fill the provider's prompt cache."""
        self.pace = None if settings.rpm is None else Pace(settings.rpm)
        self.budget = None if settings.max_cost is None else Budget(settings.max_cost)
        self._workers: WeakKeyDictionary[object, Workers] = WeakKeyDictionary()

    def workers(self) -> Workers:
        """Return what bounds the threads of the rows that the running event loop awaits."""
        loop = current_token().native_token
        return self._workers.get(loop) or self._workers.setdefault(
            loop, Workers(2 * self.concurrency)
        )


class Pace:
    """Spaces requests evenly, retries included."""

    def __init__(self, per_minute: float) -> None:
        self._gap, self._next, self._lock = 60 / per_minute, 0.0, threading.Lock()

    def wait(self) -> None:
        with self._lock:
            turn = max(self._next, time.monotonic())
            self._next = turn + self._gap
        pause(turn - time.monotonic())


class Budget:
    """Lets a call go only if it, and all in flight, can end inside the limit."""

    def __init__(self, dollars: float) -> None:
        self.limit, self.spent = dollars, 0.0
        self._reserved: list[float] = []
        self._settled_at, self._lock = 0.0, threading.Lock()

    def reserve(self, cost: CostEstimate, fewest_tokens: int, patience: float) -> int:
        """Wait until a call's worst case fits, and return its reply's token limit, or raise.

        With no other call in flight, that shrinks to what the rest of the budget can buy.
        The wait ends if no call settles for ``patience`` seconds, since a sync caller may be
        blocking the very event loop that an async model's calls are on.
        """
        began = time.monotonic()
        while True:
            with self._lock:
                max_tokens = cost.tokens_within(
                    max(self.limit - self.spent - sum(self._reserved), 0)
                )
                if max_tokens == cost.max_tokens or (
                    not self._reserved and max_tokens >= fewest_tokens
                ):
                    self._reserved.append(cost.at(max_tokens))
                    return max_tokens
                if not self._reserved or time.monotonic() > max(began, self._settled_at) + patience:
                    raise over_budget(self.limit)
            pause(_POLL_SECONDS)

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
