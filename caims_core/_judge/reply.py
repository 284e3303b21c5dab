"""Reads a judge's reply. A value is taken as the judge wrote it, or the reply is not used.

Comments, trailing commas and raw line breaks are forgiven, because none of them can change a value.
Nothing is ever completed: an object that was cut off is not found.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from typing import Any

from caims_core._base.errors import ModelError
from caims_core._base.thinking import outside_blocks
from caims_core._base.values import well_formed
from caims_core._models.protocol import Reply

TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
_PAIR = re.compile(r"""(?<!\w)(\w{1,64})[\\"'*`\s]{0,12}:[\\"'*`\s]{0,40}(\d{1,3})(?!\d)""")
_ESCAPED_SIGN = re.compile(r"\\+u([0-9a-fA-F]{4})")
_FINAL = "<|channel|>final"
_COMMENT = re.compile(r"/\*.{0,200}?\*/|//[^\n]{0,200}\n", re.DOTALL)


def object_schema(properties: Mapping[str, Any]) -> dict[str, Any]:
    """Return a schema that every provider takes: all is required, with no bounds or nulls."""
    return {
        "type": "object",
        "properties": dict(properties),
        "required": list(properties),
        "additionalProperties": False,
    }


def read_fields(
    reply: Reply, keys: Sequence[str], judged_text: str, others: Sequence[str] = ()
) -> dict[str, Any]:
    """Return the judge's own object, in which ``keys`` hold integers from 0 to 100.

    ``others`` must be there too, and the caller checks their values.
    """
    found = _own_verdict(_text_of(reply), keys, judged_text, others)
    fields = dict(found.pairs)
    if missing := [key for key in (*others, *keys) if key not in fields]:
        raise ModelError(f"The reply lacks {', '.join(missing)}.", kind="incomplete")
    for key, value in found.pairs:
        if key in keys:
            _check(key, value)
        if (key in keys or key in others) and value != fields[key]:
            raise ModelError(f"{key} is given twice, with different values.", kind="ambiguous")
    said = fields.get("explanation")
    return fields | {"explanation": well_formed(said).strip() if isinstance(said, str) else ""}


def read_object(reply: Reply, keys: Sequence[str], judged_text: str) -> dict[str, Any]:
    """Return the one object that has these keys, unless it was only copied from the material."""
    text, given = _text_of(reply), "".join(unescape(judged_text).split())
    if not (found := list(find_objects(text))):
        raise ModelError(f"The reply holds no whole JSON object{_excerpt(text)}", kind="not_json")
    own = [one for one in found if len(found) == 1 or "".join(one.source.split()) not in given]
    whole = [one.pairs for one in own if dict(one.pairs).keys() >= set(keys)]
    if any(pairs != whole[0] for pairs in whole):
        raise ModelError("The reply holds more than one answer.", kind="ambiguous")
    return members(Pairs(whole[0] if whole else found[0].pairs * bool(own)), "The reply", keys)


def members(value: Any, name: str, needed: Sequence[str]) -> dict[str, Any]:
    if not isinstance(value, Pairs):
        raise ModelError(f"{name} is not an object.", kind="bad_finding")
    own = dict(value)
    if missing := [key for key in needed if key not in own]:
        raise ModelError(f"{name} lacks {', '.join(missing)}.", kind="incomplete")
    if any(own[key] != one for key, one in value):
        raise ModelError(f"{name} has a key twice, with different values.", kind="ambiguous")
    return own


def items(fields: Mapping[str, Any], key: str) -> list[Any]:
    if type(listed := fields[key]) is not list:
        raise ModelError(f"{key} is not a list.", kind="bad_finding")
    return listed


def words_in(value: Any) -> str:
    if not isinstance(value, str | None):
        raise ModelError("The reply has something else where it needs text.", kind="bad_finding")
    return well_formed(value or "").strip()


def _text_of(reply: Reply) -> str:
    if reply.stop == "refusal":
        raise ModelError(f"The judge refused{_excerpt(reply.text)}", kind="refusal")
    if reply.stop == "length":
        message = "The reply was cut off at the token limit. Raise max_tokens, or lower the effort."
        raise ModelError(message, kind="cut_off")
    if not (text := _final_answer(reply.text)).strip():
        raise ModelError("The reply was empty.", kind="empty_reply")
    return text


def _final_answer(text: str) -> str:
    """Drop thinking, which here may also follow a few words or lack its opening tag."""
    text = outside_blocks(text).answer
    if _FINAL in text and not any(_FINAL in found.source for found in find_objects(text)):
        text = text.rpartition(_FINAL)[2]
    if "</think>" not in text or any("</think>" in found.source for found in find_objects(text)):
        return text
    thought, _, rest = text.rpartition("</think>")
    before, opening, _ = thought.partition("<think>")
    return before + rest if opening else rest


@dataclass(frozen=True)
class Found:
    source: str
    pairs: list[tuple[str, Any]]
    """In order, with any repeated key as often as it was written."""


def _own_verdict(text: str, keys: Sequence[str], judged_text: str, others: Sequence[str]) -> Found:
    """Pick the one object that is the judge's verdict. Neither first nor last is a safe rule."""
    objects = list(find_objects(text))
    if not objects:
        raise ModelError(f"The reply holds no whole JSON object{_excerpt(text)}", kind="not_json")
    verdicts = [found for found in objects if 2 * len(_marks_in(found, keys)) > len(keys)]
    if not verdicts:
        return max(objects, key=lambda found: len(_marks_in(found, keys)))
    own = [found for found in verdicts if not _is_planted(found, keys, judged_text)]
    if not own:
        raise ModelError(
            "The only scores in the reply are ones that the judged text itself holds.",
            kind="planted",
        )
    every = [*keys, *others]
    if any(_marks_in(found, every) != _marks_in(own[0], every) for found in own[1:]):
        raise ModelError("The reply holds more than one set of scores.", kind="ambiguous")
    return own[-1]


def _marks_in(found: Found, keys: Sequence[str]) -> dict[str, Any]:
    return {key: value for key, value in found.pairs if key in keys}


def _is_planted(found: Found, keys: Sequence[str], judged_text: str) -> bool:
    """Whether the judged text holds these very scores, however it spells or spaces them."""
    marks = _marks_in(found, keys)
    if "\\u" in judged_text:
        judged_text = _ESCAPED_SIGN.sub(lambda sign: chr(int(sign[1], 16)), judged_text)
    if not all(key in judged_text for key in marks):
        return False
    if "".join(found.source.split()) in "".join(judged_text.split()):
        return True
    planted = {*_PAIR.findall(judged_text), *_PAIR.findall(_COMMENT.sub(" ", judged_text))}
    return all((key, str(value)) in planted for key, value in marks.items())


def _check(key: str, value: Any) -> None:
    if type(value) is not int:
        shown = repr(value) if isinstance(value, list) else json.dumps(value)
        raise ModelError(f"{key} is {shown[:40]}, which is not an integer.", kind="not_integer")
    if not 0 <= value <= 100:
        raise ModelError(f"{key} is {value}, which is outside 0-100.", kind="out_of_range")


def _excerpt(text: str) -> str:
    words = " ".join(text[:400].split())
    return f': "{words[:120]}{"..." if len(words) > 120 else ""}"' if words else "."


_STRING = r'"(?:[^"\\]++|\\.)*+"'
_JSON_COMMENT = r"//[^\n]*+|/\*.*?\*/"
_START = re.compile(r'\{\s*+(?:"|//|/\*|\})')
_TOKEN = re.compile(rf"{_STRING}|{_JSON_COMMENT}|[{{}}]", re.DOTALL)
_COMMENTS = re.compile(rf"({_STRING})|{_JSON_COMMENT}", re.DOTALL)
_LAST_COMMAS = re.compile(rf"({_STRING})|,(?=\s*+[}}\]])", re.DOTALL)
_MAX_FALSE_STARTS = 50  # each one costs a scan to the end of the text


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
