"""A trace as a list of tool calls, each with its step, its result and its outcome."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from caims_core._base.messages import Message
from caims_core.audit._families import Roles, family_of

FailedBy = Literal["flag", "exit_code", "text"]
_ERROR_TEXT = re.compile(
    r"\s*+(error:|traceback \(most recent call last\)"
    r"|your proposed edit has introduced new syntax error)",
    re.IGNORECASE,
)
NOT_JSON: Any = object()


@dataclass(slots=True)
class Call:
    index: int
    """Both this and ``step`` count from 1."""
    step: int
    name: str
    role: str
    family: str
    raw: str
    result: str | None = None
    failed_by: FailedBy | None = None

    def arguments(self) -> Any:
        """Return the parsed JSON, in which 1.0 and 1 are one value, or `NOT_JSON`."""
        try:
            return _decoder.decode(self.raw)
        except (ValueError, RecursionError):
            return NOT_JSON


def _number(text: str) -> float:
    return int(value) if (value := float(text)).is_integer() else value


_decoder = json.JSONDecoder(parse_float=_number, strict=False)


def calls_in(messages: Iterable[Message], roles: Roles) -> tuple[list[Call], int]:
    """Return the calls in order, and the number of results that answer none."""
    calls: list[Call] = []
    waiting: dict[str, list[Call]] = defaultdict(list)
    step = orphans = 0
    for message in messages:
        if message.role == "assistant" and message.tool_calls:
            step, first = step + 1, len(calls)
            for made in message.tool_calls:
                role = roles.of(name := made.name.lower())
                calls.append(
                    Call(len(calls) + 1, step, name, role, family_of(role), made.arguments)
                )
            # The latest step is answered first, and within it, calls that share an id in order.
            for made, call in reversed(list(zip(message.tool_calls, calls[first:], strict=True))):
                waiting[made.id].append(call)
        elif message.role == "tool":
            if open_calls := waiting.pop(key := message.tool_call_id or "", None):
                call = open_calls.pop()
                call.result, call.failed_by = message.content, _failure(message)
                waiting.update({key: open_calls} if open_calls else {})
            else:
                orphans += 1
    return calls, orphans


def _failure(result: Message) -> FailedBy | None:
    """The text counts only where the source can say nothing else."""
    if result.is_error:
        return "flag"
    if result.exit_code:
        return "exit_code"
    is_silent = result.is_error is None and result.exit_code is None
    return "text" if is_silent and _ERROR_TEXT.match(result.content) else None
