"""Writes results so that a run that fails keeps what it finished and destroys nothing."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from caims_core import ConfigError, Verdict
from caims_evals.cli._terminal import count, note

_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class ResultsFile:
    def __init__(self, file: TextIO, path: Path) -> None:
        self._file, self._path = file, path
        self.rows = 0

    def write(self, verdict: Verdict) -> None:
        line = verdict.model_dump_json()
        try:
            # Some readers end a line at these three, which JSON allows inside a string.
            self._file.write((line if line.isascii() else line.translate(_LINE_BREAKS)) + "\n")
            self._file.flush()
        except OSError as error:
            raise _unwritable(self._path, error) from None
        self.rows += 1


@contextmanager
def results_file(path: Path | None, inputs: Sequence[Path]) -> Iterator[ResultsFile | None]:
    """Write beside ``path``, and take its place only at the end."""
    if path is None:
        yield None
        return
    if path.exists() and any(given.exists() and path.samefile(given) for given in inputs):
        raise ConfigError(f"-o {path} would overwrite the input. Choose another name.")
    if path.exists() and not path.is_file():  # a pipe or a device; a folder fails here
        with _create(path, path) as file:
            yield ResultsFile(file, path)
        return
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    with _create(draft, path) as file:
        results = ResultsFile(file, path)
        try:
            yield results
        except BaseException:
            file.close()
            _keep_unfinished(draft, target, results.rows)
            raise
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def _create(path: Path, shown: Path) -> TextIO:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        return path.open("w", encoding="utf-8", newline="")
    except OSError as error:
        raise _unwritable(shown, error) from None


def _keep_unfinished(draft: Path, target: Path, rows: int) -> None:
    if not rows:
        draft.unlink()
        return
    if target.exists():
        target = target.with_name(f"{target.stem}.partial{target.suffix}")
    draft.replace(target)
    note(f"The run did not finish. Kept {count(rows, 'verdict')} in {target}.")


def _unwritable(path: Path, error: OSError) -> ConfigError:
    return ConfigError(f"Cannot write {path}: {error.strerror}. Choose another place with -o.")
