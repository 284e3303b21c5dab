"""Saves verdicts as JSON Lines or a table. A run that fails keeps what it finished."""

import csv
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from caims_core._base.errors import ConfigError
from caims_core._base.files import free_name, replacing, writing
from caims_core._base.values import as_text
from caims_core._base.words import count
from caims_core._scoring.verdict import Verdict

_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_NOT_WRITTEN = (".xlsx", ".xls", ".html", ".yaml", ".yml", ".eval", ".parquet", ".gz")
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")


def inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if cell is None or isinstance(cell, int | float):
        return cell
    text = as_text(cell)
    return f"'{text}" if _FORMULA.match(text) else text


class ResultsFile:
    def __init__(self, file: TextIO, path: Path, fields: Iterable[str]) -> None:
        self._file, self._path, self._fields = file, path, list(fields)
        separator = _SEPARATORS.get(path.suffix.lower())
        self._table = separator and csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC
        )
        self.rows = 0

    def write(self, verdict: Verdict) -> None:
        with writing(self._path):
            if self._table:
                self._write_row(verdict, self._table)
            else:
                line = verdict.model_dump_json()
                # Some readers end a line at these three, which JSON allows inside a string.
                self._file.write((line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n")
        self.rows += 1

    def _write_row(self, verdict: Verdict, table: Any) -> None:
        row, tags = verdict.to_row(), verdict.interaction.metadata if verdict.interaction else {}
        if not self.rows:
            self._file.write("\ufeff")  # without it, Excel takes the file for Windows-1252
            names = (f"metadata.{name}" if name in row else name for name in self._fields)
            table.writerow(map(inert, [*row, *names]))
        table.writerow(map(inert, [*row.values(), *map(tags.get, self._fields)]))


@contextmanager
def results_file(
    path: Path | None, inputs: Sequence[str], fields: Iterable[str] = ()
) -> Iterator[ResultsFile | None]:
    """``fields`` are the names in the metadata that get a column in a table."""
    if path is None:
        yield None
        return
    if path.suffix.lower() in _NOT_WRITTEN:
        raise ConfigError(f"-o writes JSON Lines or CSV. Name the file {path.stem}.jsonl or .csv.")

    def keep_unfinished(draft: Path, target: Path) -> None:
        if results.rows:
            kept = free_name(target)
            draft.replace(kept)
            saved = count(results.rows, "verdict")
            logging.getLogger("caims").warning(
                "The run did not finish. Kept %s in %s.", saved, kept
            )

    with replacing(path, inputs, keep_unfinished) as file:
        results = ResultsFile(file, path, fields)
        yield results
