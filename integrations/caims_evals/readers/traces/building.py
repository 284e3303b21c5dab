"""Collects a harness's events into messages."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any

from caims_core import Message, ToolCall
from caims_core._base import DEPTH, as_text, text_in
from caims_evals.readers.record import Record

Event = dict[str, Any]


# Harnesses send these in the user's role, although no person wrote them.
_INJECTED = re.compile(
    r"\s*+(?:<(?:task-notification|local-command-\w+|bash-std\w+|environment_context|turn_aborted"
    r"|user_instructions|skill|subagent_notification|user_shell_command|recommended_plugins)>"
    r"|<system-reminder>(?:(?!</system-reminder>).)*+</system-reminder>\s*\Z"
    r"|# AGENTS\.md instructions|\[Request interrupted by user"
    r"|This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem)",
    re.DOTALL,
)


def mapping(value: Any) -> Event:
    return dict(value) if isinstance(value, Mapping) else {}


def nested(flat: Mapping[Any, Any]) -> Event:
    """Turn keys such as ``a.0.b`` into objects and lists."""
    groups: dict[str, Any] = {}
    for key, value in flat.items():
        *steps, last = str(key).split(".", DEPTH // 4)
        holder = groups
        for step in steps if value not in (None, "") else ():
            inner = holder.get(step)
            holder[step] = holder = inner if isinstance(inner, dict) else {}
        if value not in (None, ""):
            holder.setdefault(last, value)
    return {key: _with_lists(value) for key, value in groups.items()}


def _with_lists(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if value and all(key.isdecimal() and len(key) < 10 for key in map(str, value)):
        return [_with_lists(value[key]) for key in sorted(value, key=int)]
    return {key: _with_lists(item) for key, item in value.items()}


def exit_code(value: Any) -> int | None:
    return int(str(value)) if str(value).removeprefix("-").isdecimal() else None


@dataclass
class _Response:
    key: Hashable
    texts: list[str] = field(default_factory=list)
    calls: list[ToolCall] = field(default_factory=list)


class Trace:
    """A response's parts can come as several events, even with results between them.

    Parts that follow each other with one ``key`` are joined. None joins nothing.
    """

    def __init__(self, compactions: int | None = 0) -> None:
        self.compactions = compactions
        self.caveats: dict[str, None] = {}
        self._entries: list[Message | _Response] = []
        self._latest: _Response | None = None

    def __len__(self) -> int:
        return len(self._entries)

    def compacted(self) -> None:
        self.compactions = (self.compactions or 0) + 1

    def said(self, role: str, content: Any, key: Hashable = None) -> None:
        if not (text := text_in(content)):
            return
        if role == "assistant":
            self._response(key).texts.append(text)
        else:
            is_typed = role == "user" and not _INJECTED.match(text)
            self._entries.append(Message(role="user" if is_typed else "system", content=text))

    def called(self, key: Hashable, call_id: Any, name: Any, arguments: Any) -> None:
        given = "" if arguments is None else as_text(arguments)
        call = ToolCall(id="" if call_id is None else call_id, name=name or "", arguments=given)
        self._response(key).calls.append(call)

    def answered(
        self, call_id: Any, content: Any, *, failed: bool | None = None, code: int | None = None
    ) -> None:
        """``failed`` is None where the format has no sure way to say, so that the text decides."""
        outcome = {"tool_call_id": call_id, "is_error": failed, "exit_code": code}
        self._entries.append(Message(role="tool", content=text_in(content), **outcome))

    def record(self, name: Any = None) -> Record:
        messages = (
            Message(role="assistant", content="\n".join(entry.texts), tool_calls=entry.calls)
            if isinstance(entry, _Response)
            else entry
            for entry in self._entries
        )
        rest = {"compactions": self.compactions, "caveats": tuple(self.caveats)}
        return Record(tuple(messages), id=None if name is None else str(name), **rest)  # type: ignore[arg-type]

    def _response(self, key: Hashable) -> _Response:
        if key is None or self._latest is None or self._latest.key != key:
            self._entries.append(latest := _Response(key))
            self._latest = latest
        return self._latest
