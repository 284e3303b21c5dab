"""Runs async code for sync callers, and blocking code for async callers.

Every thread here is a daemon. With anyio's own worker threads, the process would outlive Ctrl-C
until the slowest call in flight had ended.
"""

import contextlib
import threading
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from typing import Any, TypeVar

import anyio
from anyio.from_thread import BlockingPortal
from anyio.lowlevel import current_token

from caims_core._base.lazy import PerProcess

T = TypeVar("T")


def _start_portal() -> BlockingPortal:
    started: Future[BlockingPortal] = Future()

    async def serve() -> None:
        async with BlockingPortal() as portal:
            started.set_result(portal)
            await portal.sleep_until_stopped()

    threading.Thread(target=anyio.run, args=(serve,), name="caims-loop", daemon=True).start()
    return started.result()


_portal = PerProcess(_start_portal)


def start(work: Callable[[], Awaitable[T]]) -> Future[T]:
    """Start async work on the package's own event loop. Cancelling the future cancels the work."""
    return _portal.get().start_task_soon(work)


def run_sync(work: Callable[[], Awaitable[T]]) -> T:
    """Run async work to its end. Safe inside a running loop, from any thread and after a fork."""
    future = start(work)
    try:
        return future.result()
    finally:
        future.cancel()


async def in_thread(work: Callable[[], T]) -> T:
    """Run blocking work in a thread of its own, which is left behind on cancellation."""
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

    threading.Thread(target=run, name="caims-call", daemon=True).start()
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
