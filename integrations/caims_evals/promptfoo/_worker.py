"""The warm process that grades for one run. Arguments: a listening socket, and promptfoo's pid."""

import json
import logging
import os
import socket
import sys
import threading
import time
from concurrent.futures import TimeoutError as StillRunning
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import Empty, SimpleQueue

from caims_core._base import Task, Workers
from caims_evals.promptfoo._channel import folder_lock
from caims_evals.promptfoo._grading import respond

_IDLE_SECONDS = 45  # `promptfoo eval --watch` and `promptfoo view` outlive their runs
_TICK_SECONDS = 0.25
_holds_quota = threading.Event()  # then it never leaves idle, which would renew the budget


class _QueuedWarnings(logging.Handler):
    """The worker has no terminal, so a warning goes out with the next response."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._queue: SimpleQueue[str] = SimpleQueue()

    def emit(self, record: logging.LogRecord) -> None:
        self._queue.put(record.getMessage())

    def take(self) -> list[str]:
        taken: list[str] = []
        with suppress(Empty):
            while True:
                taken.append(self._queue.get_nowait())
        return taken


def _serve(connection: socket.socket, warnings: _QueuedWarnings) -> None:
    with connection, suppress(OSError, ValueError):
        request = json.loads(connection.makefile("rb").readline())
        grading = Workers().start(Task(partial(respond, request, _holds_quota.set)))
        while True:
            try:
                response = grading.result(_TICK_SECONDS) | {"warnings": warnings.take()}
            except StillRunning:
                if _has_hung_up(connection):
                    grading.stop()
                    return
            else:
                connection.sendall(json.dumps(response).encode() + b"\n")
                return


def _has_hung_up(connection: socket.socket) -> bool:
    try:
        return connection.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError:
        return False
    with suppress(OSError):  # a process that has ended keeps its pid until it is waited for
        return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
    return True


def main(listener: socket.socket, run: int) -> None:
    logging.getLogger("caims").addHandler(warnings := _QueuedWarnings())
    listener.settimeout(_TICK_SECONDS)
    serving: list[threading.Thread] = []
    busy_at = time.monotonic()
    while _is_running(run) and (
        _holds_quota.is_set() or time.monotonic() - busy_at < _IDLE_SECONDS
    ):
        with suppress(TimeoutError):
            connection = listener.accept()[0]
            serving.append(
                threading.Thread(target=_serve, args=(connection, warnings), daemon=True)
            )
            serving[-1].start()
            busy_at = time.monotonic()
        if serving := [thread for thread in serving if thread.is_alive()]:
            busy_at = time.monotonic()
    with suppress(OSError), folder_lock(listener.getsockname()):
        Path(listener.getsockname()).unlink()


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]))
    os._exit(0)  # replies are saved as they come, and unloading an SDK takes a while
