"""The reply cache: one SQLite file that any number of threads and processes can share.

A cache must never cost a score. When it cannot be read or written, it warns once and steps aside.
"""

import hashlib
import json
import logging
import os
import random
import sqlite3
import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from caims_core._base.errors import ConfigError

logger = logging.getLogger("caims")

FILE_NAME = "cache.sqlite3"
_MIGRATIONS = (  # append only: `user_version` counts those that a file has had
    """CREATE TABLE replies (
        key TEXT PRIMARY KEY, model TEXT NOT NULL, reply TEXT NOT NULL,
        checksum TEXT NOT NULL, created_at REAL NOT NULL)""",
    "CREATE TABLE batch_calls (key TEXT PRIMARY KEY, batch TEXT NOT NULL, attempt TEXT NOT NULL)",
)
_BUSY_SECONDS = 10

_lock = threading.RLock()
_connections: dict[Path, tuple[sqlite3.Connection, int]] = {}
_MAX_CONNECTIONS = 8


class ReplyCache:
    """Replies by key, and the open batches. Nothing is opened or created until the first use."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._exists = False
        self._given_up: set[str] = set()

    def get(self, key: str) -> str | None:
        self._exists = self._exists or os.path.exists(self.path)  # noqa: PTH110 (Path's can raise)
        if not self._exists:
            return None
        rows = self._run("read", "SELECT reply, checksum FROM replies WHERE key = ?", key)
        if not rows:
            return None
        reply, checksum = rows[0]
        if isinstance(reply, str) and checksum == _checksum(key, reply):
            return reply
        logger.warning(
            "An entry in the cache %s is damaged, so the judge is asked again.", self.path
        )
        return None

    def put(self, key: str, model: str, reply: str) -> None:
        statement = "INSERT OR REPLACE INTO replies VALUES (?, ?, ?, ?, ?)"
        self._run("written", statement, key, model, reply, _checksum(key, reply), time.time())

    def require_writable(self) -> None:
        """Raise unless the cache works. Without it, batches would be paid for and lost."""
        if self._given_up:
            raise ConfigError(f"The cache {self.path} cannot be used. Set CAIMS_CACHE_DIR.")
        self.forget_batch_call("")

    def record_batch(self, batch: str, attempts: Mapping[str, str]) -> None:
        """Note, all at once, which batch these calls went into and how each was sent."""
        rows = "SELECT key, ?, value FROM json_each(?)"
        self._insist(f"REPLACE INTO batch_calls {rows}", batch, json.dumps(attempts))

    def batch_of(self, key: str) -> tuple[str, str] | None:
        rows = self._insist("SELECT batch, attempt FROM batch_calls WHERE key = ?", key)
        return rows[0] if rows else None

    def forget_batch_call(self, key: str) -> None:
        self._insist("DELETE FROM batch_calls WHERE key = ?", key)

    def remove(self, *, before: float | None = None, model: str | None = None) -> int:
        """Delete replies, all of them by default, and return how many. Open batches are kept."""
        if not self.path.exists():
            return 0
        where = "(?1 IS NULL OR created_at < ?1) AND (?2 IS NULL OR model = ?2)"
        with _lock:
            self._insist(f"DELETE FROM replies WHERE {where}", before, model)
            removed: int = self._insist("SELECT changes()")[0][0]
            self._insist("VACUUM")
            self._insist("PRAGMA wal_checkpoint(TRUNCATE)")
        return removed

    def is_sound(self) -> bool:
        """False for a damaged file, or one from a later version. One that is busy is sound."""
        try:
            return not self.path.exists() or self._execute("PRAGMA quick_check") == [("ok",)]
        except (sqlite3.Error, OSError) as error:
            return "locked" in str(error)

    def delete_files(self) -> None:
        """For a cache that is too damaged to open."""
        with _lock:
            _close_all()
            try:
                for suffix in ("", "-wal", "-shm"):
                    Path(f"{self.path}{suffix}").unlink(missing_ok=True)
            except OSError as error:
                raise ConfigError(f"Cannot delete {self.path}: {error.strerror}.") from None

    def _insist(self, statement: str, *values: object) -> list[Any]:
        try:
            return self._execute(statement, *values)
        except (sqlite3.Error, OSError) as error:
            raise ConfigError(
                f"The cache {self.path} cannot be used ({error}). Run `caims cache clear` or set "
                "CAIMS_CACHE_DIR."
            ) from error

    def describe(self) -> dict[str, Any]:
        """Return the path, the replies by model, the open batches, the size, and any problem."""
        models: dict[str, int] = {}
        batches: list[str] = []
        size, problem = 0, None
        try:
            if self.path.exists():
                models = dict(self._execute("SELECT model, count(*) FROM replies GROUP BY model"))
                batches = [
                    row[0] for row in self._execute("SELECT DISTINCT batch FROM batch_calls")
                ]
                size = sum(part.stat().st_size for part in self.path.parent.glob(f"{FILE_NAME}*"))
            nearest = next(path for path in (self.path, *self.path.parents) if path.exists())
            if not os.access(nearest, os.W_OK) or (nearest != self.path and nearest.is_file()):
                problem = f"cannot be written, because of {nearest}"
        except (sqlite3.Error, OSError) as error:
            problem = f"cannot be read: {error}"
        found = {
            "replies": sum(models.values()),
            "models": models,
            "batches": batches,
            "bytes": size,
        }
        return {"path": str(self.path), **found, "problem": problem}

    def _execute(self, statement: str, *values: object) -> list[Any]:
        with _lock:
            return _connection(self.path).execute(statement, values).fetchall()

    def _run(self, action: str, statement: str, *values: object) -> list[tuple[object, ...]]:
        if action in self._given_up:
            return []
        try:
            return self._execute(statement, *values)
        except (sqlite3.Error, OSError) as error:
            if not self._given_up:
                logger.warning(
                    "The cache %s cannot be %s (%s). Scoring goes on, but these calls will be paid "
                    "for again next time. Run `caims cache clear` or set CAIMS_CACHE_DIR.",
                    *(self.path, action, error),
                )
            self._given_up.add(action)
            return []


def _checksum(key: str, reply: str) -> str:
    return hashlib.sha256(f"{key}{reply}".encode()).hexdigest()[:16]


def _connection(path: Path) -> sqlite3.Connection:
    """Return this process's connection, opening a new one if the file was deleted or replaced."""
    if path in _connections:
        connection, inode = _connections[path]
        with suppress(OSError):
            if path.stat().st_ino == inode:
                return connection
        _connections.pop(path)[0].close()
    if len(_connections) >= _MAX_CONNECTIONS:
        _close_all()
    path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)  # replies quote users' text
    _connections[path] = (_open(path), path.stat().st_ino)
    return _connections[path][0]


def _open(path: Path) -> sqlite3.Connection:
    # Switching to WAL ignores the busy timeout, so processes that create the file at the same
    # moment get a lock error and have to try again.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        connection = sqlite3.connect(
            path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        try:
            _prepare(connection)
        except sqlite3.Error as error:
            connection.close()
            if "locked" not in str(error) or time.monotonic() > deadline:
                raise
            time.sleep(random.uniform(0.005, 0.05))
        else:
            return connection


def _prepare(connection: sqlite3.Connection) -> None:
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


def _close_all() -> None:
    while _connections:
        _connections.popitem()[1][0].close()


def _before_fork() -> None:
    # SQLite's record of its file locks would be copied to the child, but the locks would not.
    _lock.acquire()
    _close_all()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_lock.release, after_in_child=_lock.release
    )
