"""Reads a list of chat messages, in the shape of any usual vendor or framework."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import ValidationError

from caims_core._base.chat_parts import (
    Part,
    Step,
    is_call,
    loaded,
    parts_in,
    read_call,
    text_in,
    words_of,
)
from caims_core._base.errors import InputError, describe_invalid
from caims_core._base.messages import Message, ToolCall
from caims_core._base.values import as_text, dig, first_of

_ROLES: dict[str, Any] = {
    **dict.fromkeys(["system", "developer"], "system"),
    **dict.fromkeys(["user", "human", "customer"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "chatgpt", "model", "bot", "agent"], "assistant"),
    **dict.fromkeys(["tool", "function", "observation"], "tool"),
}
_LANGCHAIN_TYPES = ("human", "ai", "system", "tool", "function")
_CONTENT = ("content", "value", "text", "refusal")
_THINKING = {"role": "assistant", "content": "", "is_thinking": True}


def is_chat(value: Any) -> bool:
    """Whether this is a list of messages, rather than data that happens to be a list."""
    if not isinstance(value, list):
        return False
    items = (_usual(item) for item in value)
    first = next((item for item in items if item is not _THINKING), None)
    return isinstance(first, Mapping) and _role(first) is not None


def read_messages(value: Any, field: str, *, first: int = 1) -> list[Message]:
    if not isinstance(value, list):
        raise InputError(
            f'{field} should be a list of messages, as in [{{"role": "user", "content": "Hi"}}].'
        )
    messages: list[Message] = []
    for number, item in enumerate(value, first):
        try:
            messages += _messages_of(_usual(item))
        except ValidationError as error:
            raise InputError(f"{field}, message {number}: {describe_invalid(error)}.") from None
        except InputError as error:
            raise InputError(f"{field}, message {number}: {error}") from None
    return messages


def read_content(role: str, content: Any) -> list[Message]:
    """Read what stands outside any message: text, typed parts, a tool call, or other data."""
    parts = parts_in([content] if is_call(content) else content, in_message=False)
    text = "" if content is None else str(as_text(content))
    return list(_in_order(Message(role=role), [text] if parts is None else parts))


def _role(item: Mapping[str, Any]) -> Any:
    if not item.get("role") and isinstance(item.get("isCreatedByUser"), bool):
        return "user" if item["isCreatedByUser"] else "assistant"
    return _ROLES.get(str(first_of(item, "role", "from", "sender")).strip().lower())


def _usual(item: Any) -> Any:
    """Return a message of any framework with a ``role``, as OpenAI's chat API has it."""
    if (
        isinstance(item, list)
        and len(item) == 2
        and item[0] in ("system", "user", "human", "ai", "assistant")
    ):
        return {"role": item[0], "content": item[1]}  # LangChain's shorthand
    if not isinstance(item, Mapping) or item.get("role"):
        return item
    if item.get("from") == "function_call":  # ShareGPT
        return {"role": "assistant", "tool_calls": [loaded(item.get("value"))]}
    return _from_langchain(item) or _from_responses(item) or item


def _from_langchain(item: Mapping[str, Any]) -> Mapping[str, Any] | None:
    kind, fields = str(item.get("type")), first_of(item, "kwargs", "data") or item
    if kind == "constructor" and isinstance(path := item.get("id"), list) and path:
        kind = str(path[-1])
    kind = kind.removesuffix("Chunk").removesuffix("Message").lower()
    if not (isinstance(fields, Mapping) and "content" in fields):
        return None
    if kind in _LANGCHAIN_TYPES or (kind == "chat" and fields.get("role")):
        return {**fields, "role": fields.get("role") or kind}
    return None


