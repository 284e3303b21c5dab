"""What outlives a run: calls in flight, back-off, models' clients, and the reply stores."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

import anyio

from caims_core._base.cache import ReplyCache
from caims_core._base.lazy import PerLoop, PerProcess
from caims_core._base.settings import Settings, is_given
from caims_core._models.backend import Backend
from caims_core._models.backoff import Backoff
from caims_core._models.call import Outcome
from caims_core._models.names import resolve_model
from caims_core._models.protocol import ChatModel
from caims_core._models.quota import Quota

T = TypeVar("T")
_KEPT = 64


@dataclass
class Flight:
    landed: anyio.Event = field(default_factory=anyio.Event)
    outcome: Outcome[Any] | None = None
    """Stays None if the call was never made, so that a waiting caller makes its own."""


class Traffic:
    """One event loop's calls."""

    def __init__(self) -> None:
        self.flights: dict[Hashable, Flight] = {}
        self.cpu = anyio.Semaphore(1, fast_acquire=True)
        self._backoffs: WeakKeyDictionary[Backend, Backoff] = WeakKeyDictionary()

    def backoff(self, model: Backend) -> Backoff:
        return self._backoffs.get(model) or self._backoffs.setdefault(model, Backoff())


class Runtime:
    """Lets runs share what they have learned, even where a host builds its metric for each case."""

    def __init__(self) -> None:
        self.traffic = PerLoop(Traffic)
        self._in_use: WeakValueDictionary[Hashable, Any] = WeakValueDictionary()
        self._recent: dict[Hashable, Any] = {}
        self._lock = PerProcess(threading.RLock)

    def model(self, given: str | ChatModel, settings: Settings) -> Backend:
        """Return the one model of its identity, with its client and its negotiated parameters."""
        model = resolve_model(given, settings)
        if model.identity is None:
            return model
        timeout = settings.timeout if is_given(settings, "timeout") else None
        key = type(model), model.identity, timeout, str(settings.prices)
        return self.shared(key, lambda: model, keep=isinstance(given, str))  # theirs can be huge

    def cache(self, settings: Settings) -> ReplyCache | None:
        folder = settings.cache_dir
        return self.shared(folder, lambda: ReplyCache(folder)) if settings.cache else None

    def quota(self, settings: Settings, host_run: Hashable) -> Quota:
        """Return the quota that all the metrics of one host's run draw on."""
        key = (
            Quota,
            host_run,
            settings.cache_dir,
            settings.concurrency,
            settings.rpm,
            settings.max_cost,
        )
        return self.shared(key, lambda: Quota(settings))

    def shared(self, key: Hashable, make: Callable[[], T], *, keep: bool = True) -> T:
        """Return the object with this key. It lives while in use, and longer with ``keep``."""
        with self._lock.get():
            found: T = self._in_use.get(key) or self._in_use.setdefault(key, make())
            if keep:
                self._recent[key] = self._recent.pop(key, found)
                if len(self._recent) > _KEPT:
                    del self._recent[next(iter(self._recent))]
            return found


default_runtime = PerProcess(Runtime).get
