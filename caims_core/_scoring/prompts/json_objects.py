"""Finds the JSON objects in a model's reply, whatever surrounds them.

Comments, trailing commas and raw line breaks are forgiven, because none of them can change a value.
Nothing is ever completed: an object that was cut off is not found.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_COMMENT = r"//[^\n]*+|/\*.*?\*/"
_START = re.compile(r'\{\s*+(?:"|//|/\*|\})')
_TOKEN = re.compile(rf"{_STRING}|{_COMMENT}|[{{}}]", re.DOTALL)
_COMMENTS = re.compile(rf"({_STRING})|{_COMMENT}", re.DOTALL)
_LAST_COMMAS = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])", re.DOTALL)
_MAX_FALSE_STARTS = 50  # each one costs a scan to the end of the text


@dataclass(frozen=True)
class Found:
    source: str
    pairs: list[tuple[str, Any]]
    """In order, with any repeated key as often as it was written."""


class Pairs(list[tuple[str, Any]]):
    """An object inside a reply."""

    def __repr__(self) -> str:
        return "an object"


_decoder = json.JSONDecoder(strict=False, object_pairs_hook=Pairs)


def find_objects(text: str) -> Iterator[Found]:
    """Yield the outermost objects."""
    if text.startswith("{"):
        with suppress(ValueError, RecursionError):  # nearly every reply is one sound object
            yield Found(text.rstrip(), _decoder.decode(text))
            return
    position, false_starts = 0, 0
    while false_starts < _MAX_FALSE_STARTS and (start := _START.search(text, position)):
        source = text[start.start() : _end_of_object(text, start.start())]
        try:
            yield Found(source, _parse(source))
            position = start.start() + len(source)
        except (ValueError, RecursionError):
            position, false_starts = start.start() + 1, false_starts + 1


def _end_of_object(text: str, start: int) -> int:
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += {"{": 1, "}": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return start


def _parse(source: str) -> Pairs:
    for slips in (_COMMENTS, _LAST_COMMAS):
        source = slips.sub(lambda match: match[1] or " ", source)
    pairs: Pairs = _decoder.decode(source)
    return pairs
