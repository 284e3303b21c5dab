"""The messages of a conversation, in a shape that no host or provider owns."""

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
