"""The traces in a file, for the audit. What is not a trace is an error, never an empty one."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

from caims_core._base import InputError, NotJson, Row, Source, open_source, plain
from caims_core.audit import Audit, assess
from caims_core.audit._internal import Families
from caims_evals.readers import inspect_logs, traces
from caims_evals.readers.columns import Columns
from caims_evals.readers.files import Location, reading
from caims_evals.readers.record import Record
from caims_evals.readers.rows import row_record
from caims_evals.readers.syntax import CUT_OFF, Unrecognised, rows_of
from caims_evals.readers.traces.code_mode import with_scripts_opened

KNOWN = ", ".join(["Inspect logs", "lists of messages", *(one.name for one in traces.FORMATS)])
_TRACE_FIELDS = {"messages", "conversations", "turns", "toolscalled", "contents"}


def audits_in(path: Location, families: Families | None, name: str | None = None) -> list[Audit]:
    warnings: list[str] = []
    with open_source(path, warnings.append) as source:
        source.name = name or source.name
        found = [audit_of(record, families) for record in _runs(_records(source))]
    if not found:
        raise _unknown(source)
    return [
        one.model_copy(update={"source": source.name, "warnings": (*warnings, *one.warnings)})
        for one in found
    ]


def audit_of(record: Record, families: Families | None) -> Audit:
    record = with_scripts_opened(record)
    found = assess(record.messages, compactions=record.compactions, families=families)
    return found.model_copy(
        update={"id": record.id, "warnings": (*record.caveats, *found.warnings)}
    )


def _records(source: Source) -> Iterator[Record]:
    cut: Row | None = None
    try:
        for number, row in enumerate(_rows(source)):
            if cut is not None:
                raise source.error(cut.place, cut.value)
            if number and isinstance(row.value, NotJson):
                cut = row
                continue
            if not (isinstance(row.value, InputError) or _is_trace(row.value)):
                raise _unknown(source)
            with reading(source, row, any_size=True):
                record = _record(row.value)
            yield record
    except Unrecognised:
        raise _unknown(source) from None
    if cut is not None:
        source.warn(CUT_OFF.format(cut.place))


def _rows(source: Source) -> Iterator[Row]:
    """A table holds traces only if it is an export, or has a column of messages."""
    try:
        yield from rows_of(source, Columns(), tables=False)
    except Unrecognised:
        try:
            rows = rows_of(source, Columns())
        except InputError:
            raise Unrecognised from None
        yield from rows


def _runs(records: Iterable[Record]) -> Iterator[Record]:
    """An export's traces of one conversation are one run. Each repeats the history before it."""

    def run_of(record: Record) -> object:
        return record.conversation_id if record.own_from is not None and record.turn else object()

    for name, group in groupby(records, run_of):
        own = list(group)
        messages = tuple(one for record in own for one in record.messages[record.own_from or 0 :])
        yield replace(own[0], messages=messages, id=name if isinstance(name, str) else own[0].id)


def _is_trace(value: Any) -> bool:
    if isinstance(value, Mapping):
        return not _TRACE_FIELDS.isdisjoint(map(plain, value))
    return isinstance(value, Record) or (
        isinstance(value, list) and isinstance(next(iter(value), 0), Mapping)
    )


def _record(value: Any) -> Record:
    if isinstance(value, Record):
        return value
    if isinstance(value, inspect_logs.LoggedSample):  # one that failed still made its calls
        name, record = inspect_logs.identity(value)["id"], inspect_logs.sample_record(value)
        return replace(record, id=name, compactions=value["compactions"], caveats=())
    row = {"messages": value} if isinstance(value, list) else value
    return row_record(row, Columns((("response", ""),) if "messages" in row else ()))


def _unknown(source: Source) -> InputError:
    return InputError(f"{source.name} is not a trace in a known format. These are read: {KNOWN}.")
