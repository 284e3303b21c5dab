"""Values that are made on first use and must not cross a fork or an event loop."""

import os
import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

from anyio.lowlevel import RunVar

T = TypeVar("T")


class PerProcess(Generic[T]):
    """Made once in each process. A child keeps its parent's copy, unused and unclosed."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}
        self._locks: dict[int, threading.Lock] = {}  # a fork can copy a lock that is held

    @property
    def ready(self) -> bool:
        return os.getpid() in self._values

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            with self._locks.setdefault(pid, threading.Lock()):
                if pid not in self._values:
                    self._values[pid] = self._make()
        return self._values[pid]


_loop_values: RunVar[WeakKeyDictionary[object, Any]] = RunVar("caims_loop_values")


class PerLoop(Generic[T]):
    """Made once in each event loop, because locks and events belong to one."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make

    def get(self) -> T:
        try:
            values = _loop_values.get()
        except LookupError:
            _loop_values.set(values := WeakKeyDictionary())
        if self not in values:
            values[self] = self._make()
        value: T = values[self]
        return value
