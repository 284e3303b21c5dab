"""The exports of Open WebUI and LibreChat. Each is a tree, whose other branches are retries."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from caims_core._base import dig, first_of, need, objects, part, passages
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace


def _history(item: Event) -> Any:
    return dig(item, "chat", "history") or item.get("history")


def recognises(items: Sequence[Event]) -> bool:
    history = _history(items[0])
    return isinstance(dig(history, "messages"), dict) and "currentId" in history


def read(chats: Iterable[Event]) -> Iterator[Record]:
    for chat in chats:
        history, trace, context = _history(chat), Trace(None), list[tuple[int, str]]()
        if system := dig(chat.get("chat") or chat, "params", "system"):
            trace.said("system", system)
        for message in _branch(part(history, "messages"), dig(history, "currentId"), "parentId"):
            for source in objects(message, "sources"):
                context += ((len(trace), text) for text in passages(source.get("document")))
            trace.said(need(message, "role", kind=str), message.get("content"))
        record = trace.record(chat.get("id") or None)
        yield replace(record, retrieved=tuple(context), metadata={"title": chat.get("title")})


def _listed(item: Event) -> Any:
    return first_of(item, "messages", "messagesTree")


def recognises_librechat(items: Sequence[Event]) -> bool:
    listed = _listed(items[0])
    return isinstance(listed, list) and dig(listed[0], "parentMessageId") is not None


def read_librechat(chats: Iterable[Event]) -> Iterator[Record]:
    """It shows the branch of the latest message, which an export has last."""
    for chat in chats:
        nodes, todo = dict[str, Any](), objects({"messages": _listed(chat)}, "messages")[::-1]
        while todo:
            node = todo.pop()
            nodes[str(need(node, "messageId"))] = node
            todo += objects(node, "children")[::-1]
        trace = Trace(None)
        if system := dig(chat, "options", "promptPrefix"):
            trace.said("system", system)
        latest = max(reversed(nodes), key=lambda n: str(nodes[n].get("createdAt")), default=None)
        for message in _branch(nodes, latest, "parentMessageId"):
            _add(trace, message)
        yield replace(
            trace.record(chat.get("conversationId")), metadata={"title": chat.get("title")}
        )


def _add(trace: Trace, message: Event) -> None:
    role = "user" if message.get("isCreatedByUser") else "assistant"
    parts = objects(message, "content") if isinstance(message.get("content"), list) else []
    for one in parts or [{"type": "text", "text": message.get("text")}]:
        if one.get("type") == "text":
            trace.said(role, dig(one, "text", "value") or one.get("text"))
        elif call := part(one, "tool_call"):
            trace.called(None, call.get("id"), call.get("name"), call.get("args"))
            trace.answered(call.get("id"), call.get("output"))


def _branch(nodes: dict[str, Any], last: Any, parent: str) -> list[Event]:
    messages = []
    while node := nodes.pop(str(last), None):
        messages.append(need({"a message": node}, "a message", kind=Mapping))
        last = node.get(parent)
    return messages[::-1]
