"""Collects a harness's events into messages."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Any

from caims_core import Message, ToolCall
from caims_core._base.chat import text_in
from caims_core._base.values import as_text
from caims_evals.readers.record import Record

Event = dict[str, Any]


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

    def compacted(self) -> None:
        self.compactions = (self.compactions or 0) + 1

    def said(self, role: str, content: Any, key: Hashable = None) -> None:
        if not (text := text_in(content)):
            return
        if role == "assistant":
            self._response(key).texts.append(text)
        else:
            self._entries.append(Message(role="user" if role == "user" else "system", content=text))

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
