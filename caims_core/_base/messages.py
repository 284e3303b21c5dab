"""The messages of a conversation, in a shape that no host or provider owns."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal

from pydantic import Field, field_validator

from caims_core._base.values import Given, Id, JsonObject, Text, dig, first_of, jsonable


class ToolCall(Given):
    """One call that an assistant made to a tool."""

    id: Id
    """Pairs the call with its result. It never reaches the judge."""
    name: Text
    arguments: Text
    """The arguments as the model wrote them, usually JSON."""


class Message(Given):
    """One message. ``None`` in an optional field means that the source cannot say."""

    role: Literal["system", "user", "assistant", "tool"]
    content: Text = ""
    name: Text | None = None
    """The speaker, or the tool that gave this result."""
    tool_calls: tuple[ToolCall, ...] = ()
    tool_call_id: Id | None = None
    """On a tool result, the call that it answers."""
    is_error: bool | None = None
    """On a tool result, whether the call failed."""
    exit_code: int | None = None
    """On a tool result, the exit code of the command that it ran."""

    @field_validator("content", mode="before")
    @classmethod
    def _null_is_empty(cls, value: Any) -> Any:
        return "" if value is None else value


class ToolDefinition(Given):
    """A tool that the assistant was offered."""

    name: Text
    description: Text = ""
    parameters: JsonObject = Field(default_factory=dict)
    """The JSON Schema of its arguments."""


def tools_of(given: Any) -> tuple[ToolDefinition, ...]:
    """Read tools' definitions in any usual vendor's shape. A call or a bare name is none."""
    tools: dict[str, ToolDefinition] = {}
    for one in _definitions(jsonable(given)):
        schema = first_of(one, "parameters", "input_schema", "inputSchema", "parametersJsonSchema")
        schema = dig(schema, "json") or schema
        if isinstance(name := one.get("name"), str) and (one.get("description") or schema):
            known = {"parameters": schema} if isinstance(schema, dict) else {}
            tool = ToolDefinition(name=name, description=one.get("description") or "", **known)
            tools.setdefault(name, tool)
    return tuple(tools.values())


def _definitions(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    for one in value if isinstance(value, list) else [value]:
        if inner := first_of(
            one, "function", "toolSpec", "functionDeclarations", "function_declarations"
        ):
            yield from _definitions(inner)
        elif isinstance(one, dict):
            yield one
        elif isinstance(one, str) and one is not value:
            yield from _definitions(one)


def tools_in(holder: Any) -> tuple[ToolDefinition, ...]:
    """Return the definitions in a request, or in a host's metadata or variables."""
    places = (holder, dig(holder, "config"), dig(holder, "toolConfig"), dig(holder, "kwargs"))
    found = next(filter(None, (first_of(one, "tools", "functions") for one in places)), None)
    return tools_of(found) if found else ()


_MARKED = re.compile(
    r"\[DEEPEVAL:(?P<deepeval>IMAGE|PDF):[^\]]{0,200}\]"
    r"|(?:\A\s*+|(?P<link>!\[[^\]\n]{0,200}\]\())"
    r"(?:data:(?P<mime>[\w/.+-]{1,80});base64,[A-Za-z0-9+/=\s]++|promptfoo://blob/\w++)"
    r"(?(link)\)|\s*+\Z)"
)


def not_shown(media: str) -> str:
    return f"[{media} not shown]"


def media_of(mime_type: object) -> str:
    kind = str(mime_type).lower().partition("/")[0]
    return kind if kind in ("image", "audio", "video") else "document"


def without_media(text: str) -> str:
    """Replace a host's id for a picture, which differs in every run, and a file given as text."""
    if not ("DEEPEVAL:" in text or ";base64," in text or "promptfoo://" in text):
        return text
    return _MARKED.sub(lambda m: not_shown(media_of(m["deepeval"] or m["mime"] or "image")), text)
