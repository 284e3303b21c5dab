"""In Codex's code mode, the model calls its tools from a script. The audit counts those calls."""

import ast
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from caims_core import Message, ToolCall
from caims_core._base import dig, loaded, text_in, text_of
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import exit_code

_STRING = r""""(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|`(?:[^`\\]++|\\.)*+`"""
_TOKEN = re.compile(
    rf"{_STRING}|//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+|\btools\.(?P<tool>\w++)\s*+\(|[()]"
    r"|(?P<flow>\b(?:for|while|if|function|map|forEach)\b|\btools\b)",
    re.DOTALL,
)
_LITERAL = re.compile(rf"({_STRING})|\b([A-Za-z_]\w*+)(\s*+:)?", re.DOTALL)
_WORDS = {"true": "True", "false": "False", "null": "None"}
_UNREAD = (
    "Some calls inside code-mode scripts could not be read in full, because they have loops, "
    "conditions or computed arguments. The level may be too low."
)


def with_scripts_opened(record: Record) -> Record:
    messages: list[Message] = []
    scripts: dict[str | None, list[ToolCall]] = {}
    is_whole = True
    for message in record.messages:
        if message.role == "tool" and message.tool_call_id in scripts:
            messages += _results(scripts[message.tool_call_id], message.content)
            scripts[message.tool_call_id] = []  # a script can print again, after its calls
            continue
        calls: list[ToolCall] = []
        for call in message.tool_calls:
            is_script = call.name == "exec" and not isinstance(loaded(call.arguments), dict)
            inner, is_plain = _calls_in(call) if is_script else ([], True)
            scripts |= {call.id: inner} if inner else {}
            calls, is_whole = calls + (inner or [call]), is_whole and is_plain
        messages.append(message.model_copy(update={"tool_calls": tuple(calls)}))
    caveats = (*record.caveats, *[_UNREAD] * (not is_whole))
    return replace(record, messages=tuple(messages), caveats=caveats)


def _calls_in(script: ToolCall) -> tuple[list[ToolCall], bool]:
    calls, is_plain = list[ToolCall](), True
    opened: list[re.Match[str]] = []
    for token in _TOKEN.finditer(script.arguments):
        is_plain &= not token["flow"]
        if token["tool"] or token[0] == "(":
            opened.append(token)
        elif token[0] == ")" and opened and (start := opened.pop())["tool"]:
            arguments = _literal(script.arguments[start.end() : token.start()])
            is_plain &= arguments is not None
            name = f"{script.id}/{len(calls)}"
            calls.append(ToolCall(id=name, name=start["tool"], arguments=arguments or ""))
    return calls, is_plain and not opened


def _literal(source: str) -> str | None:
    """Return a JavaScript string or object as a call's arguments, if no part is computed."""

    def as_python(match: re.Match[str]) -> str:
        if match[1] and match[1][0] == "`" and "${" not in match[1]:
            return repr(re.sub(r"\\([`\\$])", r"\1", match[1][1:-1]))
        return match[1] or (f'"{match[2]}":' if match[3] else _WORDS.get(match[2], match[2]))

    for parse in (json.loads, lambda text: ast.literal_eval(_LITERAL.sub(as_python, text))):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return text_of(parse(source.strip() or "{}"))
    return None


def _results(calls: list[ToolCall], output: str) -> Iterator[Message]:
    """A result holds only what the script printed. That is shared out if there is a line each."""
    heading, _, printed = output.partition("Output:")
    lines: list[Any] = [loaded(line) for line in printed.strip().splitlines()]
    if len(lines) != len(calls):
        lines = [*[""] * len(calls), loaded(printed.strip() or output)][-len(calls) :]
    for call, line in zip(calls, lines, strict=False):
        code = exit_code(dig(line, "exit_code"))
        failed = code is None and call is calls[-1] and heading.startswith("Script failed")
        content = text_in(dig(line, "output") or line)
        yield Message(
            role="tool", content=content, tool_call_id=call.id, exit_code=code, is_error=failed
        )
