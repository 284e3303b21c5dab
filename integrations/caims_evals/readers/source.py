"""A file or a pipe as something that can be read more than once, and the rows that come of it."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, Any

from caims_core._base.errors import InputError
from caims_evals.readers import limits
from caims_evals.readers.encodings import encoding_of

STDIN = "-"


@dataclass(frozen=True)
class Row:
    place: str
    """Where it is in its file, such as "line 3"."""
    value: Any
    """An `InputError` if the row could not be parsed."""


class Cells(dict[str, Any]):
    """A table's row, in which a list can only have been written as text."""


@dataclass
class Source:
    name: str
    """What the user calls it."""
    path: Path
    warn: Callable[[str], None]

    @cached_property
    def start(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(4096)

    @cached_property
    def _encoding(self) -> str:
        with self.path.open("rb") as file:
            return encoding_of(file, self.name, self.warn)

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().endswith(suffixes)

    def error(self, place: str, problem: object) -> InputError:
        return InputError(f"{self.name}{place and ', '}{place}: {problem}")

    def lines(self, longest: int = limits.ROW_CHARS) -> Iterator[str]:
        """Yield each line with "\\n" as its end. One that is too long is cut just past the limit.

        A code fence around the whole, as when copied from a chat, gives blank lines.
        """
        fenced: bool | None = None
        held: list[str] = []
        for line in self._lines(longest):
            if fenced is None and line.strip():
                fenced = line.startswith("```")
                line = "\n" if fenced else line
            if fenced and (line.strip() == "```" or (held and not line.strip())):
                held.append(line)
                continue
            yield from held
            held.clear()
            yield line
        closing = max((i for i, line in enumerate(held) if line.strip()), default=0)
        yield from held[:closing]

    def text(self) -> str:
        if self.path.stat().st_size > limits.DOCUMENT_BYTES:
            raise self.error("", "it is too large to load whole. Save it as JSON Lines or CSV.")
        return "".join(self.lines(limits.DOCUMENT_BYTES))

    def _lines(self, longest: int) -> Iterator[str]:
        try:
            with self.path.open(encoding=self._encoding, errors="surrogateescape") as file:
                while line := file.readline(longest + 1):
                    rest = line
                    while rest and not rest.endswith("\n"):
                        rest = file.readline(1 << 20)
                    yield line.removeprefix("\ufeff")  # on any line: files get joined
        except UnicodeError as error:
            raise self.error("", f"it is damaged ({error}). Save it as UTF-8.") from None


@contextmanager
def open_source(given: str | os.PathLike[str], warn: Callable[[str], None]) -> Iterator[Source]:
    """Open a path, or standard input for "-". A pipe is copied, and a compressed file unpacked."""
    piped = os.fspath(given) == STDIN
    name, path = "standard input" if piped else os.fspath(given), Path(given).expanduser()
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="caims-")), "input")

        try:
            if piped or not path.is_file():
                stream = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
                with (path := scratch()).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            source = Source(name, path, warn)
            if source.start.startswith(b"\x1f\x8b"):
                with gzip.open(path) as packed:
                    source = _unpacked(source, packed, scratch())
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
        yield source


def _unpacked(source: Source, packed: IO[bytes] | gzip.GzipFile, path: Path) -> Source:
    with path.open("wb") as copy:
        try:
            while chunk := packed.read(1 << 20):
                copy.write(chunk)
                if copy.tell() > limits.DOCUMENT_BYTES:
                    raise source.error("", "it unpacks to over 1 GB. Unpack it yourself.")
        except (EOFError, zlib.error) as error:
            raise source.error("", f"it cannot be unpacked ({error}).") from None
    return Source(source.name, path, source.warn)
