"""Reads people's labels as ratings, as good and bad, or as the preferred side of a pair."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.labels import BAD, BLANK, GOOD, NO, YES, label_word
from caims_core._base.values import as_text, look_up

Method = Literal["ratings", "labels", "pairs"]
_NAMES_A_FAULT = re.compile(
    "halluc|error|fault|wrong|incorrect|inaccura|invalid|irrelevant|toxic|harm(?!less)|unsafe|bad"
    "|fail|down|dislik|flag|reject|complain|violat|defect|severity|unhelp|unfaith|ungrounded"
    "|inconsisten|unsupported|unaccept|unsatisf|dissatisf|negative"
)
_NAMES_A_VIRTUE = re.compile(
    r"label|pass|correct|good|\bok\b|\bup\b|upvote|thumbs|\blike|helpful|accept|approv|rating|score"
    "|grade|human|verdict|feedback|quality|faithful|grounded|valid|accura|relevan|safe|harmless"
    "|consisten|success|resolved|satisf|right|annotation|supported|useful|positive"
)
_PARTLY = {"partly", "partial", "partially", "somewhat", "partially correct", "partly correct"}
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


def pair_labels(rows: Sequence[Interaction], column: str) -> Labels:
    values = [_preferred(row, _text(look_up(row.metadata, column))) for row in rows]
    return Labels("pairs", values, "the better answer of each pair; ties are left out")


def labels_in(given: Sequence[Any], column: str, good: str | None) -> Labels:
    """Read ratings, or good and bad."""
    texts = list(map(_text, given))
    seen = sorted({text for text in texts if text is not None})
    if good is None and len(seen) > 2 and all(map(_is_number, seen)):
        sign, way = (-1, "worse") if _direction(column) == "fault" else (1, "better")
        ratings = [None if text is None else sign * float(text) for text in texts]
        return Labels("ratings", ratings, f"ratings, where higher is {way}")
    if good is None and (middle := _PARTLY.intersection(seen)) and len(seen) > len(middle):
        best = _good_values([text for text in seen if text not in middle], column, None)
        ratings = [None if t is None else 0.5 if t in middle else float(t in best) for t in texts]
        return Labels(
            "ratings", ratings, f"three steps, with {_some(sorted(middle))} in the middle"
        )
    goods = _good_values(seen, column, good)
    reading = f"{' or '.join(map(repr, sorted(goods)))} is a good answer, and the rest are bad"
    reading = reading if goods else "every answer is bad"
    return Labels("labels", [None if t is None else float(t in goods) for t in texts], reading)


def _text(value: Any) -> str | None:
    """Spell a label one way, so that 4, "4.0" and " 4,0" are the same."""
    text = "" if value is None else label_word(str(as_text(value)))
    number = re.sub(r"^(-?\d+),(\d{1,2})$", r"\1.\2", text)
    return None if text in BLANK else f"{float(number):.15g}" if _is_number(number) else text


def _is_number(text: str) -> bool:
    try:
        return math.isfinite(float(text))
    except ValueError:
        return False


def _direction(column: str) -> Literal["fault", "virtue"] | None:
    """Say what a yes, or a higher number, means in a column of this name."""
    name = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", column)).lower()
    is_fault = bool(_NAMES_A_FAULT.search(name)) and not re.search(r"pass|\bup\b", name)
    if not (is_fault or _NAMES_A_VIRTUE.search(name)):
        return None
    return "fault" if is_fault != bool(_NEGATED.search(name)) else "virtue"


def _good_values(seen: list[str], column: str, good: str | None) -> set[str]:
    if good is not None:
        if (named := _text(good)) in seen:
            return {str(named)}
        raise InputError(f"No label is {good!r}. {column!r} holds: {_some(seen)}.")
    direction, labels = _direction(column), set(seen)
    is_two_numbers = len(seen) == 2 and all(map(_is_number, seen))
    if labels <= GOOD | BAD and not (direction == "fault" and labels & {"positive", "negative"}):
        return labels & GOOD
    if not (is_two_numbers or labels <= GOOD | BAD | YES | NO):
        raise InputError(
            f"The labels in {column!r} are neither all numbers nor good and bad: "
            f"{_some(sorted(seen, key=_is_number))}. Mend them, or name the one that means a good "
            "answer with --good."
        )
    if direction is None or labels <= GOOD | BAD:
        raise InputError(
            f"The name {column!r} does not tell which of {_some(seen)} means a good answer. Name "
            "that one with --good."
        )
    if is_two_numbers:
        return {(min if direction == "fault" else max)(seen, key=float)}
    return labels & (GOOD | (NO if direction == "fault" else YES))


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
