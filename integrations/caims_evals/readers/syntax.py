"""Recognises a file's format, and yields its rows whatever they are wrapped in."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby, islice
from typing import Any

from caims_core._base.errors import InputError
from caims_evals.readers import inspect_logs
from caims_evals.readers.columns import Columns, look_up, message_columns, plain
from caims_evals.readers.csv_text import csv_rows, find_layout
from caims_evals.readers.json_text import is_json_lines, json_documents, json_lines
from caims_evals.readers.source import Cells, Row, Source
from caims_evals.readers.workbooks import workbook_rows

FORMATS = "JSON Lines, JSON, CSV, TSV, xlsx, YAML, or the output of one of the four hosts"
_JSON = re.compile(r'(//[^\n]*\s*)*(\{|\[\s*(?:[\[{"\]]|//|$))')
_YAML_LIST = re.compile(r"---(\s|$)|%YAML|-\s")
_YAML_KEY = re.compile(r"""[\w "'-]+:(\s|$)""")
_BINARY = re.compile(
    rb"%PDF|PAR1|\x89PNG|\xff\xd8\xff|\xd0\xcf\x11\xe0|SQLite format|\x80[\x02-\x05]"
)
_WRAPPERS = ("results.results", "testRunData.testCases", "testCases")
_CONVERSATIONS = ("testRunData.conversationalTestCases", "conversationalTestCases")


def rows_of(source: Source, columns: Columns) -> Iterator[Row]:
    return _joined_messages(_rows(source, columns), columns)


def _rows(source: Source, columns: Columns) -> Iterator[Row]:
    if source.start.startswith(b"PK\x03\x04"):
        return _archive_rows(source, columns)
    if _BINARY.match(source.start):
        raise source.error("", f"this format cannot be read. Save it as {FORMATS}.")
    lines = (line[:2000] for line in islice(source.lines(), 1000) if line.strip())
    top = "".join(islice((line for line in lines if not line.startswith("#")), 5)).lstrip()
    if _JSON.match(top) and not source.has_suffix(".yaml", ".yml"):
        if is_json_lines(source):
            return json_lines(source)
        return _unwrapped(json_documents(source), columns)
    maybe_yaml = _YAML_KEY.match(top) and not source.has_suffix(".csv", ".tsv")
    if (
        _YAML_LIST.match(top)
        or _JSON.match(top)
        or (maybe_yaml and not find_layout(source, columns))
    ):
        from caims_evals.readers.yaml_text import yaml_documents

        return _unwrapped(yaml_documents(source), columns)
    return csv_rows(source, columns)


def _archive_rows(source: Source, columns: Columns) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            names = set(archive.namelist())
            if names & {"header.json", "_journal/start.json"}:
                yield from inspect_logs.archive_rows(source)
            elif "xl/workbook.xml" in names:
                yield from workbook_rows(source, archive, columns)
            else:
                raise source.error("", "this archive is no xlsx file or Inspect log. Unpack it.")
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise source.error("", f"it is damaged or cut off ({error}). Save it again.") from None


def _unwrapped(documents: Iterable[Row], columns: Columns) -> Iterator[Row]:
    for document in documents:
        if inspect_logs.is_log(document.value):
            yield from inspect_logs.sample_rows(document.value["eval"], document.value["samples"])
        elif (items := _items(document.value, columns)) is None:
            yield document
        else:
            yield from (Row(f"item {number}", item) for number, item in enumerate(items, 1))


def _items(document: Any, columns: Columns) -> list[Any] | None:
    """Return the list of rows in a document, or None if it is itself one row."""
    if not isinstance(document, Mapping):
        return document if isinstance(document, list) else None
    found = [look_up(document, path) for path in (*_WRAPPERS, *_CONVERSATIONS)]
    if lists := [value for value in found if isinstance(value, list)]:
        return [item for items in lists for item in items]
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


def _joined_messages(rows: Iterator[Row], columns: Columns) -> Iterator[Row]:
    """Join rows that are single messages into conversations, as in a chat export."""

    def conversation(row: Row) -> tuple[Any] | None:
        if columns.mapped or not isinstance(row.value, dict) or not _is_message(row.value):
            return None
        names = {plain(name): value for name, value in row.value.items()}
        keys = ("conversationid", "sessionid", "threadid", "chatid", "conversation")
        return (next((names[key] for key in keys if key in names), None),)

    ended = set()
    for key, group in groupby(rows, conversation):
        if key is None:
            yield from group
            continue
        first, *rest = group
        if str(key) in ended:
            problem = "the messages of this conversation are not together. Sort the rows by it."
            yield Row(first.place, InputError(problem))
            continue
        ended.add(str(key))
        messages = [_message(row.value) for row in (first, *rest)]
        yield Row(first.place, {"id": key[0], "messages": messages})


def _is_message(row: dict[str, Any]) -> bool:
    return ("role" in row and "tool_calls" in row) or message_columns(row) is not None


def _message(row: dict[str, Any]) -> dict[str, Any]:
    if (found := message_columns(row)) is None:
        return row
    rest = {} if isinstance(row, Cells) else row
    return rest | {"role": row[found[0]], "content": row[found[1]]}
