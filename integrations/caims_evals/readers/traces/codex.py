"""Codex's rollouts, and the bare items of OpenAI's Responses API that they wrap."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from caims_core._base import dig, need, part, text_in
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace, exit_code

_CALLS = {"function_call": "arguments", "custom_tool_call": "input", "local_shell_call": "action"}
_EXIT = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})\s*$", re.MULTILINE)


def _is_rollout(line: Event) -> bool:
    return line.get("type") in ("session_meta", "response_item") and "payload" in line


def recognises(lines: Sequence[Event]) -> bool:
    return any(
        _is_rollout(one) or (str(one.get("type")) in _CALLS and "call_id" in one) for one in lines
    )


def read(lines: Iterable[Event]) -> Iterator[Record]:
    """Responses have no identity, so a new one begins after any result."""
    trace, session, response = Trace(None), None, 0
    for line in lines:
        if _is_rollout(line):
            trace.compactions = trace.compactions or 0
        item = part(line, "payload") if line.get("type") == "response_item" else line
        kind = str(item.get("type", "message" if "role" in item else ""))
        if kind == "session_meta":
            session = session or dig(line, "payload", "id")
        elif kind == "compacted":
            trace.compacted()
        elif kind == "message":
            trace.said(need(item, "role"), item.get("content"), response)
            response += item["role"] == "user"
        elif kind in _CALLS:
            trace.called(
                response, item.get("call_id"), item.get("name", "shell"), item.get(_CALLS[kind])
            )
        elif kind.removesuffix("_output") in _CALLS:
            text, code = _outcome(item.get("output"))
            trace.answered(item.get("call_id"), text, code=code)
            response += 1
    yield trace.record(session)


def _outcome(output: Any) -> tuple[str, int | None]:
    text = text_in(dig(output, "content") or output)
    with suppress(ValueError, RecursionError):
        wrapped = json.loads(text) if text.startswith("{") else None
        if (code := exit_code(dig(wrapped, "metadata", "exit_code"))) is not None:
            return text_in(dig(wrapped, "output")), code
    heading, found, _ = text[:2000].partition("Output:")
    stated = _EXIT.search(heading) if found else None
    return text, int(stated[1]) if stated else None
