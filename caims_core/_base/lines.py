"""Reads a text file line by line, in whichever Unicode form it was saved."""

import codecs
from collections.abc import Iterator
from pathlib import Path

from caims_core._base.errors import InputError

_MARKS = (  # UTF-32's begins with UTF-16's, so it comes first
    ((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE), "utf-32"),
    ((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE), "utf-16"),
)


def marked_encoding(start: bytes) -> str | None:
    """Return the encoding that a UTF-16 or UTF-32 byte-order mark declares."""
    return next((name for marks, name in _MARKS if start.startswith(marks)), None)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield each line that is not blank, with its number from 1."""
    try:
        with path.open("rb") as file:
            start = file.read(4)
        encoding = marked_encoding(start) or "utf-8"
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            for number, line in enumerate(file, 1):
                try:
                    line.encode()
                except UnicodeEncodeError:
                    raise InputError(
                        f"{path}, line {number}: not UTF-8. Save the file as UTF-8."
                    ) from None
                if text := line.lstrip("\ufeff").strip():
                    yield number, text
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: {error}. Save the file as UTF-8.") from None
