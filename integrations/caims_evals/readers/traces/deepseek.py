"""DeepSeek Harness's session logs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from caims_evals.readers.chat import text_in
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace, dig

_EVENTS = ("turn/start", "user/message", "assistant/message", "tool/call")
_EXIT = re.compile(r"\[exit code: (-?\d{1,10})\]\Z")


def recognises(lines: Sequence[Event]) -> bool:
    return any(line.get("type") in _EVENTS and "data" in line for line in lines)


def read(lines: Iterable[Event]) -> Iterator[Record]:
    trace, session, system = Trace(), None, None
    for line in lines:
        kind, data = line.get("type"), line.get("data") or {}
        response = dig(data, "turn"), dig(data, "step")
        if kind == "session":
            session = line.get("id")
        elif kind == "request/header" and system is None:
            trace.said("system", system := dig(data, "header", "system"))
        elif kind == "user/message":
            trace.said("user", data.get("content"))
        elif kind == "assistant/message":
            parts = dig(data, "message", "content") or ()
            trace.said(
                "assistant", "\n".join(p["text"] for p in parts if p["type"] == "text"), response
            )
        elif kind == "tool/call":
            trace.called(response, data.get("callId"), data["name"], data.get("arguments"))
        elif kind == "tool/result":
            result = data["message"]["content"][0]
            text = text_in(result.get("content"))
            stated = _EXIT.search(text.rstrip()[-30:])
            failed = bool(result.get("isError") or data.get("error"))
            trace.answered(
                result["toolCallId"], text, failed=failed, code=int(stated[1]) if stated else None
            )
        elif kind == "compaction/summary":
            trace.compacted()
    yield trace.record(session)
