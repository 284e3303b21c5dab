"""Keeps rows, or a random sample of them, when there are more than memory holds."""

import hashlib
import heapq
import pickle
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from operator import itemgetter
from typing import Generic, Self, TypeVar

from pydantic import BaseModel

from caims_core._base.errors import ConfigError

T = TypeVar("T")
M = TypeVar("M", bound=BaseModel)
_IN_MEMORY, _ROW_BYTES = 8_000_000, 2000


class Spool(Generic[M]):
    """Rows that wait in memory, and once they are many in a nameless temporary file.

    So memory stays flat, a pipe can be gone through again, and what is used is what was checked.
    """

    def __init__(self) -> None:
        self.total, self._first, self._size = 0, list[M](), 0
        self._file = tempfile.TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # it would try again to write what did not fit
            self._file.close()

    def __iter__(self) -> Iterator[M]:
        self._file.seek(0)
        rest = (pickle.load(self._file) for _ in range(self.total - len(self._first)))
        return chain(self._first, rest)

    def keep(self, row: M) -> None:
        if self._size < _IN_MEMORY:
            self._size += _ROW_BYTES + len(row.model_dump_json())
            self._first.append(row)
        else:
            try:
                self._file.write(pickle.dumps(row))
                self._file.flush()
            except OSError as error:
                raise ConfigError(f"No room for the rows: {error.strerror}. Set TMPDIR.") from None
        self.total += 1


def lot(seed: int, place: int | str, purpose: str = "draw") -> int:
    """A row keeps its lot, so a larger sample with the same seed holds the smaller one."""
    return int.from_bytes(hashlib.sha256(f"{purpose} {seed} {place!a}".encode()).digest()[:7])


class Reservoir(Generic[T]):
    """A seeded sample, drawn in one pass. A group is kept whole, so it can exceed its size."""

    def __init__(self, size: int, seed: int, *, counts_groups: bool = False) -> None:
        self.seen, self._size, self._seed, self._counts_groups = 0, size, seed, counts_groups
        self._groups: dict[int, list[tuple[int, T]]] = {}
        self._lots: list[int] = []
        self._held, self._dropped = 0, -1

    def add(self, item: T, group: str | None = None) -> None:
        own, self.seen = lot(self._seed, self.seen if group is None else group), self.seen + 1
        if own <= self._dropped:
            return
        if is_new := own not in self._groups:
            heapq.heappush(self._lots, own)
        self._groups.setdefault(own, []).append((self.seen, item))
        self._held += is_new or not self._counts_groups
        while self._held - (weight := self._weight(self._lots[0])) >= self._size:
            self._held, self._dropped = self._held - weight, heapq.heappop(self._lots)
            del self._groups[self._dropped]

    def items(self) -> list[T]:
        """They are in the order in which they came."""
        kept = sorted(chain.from_iterable(self._groups.values()), key=itemgetter(0))
        return [item for _, item in kept]

    def _weight(self, own: int) -> int:
        return 1 if self._counts_groups else len(self._groups[own])
