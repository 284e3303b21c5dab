"""Recognises a file's format by its content, and hands it to that format's reader."""

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, islice, pairwise
from typing import Any

from caims_core._base import (
    Cells,
    InputError,
    NotJson,
    Row,
    Source,
    check_row,
    csv_rows,
    find_layout,
    is_json_lines,
    json_documents,
    json_lines,
    naming_faults,
    need,
    workbook_rows,
)
from caims_evals.readers import arrow_tables, inspect_logs, traces
from caims_evals.readers.chat_rows import joined_messages
from caims_evals.readers.columns import Columns
from caims_evals.readers.wrappers import is_ours, unwrapped

FORMATS = "JSON Lines, JSON, CSV, TSV, xlsx, YAML, Parquet, a host's output or an agent's trace"
CUT_OFF = "The log is cut off in its last line ({}), which was left out."
_LOOKED_AT = 200
_JSON = re.compile(r'(//[^\n]*\s*)*(\{|\[\s*(?:[\[{"\]]|//|$))')
_YAML_LIST = re.compile(r"---(\s|$)|%YAML|-\s")
_YAML_KEY = re.compile(r"""[\w "'-]+:(\s|$)""")
_BINARY = re.compile(rb"%PDF|\x89PNG|\xff\xd8\xff|\xd0\xcf\x11\xe0|SQLite format|\x80[\x02-\x05]")


class Unrecognised(InputError):
    """The file is neither JSON nor a log, and a table would not do."""


def rows_of(source: Source, columns: Columns, *, tables: bool = True) -> Iterator[Row]:
    return recognised(source, _rows(source, columns, tables), columns)


def recognised(source: Source, rows: Iterator[Row], columns: Columns) -> Iterator[Row]:
    """A row's value is a `Record` if the rows are traces."""
    first = list(islice(rows, 1))
    if first and not (
        isinstance(first[0].value, inspect_logs.LoggedSample) or is_ours(first[0].value)
    ):
        in_table = isinstance(first[0].value, Cells)
        first += islice(rows, 0 if in_table else _LOOKED_AT)
        if found := traces.format_of((row.value for row in first), in_table=in_table):
            source.format = f"{found.name} traces in {source.format}"
            return _trace_rows(source, found, chain(first, rows), columns)
    return joined_messages(chain(first, rows), columns, source.warn)


def _trace_rows(
    source: Source, found: traces.Format, rows: Iterable[Row], columns: Columns
) -> Iterator[Row]:
    place, damaged = "", list[Row]()
    has_lines = found.is_export and found is not traces.OTEL

    def events() -> Iterator[Any]:
        nonlocal place
        for row, following in pairwise(chain(rows, [None])):
            assert row is not None
            place = row.place
            if has_lines and isinstance(row.value, InputError):
                damaged.append(row)
            elif following is None and isinstance(row.value, NotJson):
                source.warn(CUT_OFF.format(place))
            elif isinstance(row.value, InputError):
                raise row.value
            else:
                check_row(row.value, any_size=True)
                yield need(row.value, kind=Mapping)

    if not found.is_export:
        records = found.function("read")(events())
    else:
        from caims_evals.readers.traces.exports import records_of

        spans = (span for event in events() for span in found.function("spans")(event))
        records = records_of(spans, columns, by_session=found is traces.OTEL)
    with naming_faults(source, lambda: f"{place} (read as {found.name})"):
        for number, record in enumerate(records, 1):
            yield Row(f"trace {number}{f' ({record.id[:80]})' if record.id else ''}", record)
    yield from damaged


def _rows(source: Source, columns: Columns, tables: bool) -> Iterator[Row]:
    if arrow_tables.is_table(source):
        if not tables:
            raise Unrecognised
        return arrow_tables.table_rows(source)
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
            source.format = "JSON Lines"
            return json_lines(source)
        source.format = "JSON"
        return unwrapped(source, json_documents(source), columns)
    if not tables:
        raise Unrecognised
    maybe_yaml = _YAML_KEY.match(top) and not source.has_suffix(".csv", ".tsv")
    if (
        _YAML_LIST.match(top)
        or _JSON.match(top)
        or (maybe_yaml and not find_layout(source, columns))
    ):
        from caims_evals.readers.yaml_text import yaml_documents

        source.format = "YAML"
        return unwrapped(source, yaml_documents(source), columns)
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
                source.format = "xlsx"
                yield from workbook_rows(source, columns)
            else:
                raise source.error("", "this archive is no xlsx file or Inspect log. Unpack it.")
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise source.error("", f"it is damaged or cut off ({error}). Save it again.") from None
