"""A file or a pipe as something that can be read more than once, its rows, and their limits."""

import gzip
import os
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import IO, Any

from pydantic import ValidationError

from caims_core._base.errors import InputError, describe_invalid
from caims_core._base.text_files import encoding_of

STDIN = "-"
_GZIP, _ZSTD = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"


@dataclass(frozen=True)
class Row:
    place: str
    """Where it is in its file, such as "line 3"."""
    value: Any
    """An `InputError` if the row could not be parsed."""


class _Placed(InputError):
    """It names its file already."""


class Cells(dict[str, Any]):
    """A table's row, in which a list can only have been written as text."""


ROW_CHARS = 32_000_000


@dataclass
class Source:
    name: str
    """What the user calls it."""
    path: Path
    warn: Callable[[str], None]
    not_run: list[str] = field(default_factory=list)
    """Once it is read, the ids of the rows that a host's log should have and does not."""
    format: str = ""
    """Once it is recognised, what it was read as."""

    @cached_property
    def start(self) -> bytes:
        if self.path.is_dir():
            return b""
        with self.path.open("rb") as file:
            return file.read(4096)

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.path, self.name, self.warn)

    def has_suffix(self, *suffixes: str) -> bool:
        return self.name.lower().endswith(suffixes)

    def error(self, place: str, problem: object) -> InputError:
        return _Placed(f"{self.name}{place and ', '}{place}: {problem}")

    def lines(self, longest: int = ROW_CHARS) -> Iterator[str]:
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
        if self.path.stat().st_size > DOCUMENT_BYTES:
            raise self.error("", "it is too large to load whole. Save it as JSON Lines or CSV.")
        return "".join(self.lines(DOCUMENT_BYTES))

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
def naming_faults(source: Source, place: Callable[[], str]) -> Iterator[None]:
    """Add the file and the place to an error in the input. Any other error is our own."""
    try:
        yield
    except InputError as error:
        raise error if isinstance(error, _Placed) else source.error(place(), error) from None
    except ValidationError as error:
        raise source.error(place(), f"{describe_invalid(error)}.") from None
    except RecursionError:
        raise source.error(place(), too_deep()) from None


def files_of_table(folder: Path) -> list[Path]:
    """Return the parts of a saved Hugging Face dataset, or of a table that Dask or Spark wrote."""
    if (folder / "dataset_dict.json").is_file():
        splits = sorted(path.parent for path in folder.glob("*/state.json"))
        if len(splits) != 1:
            raise InputError(
                f"{folder} has several splits. Name one: {', '.join(map(str, splits))}."
            )
        folder = splits[0]
    found = sorted(folder.glob("data-*.arrow")) or list(folder.glob("*.parquet"))
    return sorted(found, key=lambda path: (len(path.name), path.name))


@contextmanager
def open_source(given: str | os.PathLike[str], warn: Callable[[str], None]) -> Iterator[Source]:
    """Open a path, or standard input for "-". A pipe is copied, and a compressed file unpacked."""
    piped = os.fspath(given) == STDIN
    name, path = "standard input" if piped else os.fspath(given), Path(given).expanduser()
    with ExitStack() as stack:

        def scratch() -> Path:
            return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="caims-")), "input")

        try:
            if piped or not (path.is_file() or files_of_table(path)):
                stream = sys.stdin.buffer if piped else stack.enter_context(path.open("rb"))
                with (path := scratch()).open("wb") as copy:
                    shutil.copyfileobj(stream, copy)
            source = Source(name, path, warn)
            if source.start.startswith((_GZIP, _ZSTD)):
                source = _unpacked(source, scratch())
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror or error}.") from None
        yield source


def _unpacked(source: Source, path: Path) -> Source:
    with source.path.open("rb") as file, path.open("wb") as copy:
        chunks = _gzipped(file) if source.start.startswith(_GZIP) else _frames(source, file)
        try:
            for chunk in chunks:
                copy.write(chunk)
                if copy.tell() > DOCUMENT_BYTES:
                    raise source.error("", "it unpacks to over 1 GB. Unpack it yourself.")
        except (EOFError, zlib.error) as error:
            raise source.error("", f"it cannot be unpacked ({error}).") from None
    return Source(source.name, path, source.warn)


def _gzipped(file: IO[bytes]) -> Iterator[bytes]:
    with gzip.open(file) as packed:
        yield from iter(partial(packed.read, 1 << 20), b"")


def _frames(source: Source, file: IO[bytes]) -> Iterator[bytes]:
    """A log that is being written is a series of Zstandard frames, and the last can be open."""
    import zstandard

    context, frame = zstandard.ZstdDecompressor(), None
    for data in iter(partial(file.read, 1024), b""):  # little at a time, so that the limit holds
        while data:
            frame = frame or context.decompressobj()
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                raise EOFError(error) from None
            data, frame = (frame.unused_data, None) if frame.eof else (b"", frame)
    if frame is not None:
        source.warn(f"{source.name} is cut off inside a compressed block, so its end is missing.")


DEPTH = 100
DOCUMENT_BYTES = 1_000_000_000
"""For the formats that are loaded whole, and for what a compressed file may unpack to."""
SHEET_CELLS = 50_000_000


def too_large() -> InputError:
    return InputError(f"a row can hold {ROW_CHARS:,} characters, and this has more. Shorten it.")


def too_deep() -> InputError:
    return InputError(f"a row can be nested {DEPTH} levels deep, and this is deeper. Flatten it.")


def check_row(row: Any, *, any_size: bool = False) -> None:
    level, size = [row], 0
    for _ in range(DEPTH + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                size += len(value)
            elif isinstance(value, dict):
                below += value.values()
            elif isinstance(value, list):
                below += value
        if (size := size + len(below)) > ROW_CHARS and not any_size:
            raise too_large()
        if not (level := below):
            return
    raise too_deep()
