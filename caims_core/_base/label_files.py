"""Writes a file for people to label, and reads it back after a spreadsheet has saved it."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from caims_core._base.cells import inert, protected, unprotected
from caims_core._base.chat import is_chat, read_messages
from caims_core._base.chat_parts import loaded
from caims_core._base.errors import InputError, warn_once
from caims_core._base.labels import Label, context_cell, history_cell
from caims_core._base.text_files import check_decoded, encoding_of
from caims_core._base.values import Spelled, passages, text_of
from caims_core._base.words import plain

COLUMNS = ("id", "question", "response", "context", "history", "label", "note", "threshold")
_OTHER_NAMES = {"answer": "response", "notes": "note", "comment": "note", "humanlabel": "label"}
_HEADER_WITHIN = 50
_Rows = Iterator[tuple[str, Mapping[str, Any]]]


def write_labels(labels: Iterable[Label], file: TextIO) -> None:
    file.write("\ufeff")  # without it, Excel takes the file for Windows-1252
    table = csv.writer(file)
    table.writerow(COLUMNS)
    for one in labels:
        texts = (protected(getattr(one, name) or "") for name in COLUMNS[1:-1])
        table.writerow(
            [inert(one.id), *texts, "" if one.threshold is None else f"{one.threshold:.15g}"]
        )


def read_label_file(path: Path, column: str = "label") -> list[Label]:
    """Take CSV with any usual separator, xlsx, JSON Lines or JSON. Blank labels are kept."""
    labels = []
    try:
        for place, row in _rows(path, plain(column)):
            labels.append(_label(row, column, f"{path.name}, {place}"))
    except OSError as error:
        raise InputError(f"Cannot read the labels {path}: {error.strerror}.") from None
    except (InputError, UnicodeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None
    return labels


def _rows(path: Path, column: str) -> _Rows:
    with path.open("rb") as file:
        if file.read(2) == b"PK":
            return _under_header(_sheets(path), column, "row")
    text = path.read_text(encoding_of(path, str(path), warn_once), "surrogateescape")
    check_decoded(text := text.lstrip("\ufeff"), first_line=1)
    if text.lstrip().startswith(("{", "[")):
        return _objects(text, column)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    return _under_header((_lines(text, separator) for separator in ",;\t|"), column, "line")


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    lines = text.split("\n", _HEADER_WITHIN)[:_HEADER_WITHIN]
    header = next((n for n, line in enumerate(lines) if separator in line.rstrip(separator)), 0)
    number = header + 1
    rest = islice(io.StringIO(text), header, None)
    reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for cells in reader:
            yield number, cells
            number = header + reader.line_num + 1
    except csv.Error:
        raise InputError(
            f'line {number}: a quote is not closed. Write one in a cell as "".'
        ) from None


def _sheets(path: Path) -> Iterator[Iterator[tuple[int, list[str]]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for name in book.sheet_names:
            rows = book.get_sheet_by_name(name).iter_rows()
            shown = ([f"{c:.15g}" if type(c) is float else str(c) for c in row] for row in rows)
            yield enumerate(shown, 1)
    except CalamineError as error:
        raise InputError(f"the workbook cannot be read ({error}). Save it as CSV.") from None


def _under_header(
    grids: Iterable[Iterator[tuple[int, list[str]]]], column: str, unit: str
) -> _Rows:
    for grid in grids:
        header = None
        with suppress(InputError):
            top = (cells for _, cells in islice(grid, _HEADER_WITHIN))
            header = next((cells for cells in top if _is_header(cells, column)), None)
        if header is None:
            continue
        for number, cells in grid:
            if any(map(str.strip, cells[len(header) :])):
                raise InputError(
                    f"{unit} {number} has more cells than the header. Check its quotes."
                )
            if any(map(str.strip, cells)) and not _is_header(cells, column):
                yield (
                    f"{unit} {number}",
                    dict(zip(header, cells + [""] * len(header), strict=False)),
                )
        return
    raise _no_columns(column)


def _objects(text: str, column: str) -> _Rows:
    decoder, at, number = json.JSONDecoder(parse_float=Spelled), 0, 0
    while start := re.compile(r"\S").search(text, at):
        try:
            value, at = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise InputError(f"line {error.lineno} is not valid JSON ({error.msg}).") from None
        for row in value if isinstance(value, list) else [value]:
            if not (isinstance(row, Mapping) and _is_header([*row, column], column)):
                raise _no_columns(column)
            yield f"row {(number := number + 1)}", row


def _name(header: str) -> str:
    name = plain(header.strip()[:100])
    return _OTHER_NAMES.get(name, name)


def _is_header(cells: Iterable[str], column: str) -> bool:
    names = set(map(_name, cells))
    return _name(column) in names and not names.isdisjoint(["id", "question"])


def _no_columns(column: str) -> InputError:
    return InputError(
        f"it needs a column {column!r}, beside 'id' or 'question', as `caims sample` writes."
    )


def _label(row: Mapping[str, Any], column: str, place: str) -> Label:
    usual_last = sorted(row.items(), key=lambda cell: plain(cell[0].strip()) in COLUMNS)
    cells = {_name(name): value for name, value in usual_last if value is not None}
    texts = {name: unprotected(text_of(value)) for name, value in cells.items()}
    context, history = cells.get("context"), loaded(cells.get("history"))
    return Label(
        id=texts.get("id", "").strip() or None,
        question=texts.get("question"),
        response=texts.get("response"),
        context=context_cell(passages(context))
        if isinstance(context, list)
        else texts.get("context", ""),
        history=history_cell(read_messages(history, "history"))
        if is_chat(history) or history == []
        else texts.get("history", ""),
        label=texts.get(_name(column), ""),
        note=texts.get("note", "").strip(),
        threshold=_threshold(texts.get("threshold", "").strip(), place),
        place=place,
    )


def _threshold(text: str, place: str) -> float | None:
    with suppress(ValueError):
        if not text or math.isfinite(number := float(text.replace(",", "."))):
            return number if text else None
    raise InputError(
        f"the threshold {text[:40]!r} is no number ({place}). Restore it from the sample."
    )
