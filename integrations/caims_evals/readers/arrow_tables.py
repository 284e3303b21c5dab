"""Parquet, Arrow and saved Hugging Face datasets, a batch of rows at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from caims_core._base import (
    DOCUMENT_BYTES,
    InputError,
    Row,
    Source,
    files_of_table,
    require_package,
)
from caims_evals.readers.frames import plain_row

_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
_BATCH_ROWS, _BATCH_BYTES = 256, 256_000_000
_TOO_LARGE = "it unpacks to over 1 GB. Split it, or save it as JSON Lines."


def is_table(source: Source) -> bool:
    return source.path.is_dir() or source.start.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM))


def table_rows(source: Source) -> Iterator[Row]:
    require_package(f"Reading {source.name}", "pyarrow", "caims-evals[tables]")
    import pyarrow

    number = 0
    try:
        for path in files_of_table(source.path) if source.path.is_dir() else [source.path]:
            size = 0
            for batch in _batches(source, path):
                if (size := size + batch.nbytes) > DOCUMENT_BYTES:
                    raise source.error("", _TOO_LARGE)
                for start in range(0, len(batch), _BATCH_ROWS):
                    for row in batch.slice(start, _BATCH_ROWS).to_pylist(maps_as_pydicts="lossy"):
                        yield plain_row(number := number + 1, row)
    except InputError:
        raise
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        problem = f"it is damaged or cut off ({str(error)[:200]}). Save it again."
        raise source.error(f"row {number + 1}" * bool(number), problem) from None


def _batches(source: Source, path: Path) -> Iterator[Any]:
    from pyarrow import OSFile, ipc

    with OSFile(str(path)) as file:
        start = file.read(len(_ARROW_FILE))
        file.seek(0)
        source.format = "Parquet" if start.startswith(_PARQUET) else "Arrow"
        if start.startswith(_PARQUET):
            yield from _parquet(source, file)
        elif start == _ARROW_FILE:
            reader = ipc.open_file(file)
            yield from map(reader.get_batch, range(reader.num_record_batches))
        else:
            yield from ipc.open_stream(file)


def _parquet(source: Source, file: Any) -> Iterator[Any]:
    """A value that repeats is stored once, so a few rows can be far larger than their file."""
    from pyarrow.parquet import ParquetFile

    table = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    sizes = [table.metadata.row_group(n).total_byte_size for n in range(table.num_row_groups)]
    if sum(sizes) > DOCUMENT_BYTES:
        raise source.error("", _TOO_LARGE)
    for group, size in enumerate(sizes):
        rows = max(min(_BATCH_BYTES // max(size, 1), _BATCH_ROWS), 8)
        yield from table.iter_batches(rows, [group], use_threads=False)
