"""Says how a file was read, and warns of columns that may have been meant for the judge."""

import re
import shlex
from collections.abc import Callable
from typing import Any

from caims_core._base import NAMES, Source, plain
from caims_evals.readers.columns import PREDICTION, Columns
from caims_evals.readers.record import Record

_SUGGESTIVE = {
    "context": re.compile(
        r"\w{0,20}(?:documents|docs|passages?|chunks|contexts?|snippets)\d?|retrieved\w{0,12}"
        r"|document|sources|sourcetext|knowledge|evidence|searchresults"
    ),
    "response": PREDICTION,
    "criteria": re.compile(
        r"\w{0,20}(?:criteria|criterion|rubrics?|checklist|requirements|guidelines)"
        r"|assertions|gradingnotes|expectedbehaviou?r|expectedfacts"
    ),
}
_WHAT = {"context": "passages", "response": "a model's answer", "criteria": "criteria"}
_MOST_NAMES = 1000


class Description:
    def __init__(self, source: Source, columns: Columns, warn: Callable[[str], None]) -> None:
        self._source, self._warn = source, warn
        self._open = [field for field in _SUGGESTIVE if field not in dict(columns.mapped)]
        self._origin: str | None = None
        self._columns: dict[str, dict[str, None]] = {}
        self._seen: set[str] = set()

    def add(self, record: Record) -> None:
        self._origin = self._origin or record.origin
        for field, names in record.columns.items():
            self._columns.setdefault(field, {}).update(dict.fromkeys(names))
        if record.columns and len(self._seen) < _MOST_NAMES:
            self._seen.update(*record.columns.values(), ["criteria"])
            for name in sorted(record.metadata.keys() - self._seen):
                self._check(name)

    def _check(self, name: str) -> None:
        self._seen.add(name)
        for field in self._open:
            if _SUGGESTIVE[field].fullmatch(plain(name[:80])):
                self._warn(
                    f"{self._source.name}: the column {name!r} may hold {_WHAT[field]}, and the "
                    f"judge will not see it. To use it, pass --map {field}={shlex.quote(name)}."
                )

    def as_json(self) -> dict[str, Any]:
        columns = {field: list(self._columns[field]) for field in NAMES if field in self._columns}
        kind = self._origin or self._source.format
        return {"file": self._source.name, "format": kind, "columns": columns}

    def __str__(self) -> str:
        about = self.as_json()
        read = ", ".join(
            f"{field} from {' and '.join(map(repr, names[:5]))}"
            for field, names in about["columns"].items()
        )
        return f"Read {about['file']} as {about['format']}{f': {read}' * bool(read)}."
