"""Recognises a file's format, and yields its rows whatever they are wrapped in."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice, pairwise
from typing import Any

from caims_core._base.errors import InputError
from caims_core._base.values import look_up
from caims_evals.readers import inspect_logs, traces
from caims_evals.readers.columns import Columns, message_columns, plain
from caims_evals.readers.csv_text import csv_rows, find_layout
from caims_evals.readers.json_text import NotJson, is_json_lines, json_documents, json_lines
from caims_evals.readers.promptfoo_text import is_result
from caims_evals.readers.source import Cells, Row, Source, naming_faults
from caims_evals.readers.workbooks import workbook_rows

FORMATS = "JSON Lines, JSON, CSV, TSV, xlsx, YAML, a host's output or an agent's trace"
CUT_OFF = "The log is cut off in its last line ({}), which was left out."
_LOOKED_AT = 200
_JSON = re.compile(r'(//[^\n]*\s*)*(\{|\[\s*(?:[\[{"\]]|//|$))')
_YAML_LIST = re.compile(r"---(\s|$)|%YAML|-\s")
_YAML_KEY = re.compile(r"""[\w "'-]+:(\s|$)""")
_BINARY = re.compile(
    rb"%PDF|PAR1|\x89PNG|\xff\xd8\xff|\xd0\xcf\x11\xe0|SQLite format|\x80[\x02-\x05]"
)
_WRAPPERS = ("results.results", "testRunData.testCases", "testCases")
_CONVERSATIONS = ("testRunData.conversationalTestCases", "conversationalTestCases")


class Unrecognised(InputError):
    """The file is neither JSON nor a log, and a table would not do."""


def rows_of(source: Source, columns: Columns, *, tables: bool = True) -> Iterator[Row]:
    """A row's value is a `Record` if the file is an agent's trace."""
    rows = _rows(source, columns, tables)
    first = list(islice(rows, 1))
    if first and not isinstance(first[0].value, Cells | inspect_logs.Sample):
        first += islice(rows, _LOOKED_AT)
        if found := traces.format_of(row.value for row in first):
            return _trace_rows(source, found, chain(first, rows))
    return _joined_messages(chain(first, rows), columns)


def _trace_rows(source: Source, found: traces.Format, rows: Iterable[Row]) -> Iterator[Row]:
    place = ""

    def events() -> Iterator[Any]:
        nonlocal place
        for row, following in pairwise(chain(rows, [None])):
            assert row is not None
            place = row.place
            if following is None and isinstance(row.value, NotJson):
                source.warn(CUT_OFF.format(place))
            elif isinstance(row.value, InputError):
                raise row.value
            else:
                yield row.value

    with naming_faults(source, lambda: f"{place} (read as {found.name})"):
        for number, record in enumerate(found.read(events()), 1):
            yield Row(f"trace {number}", record)


def _rows(source: Source, columns: Columns, tables: bool) -> Iterator[Row]:
    if source.start.startswith(b"PK\x03\x04"):
        return _archive_rows(source, columns, tables)
    if _BINARY.match(source.start):
        if not tables:
            raise Unrecognised
        raise source.error("", f"this format cannot be read. Save it as {FORMATS}.")
    lines = (line[:2000] for line in islice(source.lines(), 1000) if line.strip())
    top = "".join(islice((line for line in lines if not line.startswith("#")), 5)).lstrip()
    if _JSON.match(top) and not source.has_suffix(".yaml", ".yml"):
        if is_json_lines(source):
            return json_lines(source)
        return _unwrapped(json_documents(source), columns)
    if not tables:
        raise Unrecognised
    maybe_yaml = _YAML_KEY.match(top) and not source.has_suffix(".csv", ".tsv")
    if (
        _YAML_LIST.match(top)
        or _JSON.match(top)
        or (maybe_yaml and not find_layout(source, columns))
    ):
        from caims_evals.readers.yaml_text import yaml_documents

        return _unwrapped(yaml_documents(source), columns)
    return csv_rows(source, columns)


def _archive_rows(source: Source, columns: Columns, tables: bool) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            names = set(archive.namelist())
            if names & {"header.json", "_journal/start.json"}:
                yield from inspect_logs.archive_rows(source)
            elif not tables:
                raise Unrecognised
            elif "xl/workbook.xml" in names:
                yield from workbook_rows(source, archive, columns)
            else:
                raise source.error("", "this archive is no xlsx file or Inspect log. Unpack it.")
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise source.error("", f"it is damaged or cut off ({error}). Save it again.") from None


def is_ours(value: Any) -> bool:
    """Whether it is a verdict or an analysis that this package saved."""
    return isinstance(value, Mapping) and {"kind", "format", "disclaimer"} <= value.keys()


def _unwrapped(documents: Iterable[Row], columns: Columns) -> Iterator[Row]:
    for document in documents:
        if inspect_logs.is_log(document.value):
            yield from inspect_logs.sample_rows(document.value["eval"], document.value["samples"])
        elif (
            is_ours(document.value)
            or traces.format_of([document.value])
            or (items := _items(document.value, columns)) is None
        ):
            yield document
        else:
            yield from (Row(f"item {number}", item) for number, item in enumerate(items, 1))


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
