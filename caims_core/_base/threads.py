"""Runs blocking work side by side: in input order for a sync caller, or awaited by an async one.

A row is scored by ordinary blocking code on one thread. Only a model that is itself async needs an
event loop, and `on_loop` hands its call back to the loop of whoever awaits the row.

Every thread here is a daemon. With the standard library's workers or anyio's, the process would
outlive Ctrl-C until the slowest call in flight had ended.
"""

import asyncio
import math
import os
import threading
import time
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, TypeVar, cast

import anyio
from anyio.lowlevel import current_token

T = TypeVar("T")
_POLL_SECONDS = 0.2  # how soon a waiting thread sees that it was stopped, or on Windows, Ctrl-C
_IDLE_SECONDS = 30
_GRACE_SECONDS = 1.5
_WINDOW = 128
"""How many times more results may wait behind a slow job than jobs may run."""


class Stopped(BaseException):
    """Nobody waits for this work any longer."""


class OutOfTime(BaseException):
    """The `time_limit` has passed."""


class PerProcess(Generic[T]):
    """Made once in each process. A child keeps its parent's copy, unused and unclosed."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._values: dict[int, T] = {}
        self._locks: dict[int, threading.Lock] = {}  # a fork can copy a lock that is held

    def get(self) -> T:
        pid = os.getpid()
        if pid not in self._values:
            with self._locks.setdefault(pid, threading.Lock()):
                if pid not in self._values:
                    self._values[pid] = self._make()
        return self._values[pid]


class _Loop(NamedTuple):
    native: object
    call_soon: Callable[[Callable[[], object]], object]
    start: Callable[[Callable[[], Awaitable[None]]], object]


class _Scope(NamedTuple):
    """What a task inherits from the one that started it."""

    stops: tuple[threading.Event, ...] = ()
    loop: _Loop | None = None
    deadline: float = math.inf


_OUTERMOST = _Scope()
_scope: ContextVar[_Scope] = ContextVar("caims_scope", default=_OUTERMOST)


def check_stopped() -> None:
    scope = _scope.get()
    if any(stop.is_set() for stop in scope.stops):
        raise Stopped
    if time.monotonic() >= scope.deadline:
        raise OutOfTime


@contextmanager
def time_limit(deadline: float) -> Iterator[None]:
    """Have every wait inside raise `OutOfTime` at this value of `time.monotonic`."""
    token = _scope.set(_scope.get()._replace(deadline=deadline))
    try:
        yield
    finally:
        _scope.reset(token)


def seconds_left(most: float) -> float:
    return max(min(most, _scope.get().deadline - time.monotonic()), 0.001)


def wait(is_over: Callable[[float], object]) -> None:
    """Block until a function such as `Event.wait`, which takes a timeout, returns true."""
    while not is_over(seconds_left(_POLL_SECONDS)):
        check_stopped()


def pause(seconds: float) -> None:
    end = time.monotonic() + seconds
    while (left := end - time.monotonic()) > 0:
        time.sleep(seconds_left(min(left, _POLL_SECONDS)))
        check_stopped()


class Slots:
    """A semaphore whose size can change, and whose wait ends when the task is stopped."""

    def __init__(self, size: float) -> None:
        self.size, self.taken, self._freed = size, 0, threading.Condition()

    def __enter__(self) -> None:
        with self._freed:
            wait(partial(self._freed.wait_for, lambda: self.taken + 1 <= self.size))
            self.taken += 1

    def __exit__(self, *_: object) -> None:
        with self._freed:
            self.taken -= 1
            self._freed.notify(2)  # the size may have grown by one


class _Threads:
    """As many threads as there is work at once. A new one for each job costs much more CPU."""

    def __init__(self) -> None:
        self._jobs: SimpleQueue[Callable[[], None]] = SimpleQueue()
        self._idle = threading.Semaphore(0)

    def run(self, job: Callable[[], None]) -> None:
        self._jobs.put(job)
        if not self._idle.acquire(blocking=False):
            threading.Thread(target=self._serve, name="caims-worker", daemon=True).start()

    def _serve(self) -> None:
        while True:
            try:
                self._jobs.get(timeout=_IDLE_SECONDS)()
            except Empty:
                if self._idle.acquire(blocking=False):  # else a job is on its way to this thread
                    return
            else:
                self._idle.release()


_threads = PerProcess(_Threads)


class Task(Future[T]):
    """Work for another thread. A call that it has sent still ends, and is cached, after `stop`."""

    def __init__(self, work: Callable[[], T], loop: _Loop | None = None) -> None:
        super().__init__()
        self._work, self._stop, self._context = work, threading.Event(), copy_context()
        outer = _scope.get()
        scope = outer._replace(stops=(*outer.stops, self._stop), loop=loop or outer.loop)
        self._context.run(_scope.set, scope)

    def run(self) -> None:
        if self.set_running_or_notify_cancel():
            try:
                self.set_result(self._context.run(self._work))
            except BaseException as error:
                self.set_exception(error)

    def stop(self) -> None:
        self._stop.set()
        self.cancel()


class Workers:
    """Starts tasks in the order given, so many at once. One that waits holds no thread."""

    def __init__(self, at_once: float = math.inf) -> None:
        self._free, self._waiting, self._lock = at_once, deque[Task[Any]](), threading.Lock()

    def start(self, task: Task[T]) -> Task[T]:
        with self._lock:
            self._waiting.append(task)
            if not self._free:
                return task
            self._free -= 1
        _threads.get().run(self._work)
        return task

    def _work(self) -> None:
        while True:
            with self._lock:
                if not self._waiting:
                    self._free += 1
                    return
                task = self._waiting.popleft()
            task.run()


def in_order(
    jobs: Iterable[T | Callable[[], T]],
    at_once: int,
    rescue: Callable[[int, T], None] | None = None,
) -> Generator[T, None, None]:
    """Yield the jobs' results, lazily. The first error, or the caller's leaving, stops the rest.

    On such an end, ``rescue`` is given the results that were finished but stood behind one that
    was not, each with its place in the input. A job that is not callable is its own result.
    """
    run, source = _Schedule[T](at_once), iter(jobs)
    try:
        while run.error is None and (run.queue or not run.is_exhausted):
            if run.queue and run.queue[0].done():
                if (error := run.queue[0].exception()) is None:
                    yield run.queue.popleft().result()
                run.error = run.error or error
            elif run.can_take():
                run.take(source)
            else:
                run.wait()
        if run.error is not None:
            run.wait_for_stragglers()
            while run.queue and _succeeded(run.queue[0]):
                yield run.queue.popleft().result()
        if error := run.error or run.source_error:
            raise error
    finally:
        for future in reversed(run.queue):
            if isinstance(future, Task):
                future.stop()
        for place, future in enumerate(run.queue, run.taken - len(run.queue)):
            if rescue is not None and _succeeded(future):
                rescue(place, future.result())


def side_by_side(jobs: Sequence[Callable[[], T]], at_once: int) -> list[T]:
    """A single job runs on the caller's own thread."""
    return [jobs[0]()] if len(jobs) == 1 else list(in_order(cast(Any, jobs), at_once))


