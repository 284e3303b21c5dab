"""Runs many jobs at once for a sync caller: lazily, in bounded memory, and in input order."""

import threading
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from typing import Generic, TypeVar

from caims_core._base.bridge import start

T = TypeVar("T")
_GRACE_SECONDS = 1.5
_WINDOW = 64
"""How many times more results may wait behind a slow job than jobs may run."""


def in_order(
    jobs: Iterable[T | Callable[[], Awaitable[T]]],
    *,
    running: int,
    rescue: Callable[[int, T], None] | None = None,
) -> Generator[T, None, None]:
    """Yield the jobs' results. The first error, or the caller's leaving, cancels the rest.

    On such an end, ``rescue`` is given the results that were finished but stood behind one that
    was not, each with its place in the input. A job that is not callable is its own result.
    """
    run = _Jobs[T](running)
    source = iter(jobs)
    try:
        while run.error is None:
            if run.queue and run.queue[0].done():
                if run.queue[0].exception() is None:
                    yield run.queue.popleft().result()
                else:
                    run.error = run.queue[0].exception()
            elif run.has_room() and not run.exhausted:
                run.take(source)
            elif run.queue:
                run.wait()
            else:
                break
        if run.error is not None:
            run.wait_for_stragglers()
            while run.queue and _succeeded(run.queue[0]):
                yield run.queue.popleft().result()
        if error := run.error or run.source_error:
            raise error
    finally:
        for place, future in enumerate(run.queue, run.taken - len(run.queue)):
            if not future.cancel() and rescue is not None and _succeeded(future):
                rescue(place, future.result())


class _Jobs(Generic[T]):
    def __init__(self, running: int) -> None:
        self.queue: deque[Future[T]] = deque()
        self.error: BaseException | None = None
        self.source_error: Exception | None = None
        self.exhausted, self.taken = False, 0
        self._running, self._active = running, 0
        self._changed = threading.Condition()

    def has_room(self) -> bool:
        return self._active < self._running and len(self.queue) < self._running * _WINDOW

    def take(self, source: Iterator[T | Callable[[], Awaitable[T]]]) -> None:
        try:
            job = next(source)
        except Exception as error:  # jobs already started are paid for, so they finish first
            self.source_error = None if isinstance(error, StopIteration) else error
            self.exhausted = True
            return
        self.taken += 1
        if not callable(job):
            self.queue.append(Future())
            self.queue[-1].set_result(job)
            return
        with self._changed:
            self._active += 1
        self.queue.append(start(job))
        self.queue[-1].add_done_callback(self._finished)

    def wait(self) -> None:
        def can_go_on() -> bool:
            can_take = self.has_room() and not self.exhausted
            return can_take or self.queue[0].done() or self.error is not None

        with self._changed:
            self._changed.wait_for(can_go_on, timeout=0.5)  # Windows sees Ctrl-C between waits

    def wait_for_stragglers(self) -> None:
        """Give the calls in flight, which are paid for, a moment to be saved."""
        with self._changed:
            self._changed.wait_for(lambda: self._active == 0, timeout=_GRACE_SECONDS)

    def _finished(self, future: Future[T]) -> None:
        with self._changed:
            self._active -= 1
            if self.error is None and not future.cancelled():
                self.error = future.exception()
            # While plenty of jobs are left the caller sleeps on: waking it for each costs CPU.
            if self.error is not None or 4 * self._active <= 3 * self._running:
                self._changed.notify()


def _succeeded(future: Future[T]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None
