"""Reads a JSON Lines file of questions, with or without their answers."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from caims_core import Message
from caims_core._base.errors import InputError
from caims_core._base.lines import numbered_lines
from caims_core._base.values import as_text
from caims_evals.readers.chat import read_answer, read_messages
from caims_evals.readers.record import Record

_FIELDS = ("id", "question", "response", "history", "steps", "context", "reference", "metadata")


def read_records(path: Path, *, answered: bool = True) -> Iterator[Record]:
    """Yield a file's records. Unless ``answered``, a row needs only its question."""
    lines_by_id: dict[str, int] = {}
    number = 0
    for number, line in numbered_lines(path):
        try:
            record = _record(json.loads(line), answered)
            if record.id is not None and lines_by_id.setdefault(record.id, number) != number:
                raise InputError(f"the id {record.id!r} is on line {lines_by_id[record.id]} too.")
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: not JSON ({error}).") from None
        yield record
    if not number:
        raise InputError(f"{path} is empty.")


def _record(row: Any, answered: bool) -> Record:
    if not isinstance(row, dict):
        raise InputError('a row should be an object, as in {"question": "...", "response": "..."}.')
    for name in ("question", "response")[: 1 + answered]:
        if row.get(name) is None:
            raise InputError(f"no {name}. The row has: {', '.join(row)}.")
    context = row.get("context") or []
    messages = [
        *read_messages(row.get("history") or [], "history"),
        Message(role="user", content=row["question"]),
        *read_messages(row.get("steps") or [], "steps"),
        *([read_answer(row["response"])] if answered else []),
    ]
    return Record(
        messages=tuple(messages),
        id=as_text(row.get("id")),
        context=tuple(map(as_text, context if isinstance(context, list) else [context])),
        reference=as_text(row.get("reference")),
        metadata={key: value for key, value in row.items() if key not in _FIELDS}
        | (row.get("metadata") or {}),
    )
