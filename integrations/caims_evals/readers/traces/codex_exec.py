"""The events that ``codex exec --json`` prints. They hold no prompt, so are only audited."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from caims_core._base import dig, first_of, objects, part
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace, exit_code

_NO_QUESTION = (
    "the file holds no question, because `codex exec --json` does not print the prompt. Score the "
    "session's rollout from ~/.codex/sessions, or use caims audit."
)


def recognises(lines: Sequence[Event]) -> bool:
    return any(line.get("type") in ("thread.started", "item.completed") for line in lines[:5])


def read(lines: Iterable[Event]) -> Iterator[Record]:
    trace, thread = Trace(None), None
    for number, line in enumerate(lines):
        thread = thread or line.get("thread_id")
        item = part(line, "item") if line.get("type") == "item.completed" else {}
        if item.get("type") == "agent_message":
            trace.said("assistant", item.get("text"))
        elif call := _call(item):
            trace.called(None, number, *call)
            output = first_of(item, "aggregated_output", "error") or dig(item, "result", "content")
            code = exit_code(item.get("exit_code"))
            failed = item.get("status") in ("failed", "declined") and not code
            trace.answered(number, output, failed=failed, code=code)
    yield replace(trace.record(thread), problem=_NO_QUESTION)


def _call(item: Event) -> tuple[Any, Any] | None:
    match item.get("type"):
        case "command_execution":
            return "exec_command", {"cmd": item.get("command")}
        case "file_change":
            changes = objects(item, "changes")
            files = (f"*** {str(c.get('kind')).title()} File: {c.get('path')}" for c in changes)
            return "apply_patch", "\n".join(["*** Begin Patch", *files, "*** End Patch"])
        case "mcp_tool_call" | "collab_tool_call":
            return item.get("tool"), item.get("arguments") or {}
        case "web_search":
            return "web_search", {"query": item.get("query")}
        case "todo_list":
            return "update_plan", {"plan": item.get("items")}
    return None
