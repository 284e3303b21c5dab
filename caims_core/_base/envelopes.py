"""Opens the requests and responses of vendors' APIs, in which the messages are wrapped."""

from collections.abc import Mapping
from typing import Any

from caims_core._base.chat import is_chat, read_content, read_messages
from caims_core._base.foreign import dig, first_of
from caims_core._base.messages import Message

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
