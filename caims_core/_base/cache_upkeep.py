"""Describes, prunes and clears the cache."""

import os
import sqlite3
import time
from pathlib import Path
from typing import Any

from caims_core._base.cache_file import CacheFile, is_locked
from caims_core._base.errors import ConfigError


def describe(folder: Path) -> dict[str, Any]:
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


def prune(folder: Path, *, days: float | None = None, model: str | None = None) -> int:
    """Delete replies, all of them by default, and return how many. Open batches are kept."""
    if not (file := CacheFile(folder)).path.exists():
        return 0
    where = "(?1 IS NULL OR created_at < ?1) AND (?2 IS NULL OR model = ?2)"
    before = None if days is None else time.time() - days * 86400
    file.require(f"DELETE FROM replies WHERE {where}", before, model)
    removed: int = file.require("SELECT changes()")[0][0]
    file.require("VACUUM")
    file.require("PRAGMA wal_checkpoint(TRUNCATE)")
    return removed


def clear(folder: Path) -> int:
    """Delete every reply, or the file itself if it is damaged or from a later version."""
    if _is_sound(file := CacheFile(folder)):
        return prune(folder)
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
