"""The sheet that people label, and their labels in any table or in a labelling tool's export."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TextIO, get_args

from caims_core._base.cells import LONGEST, inert, protected, unprotected
from caims_core._base.chat import is_chat, read_messages
from caims_core._base.chat_parts import loaded
from caims_core._base.column_names import field_of
from caims_core._base.errors import InputError, warn_once
from caims_core._base.json_text import is_json_lines, json_documents, json_lines
from caims_core._base.labels import YES, Label, context_cell, history_cell, label_word
from caims_core._base.options import Scope
from caims_core._base.source import Row, Source, open_source
from caims_core._base.tables import csv_rows, listed
from caims_core._base.values import dig, first_of, look_up, objects, passages, text_of
from caims_core._base.words import plain
from caims_core._base.workbooks import workbook_rows

_USUAL = (
    "label, human label, human score, human rating, rating, winner, preferred, preference, human, "
    "grade, hallucination, feedback, user feedback, thumbs, labels, annotations"
)
_RATERS = "rater annotator reviewer labeller labeler raterid annotatorid completedby labelledby"
_ONE_RATERS = re.compile(
    r"(?:label|rating|rater|annotator|reviewer)[ _-]?(\d{1,2}|(?<=[ _-])[a-z])"
)
_NOTES = ("note", "notes", "comment")
_OUTSIDE = "outside the sample"
_CHUNK = LONGEST // 2  # an emoji counts twice in a cell


class Vote(NamedTuple):
    label: str
    rater: str
    column: str


def write_labels(labels: Iterable[Label], file: TextIO) -> None:
    rows = list(map(_cells, labels))
    used = dict.fromkeys(name for row in rows for name in row)
    first = ["id", "question", "response", "context", "history"]
    last = ["label", "note", *["rater"] * ("rater" in used), "threshold"]
    file.write("\ufeff")  # without it, Excel takes the file for Windows-1252
    table = csv.DictWriter(file, [*first, *(n for n in used if n not in first + last), *last])
    table.writeheader()
    table.writerows(rows)


def _cells(one: Label) -> dict[str, Any]:
    names = ("question", "response", "context", "history", "label", "note")
    texts = {name: getattr(one, name) or "" for name in names}
    texts |= {name: text for name in ("scope", "rater") if (text := getattr(one, name))}
    texts |= {_OUTSIDE: "yes"} if one.is_outside else {}
    for name, text in one.shown.items():
        for part, start in enumerate(range(0, len(text), _CHUNK), 1):
            texts[name + f", part {part}" * (part > 1)] = text[start : start + _CHUNK]
    threshold = "" if one.threshold is None else f"{one.threshold:.15g}"
    return {n: protected(t) for n, t in texts.items()} | {
        "id": inert(one.id),
        "threshold": threshold,
    }


def label_column(named: str | None, fields: Iterable[str]) -> str | None:
    """Return the labels' column, or a path into one, or None if that is not clear."""
    known = list(dict.fromkeys(fields))
    if named is not None:
        alike = (name for name in known if plain(name) == plain(named))
        is_there = named in known or named.partition(".")[0] in known or "annotations" in known
        return next(alike, named if is_there or _raters_columns(known)[1:] else None)
    found = [name for name in known if plain(name) in map(plain, _USUAL.split(","))]
    for best in ("label", "humanlabel"):
        found = [name for name in found if plain(name) == best] or found
    if not found and _raters_columns(known)[1:]:
        return "label"
    return found[0] if len(found) == 1 else None


def _raters_columns(names: Iterable[str]) -> list[str]:
    return [name for name in names if _ONE_RATERS.fullmatch(name.strip().lower())]


def rater_in(row: Mapping[str, Any]) -> str:
    name = next((value for key, value in row.items() if plain(key) in _RATERS.split()), None)
    return unprotected(text_of(first_of(name, "email", "id") or name or "")).strip()


def votes_in(row: Mapping[str, Any], column: str) -> list[Vote]:
    """A row can hold one label, a list of them, one for each rater, or Label Studio's."""
    value = look_up(row, column)
    if value is None and "." in column:  # a path into JSON that a cell spells
        value = look_up({name: loaded(cell) for name, cell in row.items()}, column)
    value = loaded(value) if isinstance(value, str) and value.startswith(("[", "{")) else value
    notes = loaded(row.get("annotations"))
    if isinstance(notes, list) and notes and dig(notes[0], "result") is not None:
        if value is None or column == "annotations":
            return list(_label_studios(notes, column))
    elif value is None and (wide := _raters_columns(row))[1:]:
        value = {name: row[name] for name in wide}
    return list(_votes(value, rater_in(row), column))


