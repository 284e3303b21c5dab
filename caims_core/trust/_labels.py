"""Reads people's labels as ratings, as good and bad or as pairs, and gives each to its row."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from caims_core._base.cells import is_same, is_typed, text_key
from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.labels import BAD, BLANK, GOOD, NO, YES, Label
from caims_core._base.thinking import split_thinking, without_thinking
from caims_core._base.values import Saved, as_text

Method = Literal["ratings", "labels", "pairs"]
_NAMES_A_FAULT = re.compile(r"halluc|error|fault|wrong|incorrect|toxic|harmful|unsafe|bad|fail")
_NEGATED = re.compile(r"(^|[^a-z])(no|not|non|free|without)([^a-z]|$)")
_SIDE = re.compile(r"(?:model|output|response|answer)?[ _]?(?:(1|a|first|left)|2|b|second|right)")
_TIE = re.compile(r"tie.*|equal|same|both.*|neither|draw")


@dataclass(frozen=True)
class Labels:
    method: Method
    values: list[float | None]
    """For each row: its rating, or 1 for good or preferred and 0 for not. None leaves it out."""
    reading: str
    """How the column was understood, in words."""


def read_labels(rows: Sequence[Interaction], column: str, good: str | None) -> Labels:
    texts = [_text(row.metadata.get(column)) for row in rows]
    if not (seen := sorted({text for text in texts if text is not None})):
        fields = ", ".join(dict.fromkeys(repr(name) for row in rows for name in row.metadata))
        raise InputError(
            f"No row has a label in {column!r}. They have: {fields or 'no other field'}. Name the "
            "column with --label."
        )
    if all("pair" in row.metadata and "side" in row.metadata for row in rows):
        values = [_preferred(row, text) for row, text in zip(rows, texts, strict=True)]
        return Labels("pairs", values, "the better answer of each pair; ties are left out")
    if len(seen) < 2:
        raise InputError(f"Every label in {column!r} is {seen[0]!r}. At least two must differ.")
    return labels_in(texts, column, good)


def labels_in(given: Sequence[Any], column: str, good: str | None) -> Labels:
    """Read ratings, or good and bad."""
    texts = list(map(_text, given))
    seen = sorted({text for text in texts if text is not None})
    if good is None and len(seen) > 2 and all(map(_is_number, seen)):
        ratings = [None if text is None else float(text) for text in texts]
        return Labels("ratings", ratings, "ratings, where higher is better")
    goods = _good_values(seen, column, good)
    reading = f"{' or '.join(map(repr, sorted(goods)))} is a good answer, and the rest are bad"
    reading = reading if goods else "every answer is bad"
    return Labels("labels", [None if t is None else float(t in goods) for t in texts], reading)


def _text(value: Any) -> str | None:
    """Spell a label one way, so that 4, "4.0" and " 4,0" are the same."""
    text = "" if value is None else str(as_text(value)).strip().casefold()
    number = re.sub(r"^(-?\d+),(\d{1,2})$", r"\1.\2", text)
    return None if text in BLANK else f"{float(number):.15g}" if _is_number(number) else text


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _good_values(seen: list[str], column: str, good: str | None) -> set[str]:
    if good is not None:
        if (named := _text(good)) in seen:
            return {str(named)}
        raise InputError(f"No label is {good!r}. {column!r} holds: {_some(seen)}.")
    name = column.casefold()
    yes_is_bad = _NAMES_A_FAULT.search(name) and not _NEGATED.search(name) and "pass" not in name
    goods = set(seen) & (GOOD | (NO if yes_is_bad else YES))
    is_clear = len(seen) == 1 or (goods and set(seen) - goods) or set(seen) <= GOOD | BAD
    if is_clear and set(seen) <= GOOD | BAD | YES | NO:
        return goods
    if len(seen) == 2 and all(map(_is_number, seen)):
        return {max(seen, key=float)}
    odd = sorted(seen, key=_is_number)
    raise InputError(
        f"The labels in {column!r} are neither all numbers nor good and bad: {_some(odd)}. Mend "
        "them, or name the one that means a good answer with --good."
    )


def _preferred(row: Interaction, text: str | None) -> float | None:
    if text is None or _TIE.fullmatch(text):
        return None
    if (side := _SIDE.fullmatch(text)) is None:
        raise InputError(
            f"The label of pair {row.metadata['pair']!r} is {text!r}. Use 1 or A for the first "
            "answer, 2 or B for the second, or tie."
        )
    return float(bool(side[1]) == (str(row.metadata["side"]) == "1"))


def _some(values: Sequence[str]) -> str:
    return ", ".join([*(repr(value[:40]) for value in values[:10]), *["..."] * bool(values[10:])])


_NAMED = 10


class LabelProblems(Saved):
    """The ids whose labels were left out."""

    unknown: tuple[str, ...] = ()
    conflicting: tuple[str, ...] = ()
    """The labels differ, or the id belongs to several answers and the file does not say which."""
    other_response: tuple[str, ...] = ()

    def sentences(self) -> Iterator[str]:
        for ids, what in (
            (self.unknown, "no row has their id"),
            (self.conflicting, "they conflict, or fit several rows"),
            (self.other_response, "they were given to a different response"),
        ):
            if ids:
                more = f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED)
                names = ", ".join(repr(name[:80]) for name in ids[:_NAMED])
                yield f"Labels left out because {what}: {names}{more}."


@dataclass(frozen=True)
class Joined:
    labels: Labels
    notes: dict[int, str]
    thresholds: set[float] = field(default_factory=set)
    """Those that the labelled rows were drawn by."""
    problems: LabelProblems | None = None


def join(
    rows: Sequence[Interaction], labels: Sequence[Label], column: str, good: str | None
) -> Joined:
    """A row that was saved without its text is matched by its id alone."""
    if not (filled := [one for one in labels if not one.is_blank]):
        raise InputError(f"The column {column!r} is still empty. Fill in pass or fail.")
    read, finder = labels_in([one.label for one in filled], column, good), _Finder(rows)
    given: dict[tuple[int, ...], list[tuple[Label, float | None]]] = defaultdict(list)
    problems: dict[str, dict[str, None]] = defaultdict(dict)
    for label, value in zip(filled, read.values, strict=True):
        places, problem = finder.find(label)
        if problem:
            problems[problem][label.id or label.place] = None
        else:
            given[places].append((label, value))
    values: list[float | None] = [None] * len(rows)
    notes, thresholds = {}, set()
    for places, found in given.items():
        if len({value for _, value in found}) > 1:
            problems["conflicting"][str(rows[places[0]].id)] = None
            continue
        note = " ".join(dict.fromkeys(label.note for label, _ in found if label.note))
        for place, (label, value) in zip(places, found, strict=False):
            values[place], notes[place] = value, note
            thresholds |= set() if label.threshold is None else {label.threshold}
    left_out = LabelProblems(**{name: tuple(ids) for name, ids in problems.items()})
    if not notes:
        causes = " ".join(left_out.sentences())
        raise InputError(f"No label fits a row. Use the results that were sampled. {causes}")
    return Joined(Labels(read.method, values, read.reading), notes, thresholds, left_out)


class _Finder:
    def __init__(self, rows: Sequence[Interaction]) -> None:
        self._rows = rows
        self._by_id: dict[str, list[int]] = defaultdict(list)
        self._by_question: dict[str, list[int]] = defaultdict(list)
        """Only the rows whose id a spreadsheet may retype, as it makes 7 of 007."""
        for place, row in enumerate(rows):
            self._by_id[name := text_key(str(row.id))].append(place)
            if is_typed(name):
                self._by_question[text_key(row.question)].append(place)

    def find(self, label: Label) -> tuple[tuple[int, ...], str | None]:
        """Return the rows with the label's id and answer, or else the name of the problem."""
        named = self._by_id.get(name := text_key(label.id or ""), [])
        places = self._with_answer(named, label)
        if is_typed(name) and label.question and label.response is not None:
            retyped = self._with_answer(self._by_question.get(text_key(label.question), []), label)
            changed = [n for n in retyped if _could_become(str(self._rows[n].id), name)]
            places = tuple(n for n in places if n in retyped) or tuple(changed) or places
        if not places:
            return (), "other_response" if named else "unknown"
        is_unclear = len({self._rows[place].response for place in places}) > 1
        return places, "conflicting" if is_unclear else None

    def _with_answer(self, places: Sequence[int], label: Label) -> tuple[int, ...]:
        def has_it(row: Interaction) -> bool:
            if label.response is None or not (row.question or row.response):
                return True
            forms = {without_thinking(row.response), split_thinking(row.response).answer}
            return any(is_same(text_key(form), text_key(label.response)) for form in forms)

        return tuple(place for place in places if has_it(self._rows[place]))


def _could_become(given: str, cell: str) -> bool:
    """A short whole number is never changed, so another one is simply another id."""
    if given.isdecimal() and cell.isdecimal() and len(given) < 12:
        return int(given) == int(cell)
    return True
