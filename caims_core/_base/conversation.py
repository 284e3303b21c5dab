"""Conversations as people keep them, and as vendors' APIs wrap them in requests and responses."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from caims_core._base.chat import is_chat, read_content, read_messages
from caims_core._base.messages import Message, ToolCall
from caims_core._base.values import as_text, dig, first_of, jsonable, passages
from caims_core._base.words import plain


def read_conversation(chat: Any, field: str) -> Iterator[Message | str]:
    """Yield the messages, and before any of them the passages that were retrieved for it."""
    if not isinstance(chat, list):
        read_messages(chat, field)  # which names the shape that it should have
    for number, item in enumerate(chat, 1):
        is_pair = isinstance(item, list) and len(item) == 2 and not is_chat([item])
        if is_pair and all(isinstance(text, str) for text in item):
            yield Message(role="user", content=item[0])
            yield Message(role="assistant", content=item[1])
            continue
        if isinstance(item, Message):
            yield item
            continue
        messages = read_messages([item], field, first=number)
        extras = (
            {plain(name): value for name, value in item.items()}
            if isinstance(item, Mapping)
            else {}
        )
        yield from passages(extras.get("retrievalcontext"))
        steps = list(called_tools(extras.get("toolscalled")))
        is_answer = messages and messages[0].role == "assistant"
        yield from [*steps, *messages] if is_answer else [*messages, *steps]


def called_tools(calls: Any) -> Iterator[Message]:
    """Read DeepEval's tool calls, each of which holds its own result."""
    for number, call in enumerate(calls if isinstance(calls, list) else passages(calls)):
        named = call.items() if isinstance(call, Mapping) else [("name", call)]
        parts = {plain(name): value for name, value in named}
        yield from tool_steps(
            number, parts.get("name") or "", parts.get("inputparameters"), parts.get("output")
        )


def tool_steps(number: int, name: str, arguments: Any, output: Any) -> Iterator[Message]:
    call = ToolCall(id=f"call_{number}", name=name, arguments=arguments or "{}")
    yield Message(role="assistant", tool_calls=(call,))
    if output is not None:
        yield Message(role="tool", content=as_text(output), tool_call_id=call.id)


def read_objects(given: Iterable[Any]) -> tuple[list[Message], list[str]]:
    """Return the messages and passages in a caller's own objects, which may be an SDK's."""
    if isinstance(given, str | Mapping) or not isinstance(given, Iterable):
        read_messages(given, "messages")  # which names the shape that it should have
    read = list(read_conversation([_as_data(item) for item in given], "messages"))
    return [m for m in read if isinstance(m, Message)], [p for p in read if isinstance(p, str)]


def _as_data(item: Any) -> Any:
    if isinstance(item, Message):
        return item
    data = jsonable(item)
    is_ours = isinstance(data, Mapping) and data.keys() <= Message.model_fields.keys()
    return {"content": None, **data} if is_ours else data


REQUEST_KEYS = ("messages", "contents", "input")
SYSTEM_KEYS = ("system", "instructions", "systemInstruction", "system_instruction")


def request_in(value: Any) -> list[Message] | None:
    """Return the messages of a request, or of a list of them. None means that it is neither."""
    if (chat := _chat(value)) is not None:
        return read_messages(chat, "the question")
    if not isinstance(value, Mapping):
        return None
    chats = (_chat(value.get(key)) for key in REQUEST_KEYS)
    system = first_of(value, *SYSTEM_KEYS) or first_of(value.get("config"), *SYSTEM_KEYS)
    if (chat := next(filter(None, chats), None)) is None:
        words = first_of(value, "contents", "input")
        if not (words and value.get("model") and isinstance(words, str)):
            return None
        chat = [{"role": "user", "content": words}]
    opening = [{"role": "system", "content": dig(system, "parts") or system}] if system else []
    return read_messages([*opening, *chat], "the question")


def response_in(value: Any) -> list[Message] | None:
    """Return what the assistant said and did in a response. Of several choices, take the first."""
    choice = _first(first_of(value, "choices", "candidates", "generations") or value)
    inner = (
        dig(choice, "message"),
        dig(choice, "kwargs", "message"),
        dig(value, "output", "message"),
        dig(choice, "content") if dig(value, "candidates") else None,
        value,
    )
    for message in inner:
        if isinstance(message, Mapping) and is_chat([message]) and _is_assistants(message):
            return read_messages([message], "the response")
    if dig(value, "generations") and isinstance(words := dig(choice, "text"), str):
        return [Message(role="assistant", content=words)]
    items = value.get("output") if isinstance(value, Mapping) else value
    if not (isinstance(items, list) and is_chat(items) and isinstance(items[0], Mapping)):
        return None  # no model answers in LangChain's shorthand of pairs
    return read_messages(items, "the response")


def read_answer(output: Any) -> list[Message]:
    """Read a model's output: text, content parts, tool calls, a whole response, or other data."""
    if isinstance(output, str):
        return [Message(role="assistant", content=output)]
    return response_in(output) or read_content("assistant", output)


def _is_assistants(message: Mapping[str, Any]) -> bool:
    """An answer's own data can have a key such as ``role`` too."""
    kind = message.get("role") or message.get("type")
    has_words = any(key in message for key in ("content", "parts", "kwargs", "data", "tool_calls"))
    others = ("model", "ai", "constructor", "AIMessageChunk")
    return kind == "assistant" or (has_words and kind in others)


def _first(value: Any) -> Any:
    while isinstance(value, list) and value:
        value = value[0]
    return value


def _chat(value: Any) -> list[Any] | None:
    if isinstance(value, list) and len(value) == 1 and is_chat(value[0]):
        return list(value[0])  # LangChain sends a batch of one
    is_gemini = isinstance(value, list) and isinstance(dig(_first(value), "parts"), list)
    return value if is_chat(value) or (is_gemini and _first(value).keys() == {"parts"}) else None
