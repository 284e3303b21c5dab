"""The reply cache: one SQLite file, which any number of threads and processes can share.

A cache must never cost a score. When it cannot be read or written, it warns once and steps aside.
"""

import atexit
import hashlib
import logging
import os
import random
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

from caims_core._base.chat_parts import loaded
from caims_core._base.errors import ConfigError
from caims_core._base.threads import PerProcess
from caims_core._base.values import dig

logger = logging.getLogger("caims")
_PATIENCE = 0.5  # seconds that one row waits for a lock, which other scorers hold far more briefly
_MOST_UNSAVED = _MOST_IN_MEMORY = 10_000


class ReplyCache:
    """Replies by key. While another process holds the write lock, new ones wait in memory."""

    def __init__(self, folder: Path) -> None:
        self.file = CacheFile(folder)
        self.has_failed = self._exists = False
        self._unsaved: dict[str, tuple[str, str]] = {}
        self._retrying = PerProcess(threading.Lock)

    def get(self, key: str) -> str | None:
        if unsaved := self._unsaved.get(key):
            return unsaved[1]
        self._exists = self._exists or os.path.exists(self.file.path)  # noqa: PTH110 (Path's can raise)
        if not self._exists:
            return None
        try:
            statement = "SELECT reply, checksum FROM replies WHERE key = ?"
            rows = self.file.execute(statement, key, wait=0 if self.has_failed else BUSY_SECONDS)
        except (sqlite3.Error, OSError) as error:
            self._warn("read", error)
            return None
        for reply, checksum in rows:
            if isinstance(reply, str) and checksum == _checksum(key, reply):
                return reply
            logger.warning(
                "An entry in the cache %s is damaged, so the judge is asked again.", self.file.path
            )
        return None

    def latest(self, model: str, most: int) -> list[str]:
        statement = "SELECT reply FROM replies WHERE model = ? ORDER BY rowid DESC LIMIT ?"
        with suppress(sqlite3.Error, OSError):
            if self.file.path.exists():
                return [reply for (reply,) in self.file.execute(statement, model, most)]
        return []

    def put(self, key: str, model: str, reply: str) -> None:
        if self._write(key, model, reply, 0 if self._unsaved else _PATIENCE):
            return
        if len(self._unsaved) >= _MOST_UNSAVED:
            self._warn("written", "another process keeps it locked")
            return
        self._unsaved[key] = model, reply
        if not self._retrying.get().locked():
            threading.Thread(target=self._retry, name="caims-cache", daemon=True).start()

    def flush(self) -> None:
        """Save the replies that wait in memory, or warn that they will be lost."""
        if not self._catch_up(BUSY_SECONDS):
            self._warn("written", "another process keeps it locked")

    def _retry(self) -> None:
        while self._unsaved:
            with self._retrying.get():
                atexit.register(self.flush)
                self._catch_up(BUSY_SECONDS)
                atexit.unregister(self.flush)

    def _catch_up(self, wait: float) -> bool:
        for key, (model, reply) in self._unsaved.copy().items():
            if not self._write(key, model, reply, wait):
                return False
            self._unsaved.pop(key, None)
        return True

    def _write(self, key: str, model: str, reply: str, wait: float) -> bool:
        """Return False if the file is locked, which is the one failure that passes by itself."""
        row = key, model, reply, _checksum(key, reply), time.time()
        try:
            self.file.execute("REPLACE INTO replies VALUES (?, ?, ?, ?, ?)", *row, wait=wait)
        except (sqlite3.Error, OSError) as error:
            if is_locked(error):
                return False
            self._warn("written", error)
        else:
            self.has_failed = False
        return True

    def _warn(self, action: str, cause: object) -> None:
        has_warned, self.has_failed = self.has_failed, True
        if not has_warned:
            logger.warning(
                "The cache %s cannot be %s (%s). Scoring goes on, but these calls will be paid "
                "for again next time. %s",
                *(self.file.path, action, cause, FIX),
            )


