"""A chat export, in which each row is one message."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from caims_core._base.errors import InputError
from caims_core._base.words import plain
from caims_evals.readers.columns import Columns, message_columns
from caims_evals.readers.source import Cells, Row


def joined_messages(rows: Iterator[Row], columns: Columns) -> Iterator[Row]:
    """Join rows that are single messages into conversations. Other rows pass unchanged."""

    def conversation(row: Row) -> tuple[Any] | None:
        if columns.mapped or not isinstance(row.value, dict) or not _is_message(row.value):
            return None
        names = {plain(name): value for name, value in row.value.items()}
        keys = ("conversationid", "sessionid", "threadid", "chatid", "conversation")
        return (next((names[key] for key in keys if key in names), None),)

    ended = set()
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
        messages = [_message(row.value) for row in (first, *rest)]
        yield Row(first.place, {"id": key[0], "messages": messages})


def _is_message(row: dict[str, Any]) -> bool:
    return ("role" in row and "tool_calls" in row) or message_columns(row) is not None


def _message(row: dict[str, Any]) -> dict[str, Any]:
    if (found := message_columns(row)) is None:
        return row
    rest = {} if isinstance(row, Cells) else row
    return rest | {"role": row[found[0]], "content": row[found[1]]}
