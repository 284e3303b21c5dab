"""A chat export, in which each row is one message."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

from caims_core._base import Cells, InputError, Row, is_chat, plain
from caims_evals.readers.columns import Columns, message_columns
from caims_evals.readers.payloads import key_among

_TIMES = (
    "timestamp createdat created createtime sentat datetime time date ts messageindex sequence seq "
    "position order turn"
).split()
_CLOCK = re.compile(r"(.*?)\b(\d?\d):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?", re.IGNORECASE)


def joined_messages(
    rows: Iterator[Row], columns: Columns, warn: Callable[[str], None]
) -> Iterator[Row]:
    """Join rows that are single messages into conversations. Other rows pass unchanged."""

    def conversation(row: Row) -> tuple[Any] | None:
        if columns.mapped or not isinstance(row.value, dict) or not _is_message(row.value, columns):
            return None
        names = {plain(name): value for name, value in row.value.items()}
        keys = ("conversationid", "sessionid", "threadid", "chatid", "conversation")
        return (next((names[key] for key in keys if key in names), None),)

    ended, has_warned = set(), False
    for key, group in groupby(rows, conversation):
        if key is None:
            yield from group
            continue
        first, *rest = group
        if str(key) in ended:
            problem = "the messages of this conversation are not together. Sort the rows by it."
            yield Row(first.place, InputError(problem))
            continue
        ended.add(str(key))
        own = [row.value for row in (first, *rest)]
        if (ordered := _in_order(own)) is None and not has_warned:
            has_warned = True
            warn(f"The times from {first.place} on cannot be read, so the rows' order is used.")
        yield Row(first.place, {"id": key[0], "messages": list(map(_message, ordered or own))})


def _is_message(row: dict[str, Any], columns: Columns) -> bool:
    if ("role" in row and "tool_calls" in row) or message_columns(row) is not None:
        return True
    has_words = not row.keys().isdisjoint(["parts", "content", "kwargs", "data"])
    return has_words and is_chat([row]) and not columns.is_header(row)


def _message(row: dict[str, Any]) -> dict[str, Any]:
    if (found := message_columns(row)) is None:
        return row
    is_text = isinstance(row, Cells) and all(isinstance(cell, str) for cell in row.values())
    return ({} if is_text else row) | {"role": row[found[0]], "content": row[found[1]]}


def _in_order(rows: list[dict[str, Any]]) -> list[dict[str, Any]] | None:
    """Return None if there are times and they cannot be read."""
    if not (column := key_among(rows[0], _TIMES)):
        return rows
    given = [str(row.get(column)).strip() for row in rows]
    if (times := _moments(given)) is None:
        return rows if len(set(given)) == 1 else None
    step = -1 if times[0] > times[-1] else 1  # of two with one time, the lower is then the earlier
    pairs = list(zip(times, rows, strict=True))[::step]
    return [row for _, row in sorted(pairs, key=lambda pair: pair[0])]


def _moments(given: list[str]) -> list[float] | None:
    with suppress(ValueError):
        return list(map(float, given))
    with suppress(ValueError, OverflowError):
        moments = map(datetime.fromisoformat, given)
        return [one.replace(tzinfo=one.tzinfo or UTC).timestamp() for one in moments]
    # In 01/02/2024 the day cannot be told from the month, so such times compare within a day only.
    clocks = [found for text in given if (found := _CLOCK.fullmatch(text[:80]))]
    if len(clocks) < len(given) or len({clock[1] for clock in clocks}) > 1:
        return None
    hours = (int(c[2]) % 12 + 12 * (c[5].lower() == "pm") if c[5] else int(c[2]) for c in clocks)
    times = [
        3600 * h + 60 * int(c[3]) + float(c[4] or 0) for h, c in zip(hours, clocks, strict=True)
    ]
    return times if clocks[0][1] or max(times) - min(times) < 12 * 3600 else None