class _Schedule(Generic[T]):
    def __init__(self, at_once: int) -> None:
        self.queue: deque[Future[T]] = deque()
        self.error: BaseException | None = None
        self.source_error: Exception | None = None
        self.is_exhausted, self.taken = False, 0
        self._at_once, self._open, self._workers = at_once, 0, Workers(at_once)
        self._changed = threading.Condition()

    def can_take(self) -> bool:
        has_space = self._open < 2 * self._at_once and len(self.queue) < _WINDOW * self._at_once
        return has_space and not self.is_exhausted

    def take(self, source: Iterator[T | Callable[[], T]]) -> None:
        try:
            job = next(source)
        except Exception as error:  # jobs already started are paid for, so they finish first
            self.source_error = None if isinstance(error, StopIteration) else error
            self.is_exhausted = True
            return
        self.taken += 1
        if not callable(job):
            self.queue.append(Future())
            self.queue[-1].set_result(job)
            return
        with self._changed:
            self._open += 1
        self.queue.append(task := Task(job))
        task.add_done_callback(self._finished)
        self._workers.start(task)

    def wait(self) -> None:
        def can_go_on() -> bool:
            return self.can_take() or self.queue[0].done() or self.error is not None

        with self._changed:
            wait(partial(self._changed.wait_for, can_go_on))

    def wait_for_stragglers(self) -> None:
        """Give the calls in flight, which are paid for, a moment to be saved."""
        for future in self.queue:
            future.cancel()  # which leaves alone one that has begun
        with self._changed:
            self._changed.wait_for(lambda: self._open == 0, timeout=_GRACE_SECONDS)

    def _finished(self, future: Future[T]) -> None:
        with self._changed:
            self._open -= 1
            if self.error is None and not future.cancelled():
                self.error = future.exception()
            # While plenty of jobs are left the caller sleeps on: waking it for each costs CPU.
            if self.error is not None or 2 * self._open <= 3 * self._at_once:
                self._changed.notify()


