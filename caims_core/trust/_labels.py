"""Reads people's labels as ratings, as good and bad, or as the preferred side of a pair."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.labels import BAD, BLANK, GOOD, NO, YES
from caims_core._base.values import as_text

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