def _from_responses(item: Mapping[str, Any]) -> Mapping[str, Any] | None:
    """In OpenAI's Responses API, calls, results and thinking are items beside the messages."""
    kind, call_id = str(item.get("type")), first_of(item, "call_id", "id")
    if kind == "reasoning" and "summary" in item:
        return _THINKING
    if kind.endswith("_call_output") and call_id:
        return {"role": "tool", "content": text_in(item.get("output")), "tool_call_id": call_id}
    is_hosted = kind.endswith("_call") and kind not in ("function_call", "tool_call") and call_id
    if not (is_hosted or (kind == "function_call" and item.get("call_id"))):
        return None
    given = first_of(item, "arguments", "input", "action", "queries", "code")
    call = {"toolCallId": call_id, "toolName": item.get("name") or kind.removesuffix("_call")}
    if result := first_of(item, "output", "results", "outputs", "error"):
        step = {"type": "dynamic-tool", "input": given, "output": result}
        return {"role": "assistant", "parts": [call | step]}
    return {"role": "assistant", "tool_calls": [call | {"input": given}]}


def _messages_of(item: Any) -> Iterator[Message]:
    if not isinstance(item, Mapping):
        raise InputError('it should be an object, as in {"role": "user", "content": "Hi"}.')
    if item is _THINKING or item.get("type") in ("item_reference", "mcp_list_tools", "remove"):
        return
    role = _role(item) or ("user" if item.keys() == {"parts"} else None)  # Gemini's may lack one
    if role is None:
        given = first_of(item, "role", "from", "sender")
        raise InputError(f"unknown role {given!r}. Use system, user, assistant or tool.")
    calls = _calls_of(item)
    if not (calls or any(key in item for key in (*_CONTENT, "parts"))):
        raise InputError('it needs "content", or a list of "tool_calls".')
    content = next((item[key] for key in _CONTENT if item.get(key) is not None), "")
    parts = _parts_of(item.get("parts") or content, role)
    own = {part.id for part in parts if isinstance(part, ToolCall)} - {""}
    failed = role == "tool" and (item.get("error") or item.get("status") == "error")
    message = Message(
        role=role,
        name=item.get("name"),
        tool_call_id=item.get("tool_call_id"),
        is_error=True if failed else item.get("is_error"),
        exit_code=item.get("exit_code"),
    )
    yield from _in_order(message, [*(call for call in calls if call.id not in own), *parts])


def _calls_of(item: Mapping[str, Any]) -> list[ToolCall]:
    holder = (
        item if first_of(item, "tool_calls", "function_call") else item.get("additional_kwargs")
    )
    single = dig(holder, "function_call")
    calls = dig(holder, "tool_calls") or ([single] if single else [])
    if not isinstance(calls, list | tuple):
        raise InputError('it needs "content", or a list of "tool_calls".')
    return list(map(read_call, calls))


def _parts_of(content: Any, role: str) -> list[Part]:
    if (parts := parts_in(content, in_message=True)) is not None:
        return parts
    first = content[0] if isinstance(content, list) and content else None
    if (
        role != "tool"
        and dig(first, "type")
        and first_of(first, "text", "value", "content", "data")
    ):
        raise InputError(
            f"its parts have the unknown type {str(dig(first, 'type'))[:40]!r}. Give the words as "
            'text, as in "content": "Hi".'
        )
    return [str(as_text(content))]


def _in_order(message: Message, parts: list[Part]) -> Iterator[Message]:
    """Yield ``message`` with these parts, and the tools' results as messages of their own."""

    def said(own: list[Part]) -> Message:
        calls = tuple(part for part in own if isinstance(part, ToolCall))
        return message.model_copy(update={"content": words_of(own), "tool_calls": calls})

    start, has_steps = 0, any(isinstance(part, Step) for part in parts)
    for end, part in enumerate(parts if has_steps else (), 1):
        if isinstance(part, Step):
            yield said([*parts[start:end], part.call])
        if isinstance(part, Step | Message):
            yield from filter(None, [part.result if isinstance(part, Step) else part])
            start = end
    rest = said(parts[start:])
    results = [part for part in parts[start:] if isinstance(part, Message)]
    if message.role == "assistant":  # a provider's own tools answer inside the assistant's message
        yield from [rest] * bool(rest.content or rest.tool_calls or not has_steps) + results
    else:  # Anthropic puts results in a user message, which is no turn of the user's
        yield from results + [rest] * bool(rest.content or not results)
