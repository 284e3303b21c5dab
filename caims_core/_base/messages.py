"""The messages of a conversation, in a shape that no host or provider owns."""

import re
from typing import Any, Literal

from pydantic import field_validator

from caims_core._base.values import Given, Id, Text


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
