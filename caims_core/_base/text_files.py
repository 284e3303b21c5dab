"""Finds the encoding of a text file, and the bytes in it that do not belong."""

import re
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from caims_core._base.errors import InputError

_NARROW, _WIDE = ["utf_8", "cp1252"], ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_MOST_MESS = 0.6  # at the library's own 0.2, ordinary Finnish is refused
_NOT_UTF_8 = re.compile("[\0\udc80-\udcff]")
_CUT_OFF = re.compile("{.*[\udc80-\udcff]")  # a log's last line, which ends inside a character
_UNDECODED = re.compile("[\udc80-\udcff]")


def encoding_of(path: Path, name: str, warn: Callable[[str], None]) -> str:
    """A file in none of our encodings counts as UTF-8, so that `check_decoded` names its line."""
    if not (sample := _sample(path)):
        return "utf_8"
    from charset_normalizer import from_bytes

    possible = _NARROW + _WIDE * (b"\0" in sample)  # or Shift JIS would pass for UTF-16
    found = from_bytes(sample, threshold=_MOST_MESS, cp_isolation=possible).best()
    if found and found.encoding == "cp1252":
        word = next(word for word in re.split(r"[\s,;]", str(found)) if not word.isascii())
        warn(
            f"{name} is not UTF-8, so it was read as Windows-1252. If {word[:40]!r} is wrong, "
            "save the file as UTF-8."
        )
    return found.encoding if found else "utf_8"


def _sample(path: Path) -> bytes:
    """Return the first line and the first few that are not ASCII, unless those are UTF-8 already.

    The library takes about one short UTF-8 sample in twenty for Windows-1252.
    """
    with path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
        lines = enumerate(iter(lambda: file.readline(1 << 20), ""))
        unusual = ((n, t) for n, t in lines if "\0" in t or not t.isascii())
        odd = dict(islice(((n, t) for n, t in unusual if not _CUT_OFF.fullmatch(t)), 5))
        file.seek(0)
        text = "".join(({0: file.readline(1 << 20)} | odd).values())
    if not (odd and all(map(_NOT_UTF_8.search, odd.values()))):
        return b""
    sample = text.encode(errors="surrogateescape")
    return sample + b"\0" * (-len(sample) % 4 if "\0" in text else 0)  # a wide line end, completed


def check_decoded(text: str, *, first_line: int | None = None) -> None:
    """Raise if the text holds bytes that its file's encoding does not allow."""
    if not text.isascii() and (found := _UNDECODED.search(text)):
        line = "" if first_line is None else first_line + text.count("\n", 0, found.start())
        raise InputError(
            f"the encoding is not UTF-8{line and f' on line {line}'}. Save the file as UTF-8 "
            '(in Excel: "CSV UTF-8").'
        )
