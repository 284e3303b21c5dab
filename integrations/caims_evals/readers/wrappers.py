"""Finds the rows inside a JSON or YAML document."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from caims_core._base import Row, Source, is_chat, look_up, parts_in
from caims_evals.readers import inspect_logs, traces
from caims_evals.readers.columns import Columns, message_columns
from caims_evals.readers.promptfoo_text import is_result

_WRAPPERS = ("results.results", "testRunData.testCases", "testCases")
_CONVERSATIONS = ("testRunData.conversationalTestCases", "conversationalTestCases")


def is_ours(value: Any) -> bool:
    """Whether it is a verdict or an analysis that this package saved."""
    return isinstance(value, Mapping) and {"kind", "format", "disclaimer"} <= value.keys()


def unwrapped(source: Source, documents: Iterable[Row], columns: Columns) -> Iterator[Row]:
    for document in documents:
        if inspect_logs.is_log(document.value):
            yield from inspect_logs.sample_rows(source, document.value, document.value["samples"])
        elif (
            is_ours(document.value)
            or traces.format_of([document.value])
            or (items := _items(document.value, columns)) is None
        ):
            yield document
        else:
            yield from (Row(f"item {number}", item) for number, item in enumerate(items, 1))


def by_columns(document: Mapping[str, Any]) -> list[Any] | None:
    """Return the rows of columns that are equally long lists, or have the same index."""
    columns = list(document.values())
    if columns and all(isinstance(one, list) and len(one) == len(columns[0]) for one in columns):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)]
    if columns and all(
        isinstance(one, dict) and one.keys() == columns[0].keys() for one in columns
    ):
        return [{name: cells[key] for name, cells in document.items()} for key in columns[0]]
    return None


def _spread_out(document: Mapping[str, Any], columns: Columns) -> list[Any] | None:
    """Return the rows of a table as pandas and MLflow write it: by columns, split, or by index."""
    names, data, values = document.get("columns"), document.get("data"), list(document.values())
    if isinstance(names, list) and isinstance(data, list) and all(type(r) is list for r in data):
        return [dict(zip(map(str, names), row, strict=False)) for row in data]
    if not columns.is_header(document):
        is_indexed = all(isinstance(row, dict) and columns.is_header(row) for row in values)
        return values if values and is_indexed else None
    # One row can have two lists of messages, or two objects, that happen to be alike in size.
    is_one_row = any(
        is_chat(one) or is_chat([one]) or parts_in(one, in_message=True) for one in values
    )
    return None if is_one_row else by_columns(document)


def _items(document: Any, columns: Columns) -> list[Any] | None:
    """Return the list of rows in a document, or None if it is itself one row."""
    if not isinstance(document, Mapping):
        return document if isinstance(document, list) else None
    found = [look_up(document, path) for path in (*_WRAPPERS, *_CONVERSATIONS)]
    if lists := [value for value in found if isinstance(value, list)]:
        items = [item for items in lists for item in items]
        if all(
            isinstance(item, dict) and is_result(item) for item in items
        ):  # saved as they finish
            items.sort(
                key=lambda item: [str(item[key]).zfill(12) for key in ("testIdx", "promptIdx")]
            )
        return items
    if (rows := _spread_out(document, columns)) is not None:
        return rows
    tables = [
        value
        for value in document.values()
        if isinstance(value, list) and value and isinstance(value[0], Mapping)
        if columns.is_header(value[0]) and not message_columns(value[0])
    ]
    if len(tables) == 1:
        return tables[0]
    named = (document.get(key) for key in ("items", "rows", "data", "examples", "samples"))
    is_row = columns.is_header(document)
    return None if is_row else next((value for value in named if isinstance(value, list)), None)
