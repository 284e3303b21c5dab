"""Claude Code's session files, and its ``stream-json`` output."""

import re
from collections.abc import Iterable, Iterator, Sequence

from caims_core._base import dig, read_messages
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace

_COMMAND = re.compile(r"<command-(name|args)>((?:(?!</?command-).)*+)</command-\1>", re.DOTALL)
_INJECTED = ("isMeta", "isCompactSummary", "isSynthetic")


def _is_turn(line: Event) -> bool:
    return line.get("type") in ("user", "assistant") and dig(line, "message", "content") is not None


def recognises(lines: Sequence[Event]) -> bool:
    return any(map(_is_turn, lines))


def read(lines: Iterable[Event]) -> Iterator[Record]:
    """Sub-agents' lines are left out, unless the file is a sub-agent's own."""
    main, side, has_main, session = Trace(), Trace(), False, None
    seen = set()
    for number, line in enumerate(lines):
        if (
            name := str(line.get("uuid") or "")
        ) and name in seen:  # a resumed session repeats lines
            continue
        seen.add(name)
        trace = side if line.get("isSidechain") or line.get("parent_tool_use_id") else main
        session = session or line.get("sessionId") or line.get("session_id")
        if line.get("subtype") == "compact_boundary":
            trace.compacted()
        elif _is_turn(line):
            has_main |= trace is main
            is_injected = line["type"] == "user" and any(map(line.get, _INJECTED))
            role = "system" if is_injected else line["type"]
            _add(trace, line["message"] | {"role": role}, line["message"].get("id", number))
    yield main.record(session) if has_main else side.record()


def _as_typed(text: str) -> str:
    """A slash command is saved as markup."""
    parts = dict(_COMMAND.findall(text[:100_000])) if text.startswith("<command-") else {}
    return f"{parts['name']} {parts.get('args', '')}".strip() if "name" in parts else text


def _add(trace: Trace, given: Event, key: object) -> None:
    for message in read_messages([given], "the line"):
        if message.role == "tool":
            trace.answered(message.tool_call_id, message.content, failed=bool(message.is_error))
            continue
        trace.said(
            message.role,
            _as_typed(message.content) if message.role == "user" else message.content,
            key,
        )
        for call in message.tool_calls:
            trace.called(key, call.id, call.name, call.arguments)