def _votes(value: Any, rater: str, column: str) -> Iterator[Vote]:
    if isinstance(value, list):
        for number, one in enumerate(value, 1):
            yield from _votes(one, rater or f"rater {number}" * bool(value[1:]), column)
    elif not isinstance(value, Mapping):
        yield Vote("" if value is None else unprotected(text_of(value)), rater, column)
    elif key := next((k for k in ("label", "value", "rating", "score") if k in value), None):
        yield from _votes(value[key], rater_in(value) or rater, column)
    else:
        for name, one in value.items():
            yield from _votes(one, name, column)


def _label_studios(annotations: list[Any], column: str) -> Iterator[Vote]:
    for one in objects({"annotations": annotations}, "annotations"):
        results = [] if one.get("was_cancelled") else objects(one, "result")
        given = {
            str(result.get("from_name")): label
            for result in results
            if (label := first_of(result.get("value"), "choices", "rating", "number")) is not None
        }
        if column == "annotations" and len(given) > 1:
            raise InputError(f"it has the labels {listed(given)}. Choose one with --label.")
        for name, label in given.items():
            if column in ("annotations", name):
                yield from _votes(label, rater_in(one), name)


def read_label_file(path: Path, column: str | None = None) -> list[Label]:
    """Take any table that ``caims score`` reads, or JSON. Blank labels are kept."""
    labels: list[Label] = []
    with open_source(path, warn_once) as source:
        for row in _rows(source, _LabelColumns(column)):
            try:
                if isinstance(row.value, InputError):
                    raise row.value
                labels += _labels(row.value, column, f"{path.name}, {row.place}")
            except InputError as error:
                raise source.error(row.place, error) from None
    if labels and all(not one.column for one in labels):
        raise InputError(f"{path}: {_LabelColumns(column).lacking([])}")
    return labels


@dataclass(frozen=True)
class _LabelColumns:
    label: str | None

    def is_header(self, cells: Iterable[str]) -> bool:
        names = [cell.strip()[:100] for cell in cells]
        column = label_column(self.label, names)
        return column is not None and not _own(names, column).keys().isdisjoint(["id", "question"])

    def fields(self, headers: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        return {"label": (label_column(self.label, headers) or "",)}

    def lacking(self, headers: Sequence[str]) -> InputError:
        found = f" Found: {listed(headers)}." * bool(headers)
        return InputError(
            f"it needs a column {self.label or 'label'!r}, beside 'id' or 'question', as `caims "
            f"sample` writes. --label names another.{found}"
        )


def _own(names: Iterable[str], label: str | None) -> dict[str, str]:
    """Return the best column for each field, by the names that ``caims score`` knows."""
    known = [(found, name) for name in names if name != label and (found := field_of(name))]
    return {found[0]: name for found, name in sorted(known, reverse=True)}


def _rows(source: Source, header: _LabelColumns) -> Iterator[Row]:
    if source.start.startswith(b"PK"):
        yield from workbook_rows(source, header)
    elif next(filter(None, map(str.strip, source.lines())), "").startswith(("{", "[")):
        for row in json_lines(source) if is_json_lines(source) else json_documents(source):
            many = enumerate(row.value, 1) if isinstance(row.value, list) else None
            yield from [row] if many is None else (Row(f"item {n}", one) for n, one in many)
    else:
        yield from csv_rows(source, header)


def _labels(row: Any, named: str | None, place: str) -> Iterator[Label]:
    if isinstance(dig(row, "data"), Mapping):  # Label Studio, whose own id is not the answer's
        row = {key: value for key, value in row.items() if key != "id"} | row["data"]
    column = label_column(named, row) if isinstance(row, Mapping) else None
    if not isinstance(row, Mapping) or (own := _own(row, column)).keys().isdisjoint(
        ["id", "question"]
    ):
        raise _LabelColumns(named).lacking([])
    cells = {plain(name): value for name, value in row.items() if value is not None}
    cells |= {field: row[name] for field, name in own.items() if row[name] is not None}
    texts = {name: unprotected(text_of(value)) for name, value in cells.items()}
    context, history = cells.get("context"), loaded(cells.get("history"))
    is_messages = is_chat(history) or history == []
    for vote in (votes_in(row, column) if column else []) or [Vote("", "", column or "")]:
        yield Label(
            id=texts.get("id", "").strip() or None,
            question=texts.get("question"),
            response=texts.get("response"),
            context=context_cell(passages(context))
            if isinstance(context, list)
            else texts.get("context", ""),
            history=history_cell(read_messages(history, "history"))
            if is_messages
            else texts.get("history", ""),
            note=next(filter(None, map(texts.get, _NOTES)), "").strip(),
            threshold=_threshold(texts.get("threshold", "").strip()),
            is_outside=label_word(texts.get(plain(_OUTSIDE), "")) in YES,
            scope=texts["scope"] if texts.get("scope") in get_args(Scope) else "",
            place=place,
            **vote._asdict(),
        )


def _threshold(text: str) -> float | None:
    with suppress(ValueError):
        if not text or math.isfinite(number := float(text.replace(",", "."))):
            return number if text else None
    raise InputError(f"the threshold {text[:40]!r} is no number. Restore it from the sample.")
