"""JSON Lines, a JSON document, or several documents one after another."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from caims_core._base.errors import InputError
from caims_core._base.source import ROW_CHARS, Row, Source, too_deep, too_large
from caims_core._base.text_files import check_decoded
from caims_core._base.values import Spelled

_SPACE = re.compile(r"\s*")
_LINES_TRIED = 20


class NotJson(InputError):
    """A line that is not whole JSON."""


_decoder = json.JSONDecoder(parse_float=Spelled, strict=False)


def is_json_lines(source: Source) -> bool:
    """Whether there are several lines and they stand alone, even if the first few are damaged."""
    lines = (line for line in source.lines() if line.strip())
    first = next(lines, "")
    if first.strip() in ("[", "{"):
        return False
    for number, line in enumerate(islice(lines, _LINES_TRIED)):
        if not number and not isinstance(_parse_line(first), InputError):
            return True
        if first.startswith("{") and isinstance(_parse_line(line), dict) and line.startswith("{"):
            return True
    return False


def json_lines(source: Source) -> Iterator[Row]:
    for number, line in enumerate(source.lines(), 1):
        if line.strip():
            yield Row(f"line {number}", _parse_line(line))


def json_documents(source: Source) -> Iterator[Row]:
    text, position, line, counted = source.text(), 0, 1, 0
    try:
        check_decoded(text, first_line=1)
    except InputError as error:
        raise source.error("", error) from None
    while (blank := _SPACE.match(text, position)) and (position := blank.end()) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = _decoder.raw_decode(text, position)
        except RecursionError:
            raise source.error(f"line {line}", too_deep()) from None
        except ValueError as error:
            raise source.error(f"line {getattr(error, 'lineno', line)}", _why(error)) from None
        yield Row(f"line {line}", value)


def _parse_line(line: str) -> Any:
    if len(line) > ROW_CHARS:
        return too_large()
    try:
        value = _decoder.decode(line.strip())
    except RecursionError:
        return too_deep()
    except ValueError as error:
        return _why(error)
    try:
        check_decoded(line)
    except InputError as error:
        return error
    return value


def _why(error: ValueError) -> NotJson:
    if not isinstance(error, json.JSONDecodeError):
        return NotJson("not JSON (a number is too long). Put it in quotes.")
    before, after = error.doc[: error.pos].rstrip()[-1:], error.doc[error.pos :][:2]
    fix = "Mend it there."
    if after in ("//", "/*") or after.startswith("#"):
        fix = "JSON has no comments: remove it."
    elif before == "," and after[:1] in ("]", "}"):
        fix = "Remove the comma after the last item."
    elif not after or error.msg.startswith("Unterminated"):
        fix = "It seems to be cut off."
    return NotJson(f"not JSON ({error.msg.removesuffix(' at')} at column {error.colno}). {fix}")
