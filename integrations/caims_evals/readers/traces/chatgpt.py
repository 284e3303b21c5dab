"""The conversations.json of a ChatGPT export."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from caims_core._base import dig, first_of, part, parts_in, passages, words_of
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace


def recognises(items: Sequence[Event]) -> bool:
    return isinstance(items[0].get("mapping"), dict) and "current_node" in items[0]


def read(conversations: Iterable[Event]) -> Iterator[Record]:
    for conversation in conversations:
        trace, retrieved, last_call = Trace(None), list[tuple[int, str]](), None
        for number, message in enumerate(_shown_branch(conversation)):
            role, kind = dig(message, "author", "role"), dig(message, "content", "content_type")
            content, tool = part(message, "content"), message.get("recipient") or "all"
            is_thinking = kind in ("thoughts", "reasoning_recap") or (
                role == "tool" and dig(message, "metadata", "finished_duration_sec") is not None
            )
            if kind == "user_editable_context":
                trace.said(
                    "system",
                    "\n".join(
                        passages([content.get("user_profile"), content.get("user_instructions")])
                    ),
                )
            elif is_thinking or dig(message, "metadata", "is_visually_hidden_from_conversation"):
                continue
            elif kind == "tether_quote":
                retrieved += ((len(trace), text) for text in passages(content.get("text")))
            elif role == "assistant" and tool != "all":
                trace.called(None, last_call := number, tool, _words(content))
            elif role == "tool":
                if last_call is not None and (words := _words(content)):
                    trace.answered(last_call, words)
            else:
                trace.said(str(role), _words(content))
                last_call = None if role == "user" else last_call
        record = trace.record(first_of(conversation, "conversation_id", "id"))
        yield replace(
            record, retrieved=tuple(retrieved), metadata={"title": conversation.get("title")}
        )


def _shown_branch(conversation: Event) -> list[Event]:
    """The other branches are edits and retries."""
    nodes, name, messages = part(conversation, "mapping"), conversation.get("current_node"), []
    while node := nodes.pop(str(name), None):
        messages.append(part(node, "message"))
        name = dig(node, "parent")
    return [message for message in reversed(messages) if message]


def _words(content: Event) -> Any:
    given = content.get("parts") or first_of(content, "text", "result")
    parts = parts_in(given, in_message=True)
    return "\n".join(passages(given)) if parts is None else words_of(parts)
