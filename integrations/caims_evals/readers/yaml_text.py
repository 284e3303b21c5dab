"""YAML, in which every value but null stays text: ``no``, ``007`` and ``1.10`` are answers.

Values are built from the parser's events, because PyYAML's own builders recurse without a limit.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import yaml

from caims_core._base import DEPTH, InputError, Row, Source, check_decoded, too_deep

_NULLS = ("", "~", "null", "Null", "NULL")
_MOST_REPEATED = 5_000_000
"""Values that aliases may stand for in all. A few lines of them can spell billions."""


@dataclass
class _Open:
    """A list or a mapping whose end is yet to come."""

    start: Any
    count_before: int
    items: list[Any] = field(default_factory=list)


def yaml_documents(source: Source) -> Iterator[Row]:
    text, builder = source.text(), _Builder()
    try:
        check_decoded(text, first_line=1)
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            yield from builder.take(event)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        fix = "Mend it there; text that holds a colon or a # needs quotes."
        place = f"line {mark.line + 1}" if mark else ""
        if "nesting depth" in str(problem):  # the parser looks ahead, and has its own limit
            raise source.error(place, too_deep()) from None
        raise source.error(place, f"not YAML ({' '.join(str(problem).split())}). {fix}") from None
    except InputError as error:
        raise source.error(builder.place, error) from None


class _Builder:
    def __init__(self) -> None:
        self.place = ""
        self._open: list[_Open] = []
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._count = self._repeated = 0

    def take(self, event: Any) -> Iterator[Row]:
        self.place = f"line {event.start_mark.line + 1}"
        if isinstance(event, yaml.CollectionStartEvent):
            self._open.append(_Open(event, self._count))
            if len(self._open) > DEPTH + 2:
                raise too_deep()
            return
        value: Any
        if isinstance(event, yaml.AliasEvent):
            value = self._repeat(str(event.anchor))
        elif isinstance(event, yaml.ScalarEvent):
            self._count += 1
            value = None if not event.style and event.value in _NULLS else event.value
            self._anchors[event.anchor or ""] = value, 1
        elif isinstance(event, yaml.CollectionEndEvent):
            self._count += 1
            ended = self._open.pop()
            event = ended.start
            is_list = isinstance(event, yaml.SequenceStartEvent)
            value = ended.items if is_list else _mapping(ended.items)
            self._anchors[event.anchor or ""] = value, self._count - ended.count_before
        else:
            return
        if self._open:
            self._open[-1].items.append(value)
        elif value is not None:
            yield Row(f"line {event.start_mark.line + 1}", value)

    def _repeat(self, anchor: str) -> Any:
        if anchor not in self._anchors:
            raise InputError(f"*{anchor} names no anchor. Put text that starts with * in quotes.")
        value, size = self._anchors[anchor]
        self._count, self._repeated = self._count + size, self._repeated + size
        if self._repeated > _MOST_REPEATED:
            raise InputError(f"aliases repeat over {_MOST_REPEATED:,} values. Use fewer.")
        return value


def _mapping(items: list[Any]) -> dict[str, Any]:
    merged: dict[str, Any] = {}
    own: dict[str, Any] = {}
    for key, value in zip(items[::2], items[1::2], strict=True):
        parents = value if isinstance(value, list) else [value]
        if key == "<<" and all(isinstance(parent, dict) for parent in parents):
            for parent in reversed(parents):
                merged |= parent
        elif isinstance(key, list | dict):
            raise InputError("a key is not text. Put text that starts with { or [ in quotes.")
        elif str(key) in own:
            raise InputError(f"the key {key!r} is given twice above. Start each row with '- '.")
        else:
            own[str(key)] = value
    return merged | own
