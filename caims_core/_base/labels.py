"""People's labels, and the file in which they give them, which a spreadsheet may have saved."""

import csv
import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from caims_core._base.cells import LONGEST, fitted, inert, protected, unprotected
from caims_core._base.chat import is_chat, read_messages
from caims_core._base.chat_parts import loaded
from caims_core._base.errors import InputError, warn_once
from caims_core._base.interaction import Interaction, spoken_part
from caims_core._base.json_text import is_json_lines, json_documents, json_lines
from caims_core._base.messages import Message
from caims_core._base.source import Row, Source, open_source
from caims_core._base.tables import csv_rows
from caims_core._base.thinking import without_thinking
from caims_core._base.values import passages, text_of
from caims_core._base.words import plain
from caims_core._base.workbooks import workbook_rows

GOOD = {"good", "pass", "passed", "correct", "right", "ok", "accept", "accepted", "up", "positive"}
BAD = {"bad", "fail", "failed", "incorrect", "wrong", "reject", "rejected", "down", "negative"}
YES, NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0", "-1"}
BLANK = {"", "na", "n/a", "nan", "none", "null", "-"}
_SPEAKER = re.compile(r"(?:\A|\n\n)(User|Assistant|Tool): ")


@dataclass(frozen=True, slots=True)
class Label:
    """None means that the file has no such column."""

    id: str | None
    question: str | None = None
    response: str | None = None
    context: str = ""
    history: str = ""
    label: str = ""
    note: str = ""
    threshold: float | None = None
    """The score by which its sample was split, if ``caims sample`` drew it."""
    place: str = ""

    @property
    def is_blank(self) -> bool:
        return self.label.strip().casefold() in BLANK

    def user_turns(self) -> list[str]:
        parts = _SPEAKER.split(self.history)
        said = [text for who, text in zip(parts[1::2], parts[2::2], strict=True) if who == "User"]
        return [parts[0], *said] if parts[0].strip() else said


def unlabelled(row: Interaction, threshold: float | None = None) -> Label:
    return Label(
        row.id,
        fitted(row.question),
        fitted(without_thinking(row.response)),
        context_cell(row.context),
        history_cell(row.history),
        threshold=threshold,
    )


def context_cell(passages: Sequence[str]) -> str:
    return fitted("\n\n".join(passages))


def history_cell(history: Sequence[Message]) -> str:
    """The user's turns identify a test case, so the others are shortened first."""
    turns = [(one.role, _words(one)) for one in history if one.role != "system"]
    if sum(len(text) + 20 for _, text in turns) > LONGEST:
        room = LONGEST - sum(20 + len(text) * (role == "user") for role, text in turns)
        share = max(room // max(sum(role != "user" for role, _ in turns), 1), 0)
        turns = [(role, text if role == "user" else fitted(text, share)) for role, text in turns]
    return fitted("\n\n".join(f"{role.capitalize()}: {text}" for role, text in turns))


def _words(message: Message) -> str:
    calls = (f"[Called {call.name} with {call.arguments}]" for call in message.tool_calls)
    return "\n".join(filter(None, [spoken_part(message).content.replace("\r\n", "\n"), *calls]))


COLUMNS = ("id", "question", "response", "context", "history", "label", "note", "threshold")
_OTHER_NAMES = {"answer": "response", "notes": "note", "comment": "note", "humanlabel": "label"}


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
    """Take any table that ``caims score`` reads, or JSON. Blank labels are kept."""
    labels, header = [], _LabelColumns(column)
    with open_source(path, warn_once) as source:
        for row in _rows(source, header):
            try:
                if isinstance(row.value, InputError):
                    raise row.value
                if not (isinstance(row.value, Mapping) and header.is_header([*row.value, column])):
                    raise header.lacking([])
                labels.append(_label(row.value, column, f"{path.name}, {row.place}"))
            except InputError as error:
                raise source.error(row.place, error) from None
    return labels


@dataclass(frozen=True)
class _LabelColumns:
    label: str

    def is_header(self, cells: Iterable[str]) -> bool:
        names = set(map(_name, cells))
        return _name(self.label) in names and not names.isdisjoint(["id", "question"])

    def fields(self, headers: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        return {"label": tuple(one for one in headers if plain(one) == plain(self.label))}

    def lacking(self, headers: Sequence[str]) -> InputError:
        return InputError(
            f"it needs a column {self.label!r}, beside 'id' or 'question', as `caims sample` "
            "writes."
        )


def _rows(source: Source, header: _LabelColumns) -> Iterator[Row]:
    if source.start.startswith(b"PK"):
        yield from workbook_rows(source, header)
    elif next(filter(None, map(str.strip, source.lines())), "").startswith(("{", "[")):
        for row in json_lines(source) if is_json_lines(source) else json_documents(source):
            items = enumerate(row.value, 1) if isinstance(row.value, list) else None
            yield from [row] if items is None else (Row(f"item {n}", one) for n, one in items)
    else:
        yield from csv_rows(source, header)


def _name(header: str) -> str:
    name = plain(header.strip()[:100])
    return _OTHER_NAMES.get(name, name)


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
