"""A conversation as people keep it: messages, pairs of turns, or turns with tools and passages."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from caims_core._base.chat import is_chat, read_messages
from caims_core._base.messages import Message, ToolCall
from caims_core._base.values import as_text, jsonable, passages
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
