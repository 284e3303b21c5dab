"""Tables that are already in memory: a list of dicts, a DataFrame, or a Hugging Face dataset."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from caims_core._base import (
    DEPTH,
    Cells,
    InputError,
    Row,
    jsonable,
    not_shown,
    require_package,
    too_deep,
)
from caims_evals.readers.wrappers import by_columns


def library_of(table: Any) -> str | None:
    """Name the library of a table, or of its base class, without importing any."""
    libraries = (kind.__module__.partition(".")[0] for kind in type(table).__mro__)
    known = ("pandas", "polars", "pyarrow", "datasets", "dask", "pyspark", "ray")
    return next((name for name in libraries if name in known), None)


def frame_rows(table: Any) -> Iterator[Row]:
    return (plain_row(number, row) for number, row in enumerate(_rows(table), 1))


def plain_row(number: int, row: Any) -> Row:
    """Return a row as if JSON had held it. Its text may spell a list, as after `read_csv`."""
    try:
        value = _plain(row, DEPTH)
        return Row(f"row {number}", Cells(value) if isinstance(value, dict) else value)
    except InputError as error:
        return Row(f"row {number}", error)


def _plain(value: Any, depth: int) -> Any:
    if depth < 0:
        raise too_deep()
    if isinstance(value, Mapping):
        return {jsonable(str(key)): _plain(item, depth - 1) for key, item in value.items()}
    if isinstance(value, list | tuple) or getattr(value, "ndim", 0) != 0:
        return [_plain(item, depth - 1) for item in value]
    if isinstance(value, bytes):
        return not_shown("file")
    return None if type(value).__name__ in ("NAType", "NaTType") else jsonable(value)


def _rows(table: Any) -> Iterator[Any]:
    library, kind = library_of(table), type(table).__name__
    if library in ("dask", "pyspark", "ray") or kind == "LazyFrame":
        raise InputError(f"This {kind} is not in memory. Collect it, or score each partition.")
    if library == "datasets" and isinstance(table, Mapping):
        raise InputError(f"This dataset has the splits {', '.join(map(str, table))}. Pass one.")
    if library in ("pandas", "polars", "pyarrow") and hasattr(table, "columns"):
        require_package("Reading a DataFrame", "narwhals", "caims-evals[tables]")
        import narwhals

        try:
            yield from narwhals.from_native(table, eager_only=True).iter_rows(named=True)
        except narwhals.exceptions.DuplicateError:
            raise InputError("Two of the table's columns have one name. Rename one.") from None
        return
    rows = by_columns(jsonable(table)) if isinstance(table, Mapping) else table
    if not isinstance(rows, Iterable) or isinstance(rows, str | bytes):
        raise InputError(
            f"Cannot read a {kind}. Pass a path, a list of dicts, a DataFrame or a dataset."
        )
    yield from rows
