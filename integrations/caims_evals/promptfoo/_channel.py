"""Finds or starts the run's worker, at a Unix socket in a folder that only its owner can enter."""

import fcntl
import hashlib
import json
import os
import socket
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any


def ask_worker(request: dict[str, Any]) -> dict[str, Any] | None:
    """Return the worker's response, or None if there is no worker to be had."""
    run = os.getppid()
    for _ in range(2):  # the first may meet a worker that is just leaving
        with suppress(OSError, ValueError), _connect(run) as connection:
            connection.sendall(json.dumps(request).encode() + b"\n")
            response: dict[str, Any] = json.loads(connection.makefile("rb").readline())
            return response
        if os.getppid() != run:
            sys.exit("promptfoo has ended.")
    return None


def _address(run: int) -> str:
    """Name the socket after all that could change a result, the keys included."""
    folder = os.path.join(os.environ.get("TMPDIR") or "/tmp", f"caims-{os.getuid()}")
    with suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    found = os.lstat(folder)
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not private")
    identity = [run, sys.executable, __file__, os.getcwd(), sorted(os.environ.items())]
    return os.path.join(folder, hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:24])


@contextmanager
def folder_lock(address: str) -> Iterator[None]:
    """Let one process at a time create or remove a socket."""
    descriptor = os.open(os.path.dirname(address), os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _connect(run: int) -> socket.socket:
    address = _address(run)
    with folder_lock(address):
        try:
            return _dial(address)
        except (FileNotFoundError, ConnectionRefusedError):
            _start_worker(address, run)
            return _dial(address)


def _dial(address: str) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(address)
    except OSError:
        connection.close()
        raise
    return connection


def _start_worker(address: str, run: int) -> None:
    """Listen first and hand the socket over, so that callers queue while the worker starts."""
    import subprocess

    with suppress(FileNotFoundError):
        os.unlink(address)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        os.chmod(address, 0o600)
        listener.listen(128)
        arguments = [str(listener.fileno()), str(run)]
        subprocess.Popen(
            [sys.executable, "-P", "-m", "caims_evals.promptfoo._worker", *arguments],
            pass_fds=[listener.fileno()],
            stdin=subprocess.DEVNULL,  # promptfoo waits until an assertion's pipes are closed
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
