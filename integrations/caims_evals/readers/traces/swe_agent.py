"""The trajectories of SWE-agent and of mini-swe-agent."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

from caims_core._base import dig, need, objects, read_call, text_in
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace, exit_code

_TOOLS = (
    "create open edit insert goto scroll_up scroll_down find_file search_dir search_file submit"
)
_BLOCK = re.compile(r"```(?:bash|sh|mswea_bash_command)[ \t]*\n")
_RETURN_CODE = re.compile(r"<returncode>(-?\d{1,10})")


def recognises(documents: Sequence[Event]) -> bool:
    steps = documents[0].get("trajectory")
    first = steps[0] if isinstance(steps, list) and steps else None
    return isinstance(first, dict) and "action" in first and "observation" in first


def read(documents: Iterable[Event]) -> Iterator[Record]:
    for document in documents:
        trace = Trace(None)
        for message in objects(document, "history"):  # only for the task: it repeats the steps
            if not message.get("is_demo"):
                if message.get("role") == "assistant":
                    break
                trace.said(str(message.get("role")), message.get("content"))
        for number, step in enumerate(objects(document, "trajectory")):
            trace.said("assistant", step.get("thought"), number)
            if words := text_in(step.get("action")).split(maxsplit=2):
                tool = words[0] if words[0] in _TOOLS.split() else "bash"
                path = _path(tool, words, step.get("state"))
                trace.called(number, number, tool, {"command": step["action"]} | path)
                trace.answered(number, step.get("observation"))
        yield trace.record()


def _path(tool: str, words: list[str], state: Any) -> dict[str, str]:
    if tool in ("create", "open") and words[1:]:
        return {"path": words[1].strip("\"'")}
    with suppress(ValueError):
        opened = dig(json.loads(state) if isinstance(state, str) else state, "open_file")
        if tool in ("edit", "insert") and opened not in (None, "n/a"):
            return {"path": opened}
    return {}


def recognises_mini(items: Sequence[Event]) -> bool:
    def is_its_own(message: Event) -> bool:
        text = text_in(message.get("content")).lstrip() if message.get("role") == "user" else ""
        return dig(message, "extra", "actions") is not None or bool(_RETURN_CODE.match(text))

    if "messages" in items[0]:
        return "trajectory_format" in items[0] or dig(items[0], "info", "model_stats") is not None
    return any(map(is_its_own, items))


def read_mini(items: Iterable[Event]) -> Iterator[Record]:
    first = next(rest := iter(items))
    if "messages" not in first:
        yield _mini_trace(chain([first], rest)).record()
        return
    for document in chain([first], rest):
        yield _mini_trace(objects(document, "messages")).record(document.get("instance_id"))


def _mini_trace(messages: Iterable[Event]) -> Trace:
    trace, waiting = Trace(None), list[str]()
    for number, message in enumerate(messages):
        role = message.get("role") or ("assistant" if "object" in message else "tool")
        text = text_in(
            message.get("content", None if role == "assistant" else message.get("output"))
        )
        answers = message.get("tool_call_id") or message.get("call_id")
        if role == "assistant":
            trace.said(role, text, number)
            waiting.clear()
            for place, (call_id, arguments) in enumerate(_commands(message, text)):
                waiting += [] if call_id else [call_id := f"{number}.{place}"]
                trace.called(number, call_id, "bash", arguments)
        elif answers or waiting:
            stated, code = _RETURN_CODE.search(text), exit_code(dig(message, "extra", "returncode"))
            code = int(stated[1]) if stated and code is None else code
            trace.answered(answers or waiting.pop(0), text, failed=False, code=code)
        elif role != "exit":
            trace.said(role, text)
    return trace


def _commands(message: Event, text: str) -> list[tuple[str | None, Any]]:
    if actions := objects(message, "extra", "actions"):
        return [(one.get("tool_call_id"), {"command": need(one, "command")}) for one in actions]
    if calls := objects(message, "tool_calls"):
        return [(call.id, call.arguments) for call in map(read_call, calls)]
    block = _BLOCK.search(text)
    command, closed, _ = text[block.end() :].partition("\n```") if block else ("", "", "")
    return [(None, {"command": command.strip()})] if closed else []