def _succeeded(future: Future[T]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


async def in_thread(work: Callable[[], T], workers: Workers | None = None) -> T:
    """Await blocking work, under asyncio or trio, and meanwhile run what it gives to `on_loop`.

    Those calls are children of the awaiting task, so a host sees them as its sample's own.
    """
    native: Any = current_token().native_token
    schedule = getattr(native, "call_soon_threadsafe", None) or native.run_sync_soon
    asked, woken = deque[Any](), anyio.Event()

    def call_soon(action: Callable[[], object]) -> None:
        with suppress(RuntimeError):  # the loop has closed
            schedule(action)

    def wake(*_: object) -> None:
        call_soon(lambda: woken.set())

    def start(call: Callable[[], Awaitable[None]]) -> None:
        asked.append(call)
        wake()

    task = Task(work, _Loop(native, call_soon, start))
    task.add_done_callback(wake)
    try:
        (workers or Workers()).start(task)
        async with anyio.create_task_group() as calls:
            while not task.done():
                await woken.wait()
                woken = anyio.Event()
                while asked:
                    calls.start_soon(asked.popleft())
            calls.cancel_scope.cancel()
    finally:
        task.stop()
    return task.result()


def _start_own_loop() -> _Loop:
    """A sync caller's own loop, as in a notebook, is blocked and must not be patched."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="caims-loop", daemon=True).start()

    def start(call: Callable[[], Any]) -> None:
        if threading.current_thread().name == "caims-loop":
            raise RuntimeError("A model that a scorer is running must use score_async.")
        asyncio.run_coroutine_threadsafe(call(), loop)

    return _Loop(loop, loop.call_soon_threadsafe, start)


_own_loop = PerProcess(_start_own_loop)


def awaiting_loop() -> object | None:
    """Return the event loop that awaits this thread's work, or None for a sync caller."""
    loop = _scope.get().loop
    return None if loop is None else loop.native


def on_loop(work: Callable[[], Awaitable[T]]) -> T:
    """Run async work on the loop that awaits this thread, or else on our own, and wait for it."""
    loop, outcome, ended = _scope.get().loop or _own_loop.get(), Future[T](), threading.Event()

    async def call() -> None:
        _scope.set(_OUTERMOST)
        with anyio.CancelScope() as scope, suppress(InvalidStateError):
            outcome.add_done_callback(lambda _: loop.call_soon(scope.cancel))
            try:
                outcome.set_result(await work())
            except Exception as error:
                outcome.set_exception(error)
            except SystemExit as error:  # it would end the loop for everyone
                outcome.set_exception(RuntimeError(f"{error!r} was raised inside a call"))
            finally:
                ended.set()

    loop.start(call)
    try:
        wait(ended.wait)
        if not outcome.done():
            raise Stopped
        return outcome.result()
    finally:
        outcome.cancel()


def called_on_loop(callback: Callable[..., None] | None) -> Callable[..., None] | None:
    """Wrap an async caller's callback, which expects to run on that caller's loop."""

    async def call(*arguments: object) -> None:
        assert callback is not None
        callback(*arguments)

    return callback and (lambda *arguments: on_loop(partial(call, *arguments)))
