"""Writes a file so that a failure destroys nothing."""

import glob
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from caims_core._base.errors import ConfigError

JSON, RESULTS = ".json .jsonl .ndjson", ".jsonl .ndjson .json .csv .tsv"
_FORMATS = (
    f"{RESULTS} .md .markdown .rst .tex .xml .junit .html .htm .xhtml .pdf .doc .docx .odt .xls "
    ".xlsx .xlsm .ods .yaml .yml .toml .eval .parquet .arrow .feather .avro .orc .pkl .pickle .db "
    ".sqlite .sqlite3 .sarif .tap .png .jpg .svg .ipynb .gz .zst .zstd .bz2 .xz .zip .tar"
).split()


class CannotWrite(ConfigError):
    """An output failed, as on a full disk or a closed pipe."""


@contextmanager
def replacing(
    path: Path,
    inputs: Sequence[str],
    on_failure: Callable[[Path, Path], None] | None = None,
    is_whole: Callable[[], bool] = lambda: True,
) -> Iterator[TextIO]:
    """Write beside ``path``, and take its place only at the end, and only with a whole result."""
    with writing(path):
        check_output(path, inputs)
        direct = path.exists() and not path.is_file()  # a pipe or a device
        target = path if direct else path.resolve()
        draft = target if direct else target.with_name(f".{target.name}.{os.getpid()}.tmp")
        draft.parent.mkdir(parents=True, exist_ok=True)
        _remove_dead_drafts(target)
        file = draft.open("w", encoding="utf-8", newline="")
    try:
        yield file
        with writing(path):
            file.close()
            if not direct:
                if target.exists():
                    shutil.copymode(target, draft)
                draft.replace(name := target if is_whole() else free_name(target, inputs))
                if name != target:
                    message = "The run did not finish, so %s stays as it was. See %s."
                    logging.getLogger("caims").warning(message, path, name)
    except BaseException:
        with suppress(OSError):
            file.close()
        with suppress(OSError):
            if on_failure and not direct:
                on_failure(draft, free_name(target, inputs))
        if not direct:
            draft.unlink(missing_ok=True)
        raise


def check_output(path: Path | None, inputs: Sequence[str]) -> None:
    """Refuse now, before anything is paid for, a place that could not be written later."""
    if path is None:
        return
    with writing(path):
        if _is_among(path, inputs):
            raise ConfigError(
                f"Writing {path} would overwrite the input, or another file that this command "
                "reads. Choose another name."
            )
        nearest = next(place for place in (path, *path.absolute().parents) if place.exists())
        if nearest.is_dir() == (nearest == path) or not os.access(nearest, os.W_OK):
            raise OSError(0, f"{nearest} is in the way, or is read-only")


def check_format(path: Path | None, written: str, flag: str = "-o") -> None:
    """Refuse a name that promises another format. ``written`` lists those that fit, best first."""
    if path is None or (suffix := path.suffix.lower()) not in _FORMATS or suffix in written.split():
        return
    hint = {".md": "--markdown prints Markdown", ".xml": "--junit writes JUnit XML"}.get(suffix)
    hint = "caims report writes HTML" if suffix in (".html", ".htm") else hint
    name = path.with_suffix(written.split()[0]).name
    name += " or .csv" * (".csv" in written)
    fix = f"Name the file {name}{f'; {hint}' * bool(hint)}."
    raise ConfigError(f"{flag} does not write {suffix} files here. {fix}")


def free_name(target: Path, inputs: Sequence[str]) -> Path:
    """Return where a part of a result goes, so that it replaces no whole one and no input."""
    name = target
    while name.is_file() and (name == target or _is_among(name, inputs)):
        name = name.with_name(f"{name.stem}.partial{name.suffix}")
    return name


def _is_among(path: Path, inputs: Sequence[str]) -> bool:
    """The input "-" is whatever file the shell has opened as standard input."""
    for name in inputs if path.is_file() else ():
        with suppress(OSError, ValueError, RuntimeError):
            read = os.fstat(sys.stdin.fileno()) if name == "-" else Path(name).expanduser().stat()
            if os.path.samestat(read, path.stat()):
                return True
    return False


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
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
