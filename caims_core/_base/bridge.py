"""Runs async code for sync callers, and blocking code for async callers.

Every thread here is a daemon. With anyio's own worker threads, the process would outlive Ctrl-C
until the slowest call in flight had ended.
"""

import asyncio
import contextlib
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

import anyio
from anyio.lowlevel import current_token

from caims_core._base.lazy import PerProcess

T = TypeVar("T")
_IDLE_SECONDS = 30


def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="caims-loop", daemon=True).start()
    return loop


_loop = PerProcess(_start_loop)


def start(work: Callable[[], Awaitable[T]]) -> Future[T]:
    """Start async work on the package's own event loop. Cancelling the future cancels the work.

    anyio's portal would make the caller wait for the loop each time.
    """

    async def run() -> T:
        try:
            return await work()
        except (SystemExit, KeyboardInterrupt) as error:  # these would end the loop for everyone
            raise RuntimeError(f"{error!r} was raised inside a call") from error

    return asyncio.run_coroutine_threadsafe(run(), _loop.get())


def run_sync(work: Callable[[], Awaitable[T]]) -> T:
    """Run async work to its end. Safe inside a running loop, from any thread and after a fork."""
    if threading.current_thread().name == "caims-loop":
        raise RuntimeError("A model or a callback that a scorer is running must use score_async.")
    future = start(work)
    try:
        return future.result()
    finally:
        future.cancel()


class _Workers:
    """As many threads as there is work at once. A new one for each call costs much more CPU."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def submit(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="caims-call", daemon=True).start()

    def _serve(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_IDLE_SECONDS)()
            except Empty:
                if self._idle.acquire(blocking=False):  # else a job is on its way to this thread
                    return
            else:
                self._idle.release()


def _start_clerk() -> Callable[[Callable[[], None]], None]:
    """Return a way to give jobs to one thread, which does them in the order in which they came."""
    jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()

    def serve() -> None:
        while True:
            jobs.get()()

    threading.Thread(target=serve, name="caims-clerk", daemon=True).start()
    return jobs.put


_workers, _clerk = PerProcess(lambda: _Workers().submit), PerProcess(_start_clerk)


async def in_thread(work: Callable[[], T], *, in_turn: bool = False) -> T:
    """Run blocking work in another thread, which is left behind on cancellation.

    Work that is ``in_turn`` shares one thread, and so keeps its order.
    """
    done, outcome = anyio.Event(), Future[T]()
    loop: Any = current_token().native_token
    schedule = getattr(loop, "call_soon_threadsafe", None) or loop.run_sync_soon  # asyncio, trio

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)
        with contextlib.suppress(RuntimeError):  # the loop has closed
            schedule(done.set)

    (_clerk if in_turn else _workers).get()(run)
    await done.wait()
    return outcome.result()


async def gather(works: Sequence[Callable[[], Awaitable[T]]]) -> list[T]:
    """Run all at once and return the results in order. An error is raised bare, not in a group."""
    if len(works) == 1:
        return [await works[0]()]
    results: dict[int, T] = {}
    errors: list[Exception] = []

    async def run(index: int) -> None:
        try:
            results[index] = await works[index]()
        except Exception as error:
            errors.append(error)
            group.cancel_scope.cancel()

    async with anyio.create_task_group() as group:
        for index in range(len(works)):
            group.start_soon(run, index)
    if errors:
        raise errors[0]
    return [results[index] for index in range(len(works))]
