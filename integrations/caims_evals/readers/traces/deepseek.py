"""DeepSeek Harness's session logs."""

import re
from collections.abc import Iterable, Iterator, Sequence

from caims_core._base import dig, need, objects, text_in
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace, exit_code

_EVENTS = ("turn/start", "user/message", "assistant/message", "tool/call")
_EXIT = re.compile(r"\[exit code: (-?\d{1,10})\]\Z")


def recognises(lines: Sequence[Event]) -> bool:
    return any(line.get("type") in _EVENTS and "data" in line for line in lines)


def read(lines: Iterable[Event]) -> Iterator[Record]:
    trace, session, system = Trace(), None, None
    for line in lines:
        kind, data = line.get("type"), line.get("data")
        response = dig(data, "turn"), dig(data, "step")
        if kind == "session":
            session = line.get("id")
        elif kind == "request/header" and system is None:
            trace.said("system", system := dig(data, "header", "system"))
        elif kind == "user/message":
            trace.said("user", dig(data, "content"))
        elif kind == "assistant/message":
            said = (p for p in objects(data, "message", "content") if p.get("type") == "text")
            trace.said("assistant", "\n".join(need(p, "text", kind=str) for p in said), response)
        elif kind == "tool/call":
            trace.called(response, dig(data, "callId"), need(data, "name"), dig(data, "arguments"))
        elif kind == "tool/result":
            result = next(iter(objects(data, "message", "content")), {})
            text = text_in(result.get("content"))
            stated = _EXIT.search(text.rstrip()[-30:])
            failed = bool(result.get("isError") or dig(data, "error"))
            trace.answered(
                need(result, "toolCallId"),
                text,
                failed=failed,
                code=exit_code(stated and stated[1]),
            )
        elif kind == "compaction/summary":
            trace.compacted()
    yield trace.record(session)
