"""The cache's SQLite file, which any number of threads and processes can share."""

import os
import random
import sqlite3
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from caims_core._base.errors import ConfigError

_MIGRATIONS = (  # append only: `user_version` counts those that a file has had
    """CREATE TABLE replies (
        key TEXT PRIMARY KEY, model TEXT NOT NULL, reply TEXT NOT NULL,
        checksum TEXT NOT NULL, created_at REAL NOT NULL)""",
    "CREATE TABLE batch_calls (key TEXT PRIMARY KEY, batch TEXT NOT NULL, attempt TEXT NOT NULL)",
)
FIX = "Run `caims cache clear` or set CAIMS_CACHE_DIR."
BUSY_SECONDS = 10
_jitter = random.SystemRandom()


class CacheFile:
    """Nothing is opened or created until the first statement."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / "cache.sqlite3"
        self._connection: sqlite3.Connection | None = None
        self._inode = 0
        with _lock:
            _files.add(self)

    def execute(self, statement: str, *values: object, wait: float = BUSY_SECONDS) -> list[Any]:
        """Run a statement, and wait up to ``wait`` seconds for another process's lock.

        We do the waiting, because SQLite's own would hold up this process's other threads too.
        """
        deadline = time.monotonic() + wait
        while True:
            try:
                with _lock:
                    return self._connect().execute(statement, values).fetchall()
            except sqlite3.Error as error:
                if not is_locked(error) or time.monotonic() >= deadline:
                    raise
            time.sleep(_jitter.uniform(0.001, 0.02))

    def require(self, statement: str, *values: object) -> list[Any]:
        """Run a statement whose failure must stop the command."""
        try:
            return self.execute(statement, *values)
        except (sqlite3.Error, OSError) as error:
            raise ConfigError(f"The cache {self.path} cannot be used ({error}). {FIX}") from error

    def close(self) -> None:
        with _lock:
            if self._connection is not None:
                self._connection.close()
            self._connection = None

    def _connect(self) -> sqlite3.Connection:
        """Return the connection, or a new one if the file was deleted or replaced."""
        with suppress(OSError):
            if self._connection is not None and self.path.stat().st_ino == self._inode:
                return self._connection
        self.close()
        self.path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)  # replies quote users' text
        # To read a file in WAL mode SQLite makes two more beside it, unless it is "immutable".
        is_sealed = not (os.access(self.path.parent, os.W_OK) or Path(f"{self.path}-wal").exists())
        address = self.path.absolute().as_uri() + "?immutable=1" * is_sealed
        connection = sqlite3.connect(
            address, uri=True, timeout=0, isolation_level=None, check_same_thread=False
        )
        try:
            _migrate(connection)
        except sqlite3.Error:
            connection.close()
            raise
        self._connection, self._inode = connection, self.path.stat().st_ino
        return connection


def is_locked(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


def _migrate(connection: sqlite3.Connection) -> None:
    if _version(connection) < len(_MIGRATIONS):
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("BEGIN IMMEDIATE")
        for migration in _MIGRATIONS[_version(connection) :]:
            connection.execute(migration)
        connection.execute(f"PRAGMA user_version = {len(_MIGRATIONS)}")
        connection.execute("COMMIT")
    connection.execute("PRAGMA synchronous = NORMAL")


def _version(connection: sqlite3.Connection) -> int:
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > len(_MIGRATIONS):
        raise sqlite3.DatabaseError("a later version of caims-evals wrote it")
    return version


def _before_fork() -> None:
    # SQLite's record of its file locks would be copied to the child, but the locks would not.
    _lock.acquire()
    for file in _files:
        file.close()


_lock = threading.RLock()
_files: WeakSet[CacheFile] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_lock.release, after_in_child=_lock.release
    )
