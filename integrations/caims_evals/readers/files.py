"""From a file to its records, and on to the interactions that get scored."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from caims_core import Interaction
from caims_core._base import (
    IdMaker,
    InputError,
    Row,
    Source,
    check_row,
    jsonable,
    naming_faults,
    open_source,
)
from caims_evals.readers.columns import Columns, pair_columns
from caims_evals.readers.description import Description
from caims_evals.readers.frames import frame_rows
from caims_evals.readers.lm_eval_samples import lm_eval_records
from caims_evals.readers.pairs import pair_records
from caims_evals.readers.record import Record, with_ids
from caims_evals.readers.shapes import held_in, is_lm_eval, record_of
from caims_evals.readers.syntax import recognised, rows_of
from caims_evals.readers.turn_rows import with_earlier_turns

logger = logging.getLogger("caims")
Location = str | os.PathLike[str]


def _stop(error: InputError) -> None:
    raise error


def log_warning(message: str) -> None:
    logger.warning("%s", message)


@dataclass(frozen=True)
class Reader:
    columns: Columns
    on_invalid: Callable[[InputError], None] = _stop
    """Is given the error of a row that the rest of its file can do without."""
    on_not_run: Callable[[list[str]], None] = lambda ids: None

    on_read: Callable[[Description], None] = lambda description: None
    """Is given each file's description, which fills in as its rows are read."""

    def records(self, path: Location) -> Iterator[Record]:
        with open_source(path, log_warning) as source:
            quiet = replace(source, warn=lambda message: None, not_run=[])
            rows = distinct_rows(source, self.columns)
            yield from self.records_in(source, rows, distinct_rows(quiet, self.columns))

    def records_in(
        self, source: Source, rows: Iterable[Row], again: Iterable[Row] | None = None
    ) -> Iterator[Record]:
        """``again`` gives the same rows, and is read only to see if a column is ever filled."""
        is_empty, ids, columns = True, IdMaker(), self.columns
        if again is None:
            rows = again = list(rows)
        self.on_read(description := Description(source, self.columns, log_warning))
        for row in rows:
            if is_empty and isinstance(row.value, dict):
                columns = columns.without_unused(row.value, (one.value for one in again))
            is_empty = False
            try:
                with reading(source, row):
                    records = self._records_of(row.value, columns, ids)
            except InputError as error:
                self.on_invalid(error)
            else:
                description.add(records[0])
                yield from records
        if is_empty:
            raise InputError(f"{source.name} has no rows.")
        self.on_not_run(source.not_run)

    def _records_of(self, row: Any, columns: Columns, ids: IdMaker) -> list[Record]:
        if isinstance(row, Record):
            if row.problem:
                raise InputError(row.problem)
            if self.columns.answered and not any(one.role == "assistant" for one in row.messages):
                raise InputError("the trace has no assistant turn.")
            if row.own_from is not None:
                check_row([*(one.content for one in row.messages), *row.context])
            return [row]
        if self.columns.pairs and isinstance(row, dict) and (sides := pair_columns(row)):
            return pair_records(row, sides, self.columns, ids)
        if is_lm_eval(row) and len((held := held_in(row)).verdicts) != 1:
            return [record_of(one, columns) for one in held.verdicts] or lm_eval_records(row)
        return [record_of(row, columns)]


def in_memory() -> Source:
    return Source("the table", Path(), log_warning)


def distinct_rows(source: Source, columns: Columns, *, tables: bool = True) -> Iterator[Row]:
    """lm-eval writes each document again for each of its task's filters."""
    first_filter = None
    for row in rows_of(source, columns, tables=tables):
        if is_lm_eval(row.value):
            first_filter = first_filter or row.value.get("filter")
            if row.value.get("filter") != first_filter:
                continue
        yield row


@contextmanager
def reading(source: Source, row: Row, *, any_size: bool = False) -> Iterator[None]:
    """Check a row, and name it in whatever goes wrong with it."""
    with naming_faults(source, lambda: row.place):
        if isinstance(row.value, InputError):
            raise row.value
        check_row(row.value, any_size=any_size)
        yield


def read_records(path: Location, *, answered: bool = True) -> Iterator[Record]:
    """Yield a file's records. Unless ``answered``, a row needs only its question."""
    return Reader(Columns(answered=answered)).records(path)


def read_questions(path: Location) -> Iterator[dict[str, Any]]:
    """Yield a file's rows as plain data, each with an id and without any answer."""
    for record in with_ids(read_records(path, answered=False)):
        *history, question = record.prompt()
        yield {
            "id": record.id,
            "question": question.content,
            "reference": record.reference,
            "history": [one.model_dump(mode="json", exclude_defaults=True) for one in history],
            "context": list(record.passages()),
            "criteria": list(record.row_criteria()),
            "tools": [tool.model_dump(mode="json") for tool in record.row_tools()],
            "metadata": jsonable(record.metadata),
        }


def interactions_of(record: Record, ids: IdMaker, every_turn: bool) -> Iterator[Interaction]:
    for turn in record.every_turn(ids) if every_turn and record.turn is None else [record]:
        yield ids.identify(turn.interaction())


def read_interactions(
    path: Location | Iterable[Any],
    /,
    *,
    columns: Mapping[str, str] | None = None,
    every_turn: bool = False,
) -> Iterator[Interaction]:
    """Yield the interactions of a table, or of any file that ``caims score`` reads, with ids.

    Args:
        path: The file, whose format is recognised by its content. Or a list of dicts, a pandas or
            Polars DataFrame, or a Hugging Face dataset.
        columns: The column for a field, as in ``{"response": "Model B"}``.
        every_turn: Yield each assistant turn of a conversation, as ``ID#TURN``, not only the last.

    Raises:
        ConfigError: The file or a row cannot be read. The message names the place and the fix.
    """
    ids, reader = IdMaker(), Reader(Columns.chosen(columns))
    if isinstance(path, str | os.PathLike):
        records = reader.records(path)
    else:
        source = in_memory()
        records = reader.records_in(source, recognised(source, frame_rows(path), reader.columns))
    rows = (one for record in records for one in interactions_of(record, ids, every_turn))
    yield from with_earlier_turns(rows)
