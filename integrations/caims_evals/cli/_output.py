"""Writes results so that a run that fails keeps what it finished and destroys nothing."""

import csv
import glob
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from caims_core import ConfigError, Verdict
from caims_core._base.values import as_text
from caims_evals.cli._terminal import count, note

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
        with _writing(self._path):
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
            kept = _free_name(target)
            draft.replace(kept)
            note(f"The run did not finish. Kept {count(results.rows, 'verdict')} in {kept}.")

    with replacing(path, inputs, keep_unfinished) as file:
        results = ResultsFile(file, path, fields)
        yield results


@contextmanager
def replacing(
    path: Path, inputs: Sequence[str], on_failure: Callable[[Path, Path], None] | None = None
) -> Iterator[TextIO]:
    """Write beside ``path``, and take its place only at the end."""
    with _writing(path):
        check_output(path, inputs)
        direct = path.exists() and not path.is_file()  # a pipe or a device
        target = path if direct else path.resolve()
        draft = target if direct else target.with_name(f".{target.name}.{os.getpid()}.tmp")
        draft.parent.mkdir(parents=True, exist_ok=True)
        _remove_dead_drafts(target)
        file = draft.open("w", encoding="utf-8", newline="")
    try:
        yield file
        with _writing(path):
            file.close()
            if not direct:
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(target)
    except BaseException:
        with suppress(OSError):
            file.close()
            if on_failure and not direct:
                on_failure(draft, target)
        if not direct:
            draft.unlink(missing_ok=True)
        raise


def check_output(path: Path | None, inputs: Sequence[str]) -> None:
    """Refuse now, before anything is paid for, a place that could not be written later."""
    if path is None:
        return
    with _writing(path):
        if path.exists() and any(Path(one).exists() and path.samefile(one) for one in inputs):
            raise ConfigError(f"-o {path} would overwrite the input. Choose another name.")
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise OSError(0, f"{nearest} is in the way, or is read-only")


def _free_name(target: Path) -> Path:
    return target.with_name(f"{target.stem}.partial{target.suffix}") if target.exists() else target


def _remove_dead_drafts(target: Path) -> None:
    """A run that was killed leaves its draft. All that it held is in the cache."""
    for draft in (
        target.parent.glob(f".{glob.escape(target.name)}.*.tmp") if os.name == "posix" else ()
    ):
        with suppress(ValueError, OverflowError, PermissionError):
            try:
                os.kill(int(draft.suffixes[-2][1:]), 0)
            except ProcessLookupError:
                draft.unlink(missing_ok=True)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(
            f"Cannot write {path}: {error.strerror}. Choose another place with -o."
        ) from None
