"""Tells which encoding a file is in. A file that would be garbled is refused, not guessed at."""

import codecs
import re
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

from caims_core._base.errors import InputError
from caims_core._base.lines import marked_encoding

_CHUNK = 1 << 20
_FIX = 'Save the file as UTF-8 (in Excel: "CSV UTF-8").'
_UNDECODED = re.compile("[\udc80-\udcff]")
_HIGH_BYTES = re.compile(rb"[\x80-\xff]+")
# Other alphabets, read as Windows-1252, give long runs of accents, or signs in the middle of words.
_PUNCTUATION = rb"\x85\x91-\x97\xa0\xab\xbb"
_NOT_WESTERN = re.compile(
    rb"[\x81\x8d\x8f\x90\x9d]|(?:[^\x00-\x7f%s][%s]?){4}" % (_PUNCTUATION, _PUNCTUATION)
    + rb"|[A-Za-z\xc0-\xff][\xa3\xa5\xaf\xb1\xb3\xb6\xb9\xbe\xbf][a-z\xe0-\xff]"
    + rb"|[\xa3\xa5\xaf][\xe0-\xff]"
)
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff][A-Za-z\x80-\xff]{0,20}")


def encoding_of(file: BinaryIO, name: str, warn: Callable[[str], None]) -> str:
    start = file.read(400)
    if encoding := marked_encoding(start) or _unmarked_utf16(start):
        return encoding
    file.seek(0)
    if start.startswith(codecs.BOM_UTF8) or _is_utf8(file, start.lstrip().startswith(b"{")):
        return "utf-8"
    file.seek(0)
    lines, example, foreign, unicode, other = 1, b"", 0, 0, 0
    for chunk in iter(partial(file.read, _CHUNK), b""):
        runs = _HIGH_BYTES.findall(chunk)
        valid = sum(not _UNDECODED.search(run.decode(errors="surrogateescape")) for run in runs)
        unicode, other = unicode + valid, other + len(runs) - valid
        if not foreign and (found := _NOT_WESTERN.search(chunk)):
            foreign = lines + chunk.count(b"\n", 0, found.start())
        if not example and (word := _WORD.search(chunk)):
            example = word[0]
        lines += chunk.count(b"\n")
    if 10 * unicode >= other:  # UTF-8 with some bad lines, which `check_decoded` then names
        return "utf-8"
    if foreign:
        raise InputError(
            f"{name}, line {foreign}: the encoding is not UTF-8 or Windows-1252. {_FIX}"
        )
    warn(
        f"{name} is not UTF-8, so it was read as Windows-1252. If "
        f"{example.decode('cp1252')!r} is wrong, save the file as UTF-8."
    )
    return "cp1252"


def check_decoded(text: str, *, first_line: int | None = None) -> None:
    """Raise if the text holds bytes that its file's encoding does not allow."""
    if not text.isascii() and (found := _UNDECODED.search(text)):
        line = "" if first_line is None else first_line + text.count("\n", 0, found.start())
        raise InputError(f"the encoding is not UTF-8{line and f' on line {line}'}. {_FIX}")


def _unmarked_utf16(start: bytes) -> str | None:
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > len(start) / 8 and min(even, odd) < max(even, odd) / 10:
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _is_utf8(file: BinaryIO, may_be_cut_off: bool) -> bool:
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in iter(partial(file.read, _CHUNK), b""):
            decoder.decode(chunk)
        decoder.decode(b"", final=not may_be_cut_off)
    except UnicodeDecodeError:
        return False
    return True