class MemoryCache(ReplyCache):
    """Reads the file too, but keeps new replies in memory only, so they leave no text on disk."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._kept: OrderedDict[str, tuple[str, str]] = OrderedDict()

    def get(self, key: str) -> str | None:
        return kept[1] if (kept := self._kept.get(key)) else super().get(key)

    def latest(self, model: str, most: int) -> list[str]:
        own = [reply for name, reply in list(self._kept.values())[::-1] if name == model]
        return own[:most] or super().latest(model, most)

    def put(self, key: str, model: str, reply: str) -> None:
        self._kept[key] = model, reply
        if len(self._kept) > _MOST_IN_MEMORY:
            self._kept.popitem(last=False)

    def forget(self, is_about: Callable[[str], bool]) -> None:
        """Drop all that is in memory, and erase from the file the replies whose text is picked."""
        self._kept = OrderedDict()
        after, erased = 0, 0
        page = "SELECT rowid, reply FROM replies WHERE rowid > ? ORDER BY rowid LIMIT 1000"
        while self.file.path.exists() and (rows := self.file.require(page, after)):
            for after, reply in rows:
                if is_about(str(dig(loaded(reply), "text") or "")):
                    self.file.require("DELETE FROM replies WHERE rowid = ?", after)
                    erased += 1
        if erased:
            _scrub(self.file)


def _checksum(key: str, reply: str) -> str:
    return hashlib.sha256(f"{key}{reply}".encode()).hexdigest()[:16]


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


def describe_cache(folder: Path) -> dict[str, Any]:
    """Return the path, the replies by model, the open batches, the size, and any problem."""
    file, models, batches = CacheFile(folder), dict[str, int](), list[str]()
    size, problem = 0, None
    try:
        if file.path.exists():
            models = dict(file.execute("SELECT model, count(*) FROM replies GROUP BY model"))
            batches = [row[0] for row in file.execute("SELECT DISTINCT batch FROM batch_calls")]
            size = sum(part.stat().st_size for part in folder.glob(f"{file.path.name}*"))
        nearest = next(path for path in (file.path, *file.path.parents) if path.exists())
        if not os.access(nearest, os.W_OK) or (nearest != file.path and nearest.is_file()):
            problem = f"cannot be written, because of {nearest}"
    except (sqlite3.Error, OSError) as error:
        problem = f"cannot be read: {error}"
    found = {"replies": sum(models.values()), "models": models, "batches": batches, "bytes": size}
    return {"path": str(file.path), **found, "problem": problem}


def prune_cache(folder: Path, *, days: float | None = None, model: str | None = None) -> int:
    """Delete replies, all of them by default, and return how many. Open batches are kept."""
    if not (file := CacheFile(folder)).path.exists():
        return 0
    where = "(?1 IS NULL OR created_at < ?1) AND (?2 IS NULL OR model = ?2)"
    before = None if days is None else time.time() - days * 86400
    file.require(f"DELETE FROM replies WHERE {where}", before, model)
    removed: int = file.require("SELECT changes()")[0][0]
    _scrub(file)
    return removed


def _scrub(file: CacheFile) -> None:
    """Deleted text stays in free pages and in the log until this."""
    file.require("VACUUM")
    file.require("PRAGMA wal_checkpoint(TRUNCATE)")


def clear_cache(folder: Path) -> int:
    """Delete every reply, or the file itself if it is damaged or from a later version."""
    if _is_sound(file := CacheFile(folder)):
        return prune_cache(folder)
    file.close()
    try:
        for suffix in ("", "-wal", "-shm"):
            Path(f"{file.path}{suffix}").unlink(missing_ok=True)
    except OSError as error:
        raise ConfigError(f"Cannot delete {file.path}: {error.strerror}.") from None
    return 0


def _is_sound(file: CacheFile) -> bool:
    try:
        return not file.path.exists() or file.execute("PRAGMA quick_check") == [("ok",)]
    except (sqlite3.Error, OSError) as error:
        return is_locked(error)
