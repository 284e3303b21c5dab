"""Reads a list of chat messages in OpenAI's, Anthropic's, ShareGPT's or our own shape."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from caims_core._base.errors import InputError, describe_invalid
from caims_core._base.foreign import need, objects
from caims_core._base.messages import Message, ToolCall
from caims_core._base.values import as_text

_ROLES: dict[str, Any] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human", "customer"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "chatgpt", "model", "bot", "agent"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation"], "tool"),
}
_TEXT_PARTS = ("text", "input_text", "output_text", "refusal")
_THINKING_PARTS = ("thinking", "redacted_thinking", "reasoning")
_CALL_PARTS = ("tool_use", "server_tool_use", "mcp_tool_use", "function_call", "function")
_MEDIA_PARTS = {
    **dict.fromkeys(["image", "image_url", "input_image"], "image"),
    **dict.fromkeys(["audio", "input_audio"], "audio"),
    **dict.fromkeys(["document", "file", "input_file"], "document"),
    "video": "video",
}


def not_shown(media: str) -> str:
    """Stand in for something that the judge cannot read, so that it knows it was there."""
    return f"[{media} not shown]"


def is_chat(value: Any) -> bool:
    """Whether this is a list of messages, rather than data that happens to be a list."""
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, Mapping) and _role(first) is not None


def _role(item: Mapping[str, Any]) -> Any:
    return _ROLES.get(str(item.get("role") or item.get("from")).strip().lower())


def read_messages(value: Any, field: str, *, first: int = 1) -> list[Message]:
    if not isinstance(value, list):
        raise InputError(
            f'{field} should be a list of messages, as in [{{"role": "user", "content": "Hi"}}].'
        )
    messages: list[Message] = []
    for number, item in enumerate(value, first):
        try:
            messages += _messages_of(item)
        except ValidationError as error:
            raise InputError(f"{field}, message {number}: {describe_invalid(error)}.") from None
        except InputError as error:
            raise InputError(f"{field}, message {number}: {error}") from None
    return messages


def read_call(call: Any) -> ToolCall:
    """Read a tool call from OpenAI's ``function``, Anthropic's ``input`` or plain fields."""
    inner = call.get("function") if isinstance(call, Mapping) else None
    inner = inner if isinstance(inner, Mapping) else call
    name = (inner.get("name") or inner.get("function")) if isinstance(inner, Mapping) else None
    if not name:
        raise InputError('a tool call needs a name, as in {"name": "search", "arguments": {}}.')
    arguments = next((inner[k] for k in ("arguments", "input", "args") if inner.get(k)), "{}")
    return ToolCall(id=call.get("call_id") or call.get("id") or "", name=name, arguments=arguments)


def is_call(value: Any) -> bool:
    return isinstance(value, Mapping) and (
        (value.get("type") in _CALL_PARTS and "name" in value)
        or (isinstance(value.get("function"), Mapping) and "name" in value["function"])
    )


def read_answer(output: Any) -> Message:
    """Read a model's output: text, content parts, tool calls, a message, or other data."""
    if isinstance(output, str):
        return Message(role="assistant", content=output)
    if isinstance(output, Mapping) and output.get("object") == "chat.completion":
        output = need(next(iter(objects(output, "choices")), None), "message")
    if isinstance(output, Mapping) and output.get("role") == "assistant":
        return read_messages([output], "the response")[-1]
    parts = [output] if is_call(output) else output
    return read_messages([{"role": "assistant", "content": parts}], "the response")[-1]


def _messages_of(item: Any) -> Iterator[Message]:
    if not isinstance(item, Mapping):
        raise InputError('it should be an object, as in {"role": "user", "content": "Hi"}.')
    if item.get("from") == "function_call":  # ShareGPT
        item = {"role": "assistant", "tool_calls": [_loaded(item.get("value"))]}
    if (role := _role(item)) is None:
        given = item.get("role") or item.get("from")
        raise InputError(f"unknown role {given!r}. Use system, user, assistant or tool.")
    texts = [key for key in ("content", "value", "text", "refusal") if key in item]
    calls = item.get("tool_calls") or ([item["function_call"]] if item.get("function_call") else [])
    if not (texts or calls) or not isinstance(calls, list):
        raise InputError('it needs "content", or a list of "tool_calls".')
    content = next((item[key] for key in texts if item[key] is not None), "")
    parts: Any = content if _is_parts(content) else [as_text(content)]
    results = [part for part in parts if _kind(part).endswith("tool_result")]
    message = Message(
        role=role,
        content=_text_of(parts),
        name=item.get("name"),
        tool_calls=tuple(map(read_call, [*calls, *filter(is_call, parts)])),
        tool_call_id=item.get("tool_call_id"),
        is_error=True if role == "tool" and item.get("error") else item.get("is_error"),
        exit_code=item.get("exit_code"),
    )
    if role == "assistant":  # a provider's own tools answer inside the assistant's message
        yield from (message, *map(_result, results))
    else:  # Anthropic puts results in a user message, which is no turn of the user's
        yield from map(_result, results)
        if message.content or not results:
            yield message


def text_in(content: Any) -> str:
    """Return the words of text, of content parts, or of other data as JSON."""
    if content is None or content == []:
        return ""
    return _text_of(content) if _is_parts(content) else str(as_text(content))


def _loaded(text: Any) -> Any:
    try:
        return json.loads(text)
    except (ValueError, TypeError, RecursionError):
        return text


def _result(part: Mapping[str, Any]) -> Message:
    return Message(
        role="tool",
        content=text_in(part.get("content")),
        tool_call_id=part.get("tool_use_id"),
        is_error=part.get("is_error") or False,
    )


def _kind(part: Any) -> str:
    return str(part.get("type", "")) if isinstance(part, Mapping) else ""


def _is_parts(content: Any) -> bool:
    """Tell content parts from a list that is itself the answer."""
    known = (*_THINKING_PARTS, *_MEDIA_PARTS, "tool_result")
    return isinstance(content, list) and any(
        _kind(part) in known or is_call(part) or _words(part) is not None for part in content
    )


def _words(part: Any) -> str | None:
    words = part.get("text", part.get("refusal")) if _kind(part) in _TEXT_PARTS else None
    return words if isinstance(words, str) else None


def _text_of(parts: list[Any]) -> str:
    texts = []
    for part in parts:
        kind = _kind(part)
        if (words := _words(part)) is not None:
            texts.append(words)
        elif kind in _MEDIA_PARTS:
            texts.append(not_shown(_MEDIA_PARTS[kind]))
        elif not (kind in _THINKING_PARTS or kind.endswith("tool_result") or is_call(part)):
            texts.append(str(as_text(part)))
    return "\n".join(filter(None, texts))
