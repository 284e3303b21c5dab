"""A results file: JSON Lines with one verdict on each, or a table. A failed run keeps its part."""

import csv
import json
import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from pydantic import ValidationError

from caims_core._base.cells import inert
from caims_core._base.errors import InputError, describe_invalid, warn_once
from caims_core._base.files import CannotWrite, replacing, writing
from caims_core._base.interaction import Interaction
from caims_core._base.text_files import encoding_of
from caims_core._base.words import count
from caims_core._judge.missing import unscored
from caims_core._judge.parts import NOT_RUN, Failure, Provenance
from caims_core._judge.verdict import Verdict


def read_verdicts(path: str | os.PathLike[str], /) -> Iterator[Verdict]:
    """Yield the verdicts that ``caims score -o`` saved, one at a time.

    Raises:
        ConfigError: The file cannot be read, or a line is not a verdict. The message names it.
    """
    try:
        with Path(path).open(encoding=encoding_of(Path(path), str(path), warn_once)) as file:
            for number, line in enumerate(file, 1):
                if text := line.lstrip("\ufeff").strip():
                    yield parse_verdict(_parsed(text, where := f"{path}, line {number}"), where)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: {error}. Save the file as UTF-8.") from None


def _parsed(line: str, where: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        fix = "A results file has one whole verdict on each line."
        raise InputError(f"{where}: not JSON ({error}). {fix}") from None


def parse_verdict(data: object, where: str) -> Verdict:
    if not isinstance(data, dict) or data.get("kind") != "verdict":
        raise InputError(f"{where}: not a verdict. Give a file that `caims score -o` wrote.")
    if data.get("format") != 1:
        raise InputError(
            f"{where}: this version reads format 1, not {data.get('format')!r}. "
            "Upgrade caims-evals."
        )
    try:
        return Verdict.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{where}: damaged verdict ({describe_invalid(error)}).") from None


_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
_SEPARATORS = {".csv": ",", ".tsv": "\t"}
_ENDS_KEPT = 20


class ResultsFile:
    def __init__(self, file: TextIO, path: Path, fields: Iterable[str]) -> None:
        self._file, self._path, self._fields = file, path, list(fields)
        separator = _SEPARATORS.get(path.suffix.lower())
        self._table = separator and csv.writer(
            file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC
        )
        self._ends: deque[tuple[int, int, int]] = deque(maxlen=_ENDS_KEPT)
        """After each of the last rows: the file's size, its rows, and those that were run."""
        self._rows = self._run = 0
        self._provenance: Provenance | None = None

    def write(self, verdict: Verdict) -> None:
        with writing(self._path):
            if self._table:
                self._write_row(verdict, self._table)
            else:
                self._file.write(_line(verdict))
            self._file.flush()
            self._rows += 1
            self._run += not any(failure.kind == NOT_RUN for failure in verdict.failures)
            self._provenance = verdict.provenance
            if self._file.seekable():
                self._ends.append((self._file.buffer.tell(), self._rows, self._run))

    def close_off(self, draft: Path, total: int) -> int:
        """End an unfinished file on a whole row, and return how many verdicts it keeps.

        If rows are missing, a last line says how many. On a full disk that takes a row's place.
        """
        for size, rows, run in reversed(self._ends):
            with suppress(OSError):
                os.truncate(draft, size)
                if rows < total and self._provenance and not self._table:
                    with draft.open("a", encoding="utf-8") as file:
                        file.write(_line(_unsaved(total - rows, self._provenance)))
                return run
        return 0

    def _write_row(self, verdict: Verdict, table: Any) -> None:
        row, tags = verdict.to_row(), verdict.interaction.metadata if verdict.interaction else {}
        if not self._rows:
            self._file.write("\ufeff")  # without it, Excel takes the file for Windows-1252
            names = (f"metadata.{name}" if name in row else name for name in self._fields)
            table.writerow(map(inert, [*row, *names]))
        table.writerow(map(inert, [*row.values(), *map(tags.get, self._fields)]))


def _line(verdict: Verdict) -> str:
    line = verdict.model_dump_json()
    # Some readers end a line at these three, which JSON allows inside a string.
    return (line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n"


def _unsaved(rows: int, like: Provenance) -> Verdict:
    rest = Interaction(question="", response="", id="the rest")
    why = f"The last {count(rows, 'row')} could not be saved."
    verdict = unscored(
        rest, like.model_copy(update={"unsaved": rows - 1}), Failure(kind=NOT_RUN, message=why)
    )
    return verdict.model_copy(update={"interaction": None})


@contextmanager
def results_file(
    path: Path | None,
    inputs: Sequence[str],
    total: int,
    fields: Iterable[str],
    is_whole: Callable[[], bool],
) -> Iterator[ResultsFile | None]:
    """``total`` rows are expected. ``fields`` are the metadata that get a column in a table."""
    if path is None:
        yield None
        return
    kept: list[str] = []

    def keep_unfinished(draft: Path, name: Path) -> None:
        if rows := results.close_off(draft, total):
            draft.replace(name)
            kept.append(f"The run did not finish. Kept {count(rows, 'verdict')} in {name}.")

    try:
        with replacing(path, inputs, keep_unfinished, is_whole) as file:
            yield (results := ResultsFile(file, path, fields))
    except CannotWrite as error:
        raise CannotWrite(" ".join([str(error), *kept])) from None
    except BaseException:
        for line in kept:
            logging.getLogger("caims").warning("%s", line)
        raise
