"""The reply store. Its methods block, so an event loop calls them in another thread.

A cache must never cost a score. When it cannot be read or written, it warns once and steps aside.
"""

import atexit
import hashlib
import logging
import os
import sqlite3
import threading
import time
from pathlib import Path

from caims_core._base.cache_file import BUSY_SECONDS, FIX, CacheFile, is_locked
from caims_core._base.lazy import PerProcess

logger = logging.getLogger("caims")
_PATIENCE = 0.5  # seconds that one row waits for a lock, which other scorers hold far more briefly
_MOST_UNSAVED = 10_000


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


def _checksum(key: str, reply: str) -> str:
    return hashlib.sha256(f"{key}{reply}".encode()).hexdigest()[:16]
