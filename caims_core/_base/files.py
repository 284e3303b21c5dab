"""Writes a file so that a failure destroys nothing."""

import glob
import os
import shutil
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
    path: Path, inputs: Sequence[str], on_failure: Callable[[Path, Path], None] | None = None
) -> Iterator[TextIO]:
    """Write beside ``path``, and take its place only at the end."""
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
                draft.replace(target)
    except BaseException:
        with suppress(OSError):
            file.close()
        with suppress(OSError):
            if on_failure and not direct:
                on_failure(draft, target)
        if not direct:
            draft.unlink(missing_ok=True)
        raise


def check_output(path: Path | None, inputs: Sequence[str]) -> None:
    """Refuse now, before anything is paid for, a place that could not be written later."""
    if path is None:
        return
    with writing(path):
        if path.exists() and any(Path(one).exists() and path.samefile(one) for one in inputs):
            raise ConfigError(f"-o {path} would overwrite the input. Choose another name.")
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


def free_name(target: Path) -> Path:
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
def writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CannotWrite(f"Cannot write {path}: {error.strerror}. Choose another place.") from None
