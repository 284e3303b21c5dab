"""The one rule for finding a trace's question and answer, and what lies between them.

The question and the answer are the input and output of the outermost span that has them and
encloses every model call. Where there is none, they are those of the last model call.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from caims_core import Message
from caims_core._base import (
    InputError,
    ToolDefinition,
    dig,
    is_chat,
    loaded,
    parts_in,
    read_answer,
    read_conversation,
    read_messages,
    request_in,
    response_in,
    text_in,
    text_of,
    tools_in,
    tools_of,
)
from caims_evals.readers.payloads import (
    ANSWER_KEYS,
    DOCUMENT_KEYS,
    QUESTION_KEYS,
    documents_in,
    envelope_in,
    key_among,
)
from caims_evals.readers.traces.building import Trace
from caims_evals.readers.traces.spans import Span, Tree

NO_QUESTION = "the trace holds no question. Export it with its inputs."
NO_ANSWER = "the trace has no answer: it failed, or ends in a tool call, or its output is hidden."


@dataclass
class Exchange:
    asked: list[Message] = field(default_factory=list)
    """The system prompt, the history and the question."""
    steps: list[Message] = field(default_factory=list)
    answer: list[Message] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    problems: dict[str, str] = field(default_factory=dict)
    """Why the ``question`` or the ``response`` is missing."""


@dataclass
class _Call:
    sent: list[Message]
    said: list[Message]


def exchange_of(tree: Tree) -> Exchange:
    outer, models, found = tree.around_models(), tree.of_kind("model"), Exchange()
    last = _call(models[-1]) if models else _Call([], [])
    said: list[Message] = []
    try:
        said = _outcome(outer, last)
    except InputError as error:
        found.problems["response"] = str(error)
    try:
        found.asked, earlier = _opening(outer, models, said)
    except InputError as error:
        found.problems["question"], earlier = str(error), []
    own = said[_question_index(said) + 1 :]
    is_answered = bool(own and own[-1].role == "assistant" and not own[-1].tool_calls)
    found.answer = own[-1:] if is_answered and own[-1].content.strip() else []
    between = own[: len(own) - len(found.answer)]
    found.steps = _tool_spans(tree) or (between if said[: -len(own) or None] else earlier + between)
    served = [message for span in models for message in _served(span)]
    found.steps += [] if any(message in found.steps for message in served) else served
    found.context = _passages(tree, outer)
    if not found.answer:
        found.problems.setdefault("response", NO_ANSWER)
    return found


def _call(span: Span) -> _Call:
    """LangChain logs the tools' definitions as if they were messages, and those are left out."""
    sent, said = [], []
    with suppress(InputError):
        sent = [m for m in _asked(span.input) or () if not _is_definition(m)]
    with suppress(InputError):
        said = [] if span.output is None or span.failed else _answered(span.output, None)
    system = dig(span.output, "instructions") or span.metadata.get("instructions")
    if isinstance(system, str) and not any(message.role == "system" for message in sent):
        sent.insert(0, Message(role="system", content=system))
    return _Call(sent, said)


def _is_definition(message: Message) -> bool:
    is_unasked = message.role == "tool" and not message.tool_call_id
    schema = loaded(message.content) if is_unasked else None
    return bool(dig(schema, "function", "name") or dig(schema, "input_schema"))


def _served(span: Span) -> list[Message]:
    """Return the calls that the provider itself ran inside one reply, and their results."""
    said = _call(replace(span, input=None)).said
    if any(message.role == "user" for message in said):
        return []
    return said[: max((n for n, one in enumerate(said, 1) if one.role == "tool"), default=0)]


def tools_offered(tree: Tree) -> tuple[ToolDefinition, ...]:
    found: list[Any] = []
    for span in tree.spans:
        found += tools_of(span.tools) or tools_in(span.input) or tools_in(span.metadata)
        if span.kind == "model" and isinstance(span.input, list):  # as LangChain logs them
            found += (dig(one, "content") for one in span.input if dig(one, "role") == "tool")
    return tools_of([one for one in found if not isinstance(one, dict) or "type" in one])


def _question_index(messages: list[Message], question: str = "") -> int:
    asks = (i for i, m in enumerate(messages) if m.role == "user" and question in m.content)
    return max(asks, default=-1)


def _opening(
    outer: list[Span], models: list[Span], said: list[Message]
) -> tuple[list[Message], list[Message]]:
    """Return the messages up to the question, and the steps that the model call shows after it.

    Each call repeats the history, so only the last that has the question is used.
    """
    inputs = [span.input for span in outer if span.input is not None]
    given = next(filter(None, map(_asked, inputs)), [])
    given = given[: _question_index(given) + 1]
    question = given[-1].content.strip() if given else ""
    calls = (_call(span).sent for span in reversed(models))
    sent = next((one for one in calls if _question_index(one, question) >= 0), [])
    place = _question_index(sent, question)
    if not (given := given or sent[place : place + 1] * (place >= 0)):
        if not inputs:
            raise InputError(NO_QUESTION)
        _refuse_envelope(inputs[0], "input")
        given = [Message(role="user", content=text_of(inputs[0]))]
    # An agent's state holds the earlier turns too, although its input has only the new one.
    known = (given[:-1], sent[: max(place, 0)], said[: max(_question_index(said, question), 0)])
    history = next(filter(None, ([m for m in one if m.role != "system"] for one in known)), [])
    sources = (*known, _call(models[-1]).sent if models else [])
    system = next(filter(None, ([m for m in one if m.role == "system"] for one in sources)), [])
    later = [message for message in sent[place + 1 :] if message.role in ("assistant", "tool")]
    return [*system, *history, given[-1]], later


def _asked(value: Any) -> list[Message] | None:
    if isinstance(value, str):
        return [Message(role="user", content=value)]
    if isinstance(value, Mapping) and is_chat([value]):
        value = [value]
    if (messages := request_in(value)) is not None:
        key = key_among(value, QUESTION_KEYS[:-2])
        if key is None or not isinstance(value[key], str) or dig(value, "model"):
            return messages
    if parts_in(value, in_message=True):
        return read_messages([{"role": "user", "content": value}], "the input")
    filled = _filled(value)
    key = key_among(value, QUESTION_KEYS)
    if key is None and len(filled) != 1:
        return None
    asked = _asked(value[key] if key else filled[0])
    if asked and (key := key_among(value, ["chathistory", "history", "conversationhistory"])):
        with suppress(InputError):
            earlier = read_conversation(value[key], key)
            return [*(one for one in earlier if isinstance(one, Message)), *asked]
    return asked


def _filled(value: Any) -> list[Any]:
    """A decorator logs a function's arguments, as in {"args": ["Why?"], "kwargs": {}}."""
    items = value.values() if isinstance(value, Mapping) else value if type(value) is list else ()
    return [item for item in items if item not in (None, "", [], {})]


def _outcome(outer: list[Span], last: _Call) -> list[Message]:
    for span in outer:
        if span.output is not None:
            return _answered(span.output, last.said[-1].content if last.said else None)
        if span.failed:
            return []
    return last.said


def _answered(value: Any, last_said: str | None, path: str = "output") -> list[Message]:
    """``last_said`` is the last model call's text, which tells an answer from what surrounds it."""
    if (messages := response_in(value)) is not None:
        return messages
    if isinstance(value, Mapping) and not (last_said and loaded(last_said) == value):
        if not _filled(value):
            return []
        key = key_among(value, ANSWER_KEYS)
        if key is None and (state := request_in({"messages": value.get("messages")})):
            return state
        same = (name for name, one in value.items() if last_said and one == last_said)
        if key := key or next(same, None):
            return _answered(value[key], last_said, f"{path}.{key}")
        node = next(iter(value)) if len(value) == 1 else None  # a graph's last node, by its name
        if key_among(value.get(node), [*ANSWER_KEYS, "messages"]):
            return _answered(value[node], last_said, f"{path}.{node}")
        _refuse_envelope(value, path)
    return read_answer(value)


def _refuse_envelope(value: Any, path: str) -> None:
    is_state = path == "output" and key_among(value, QUESTION_KEYS[:6])
    if envelope_in(value, path) or is_state:
        name = "question" if path == "input" else "response"
        keys = f" Its keys are {', '.join(list(value)[:20])}." if isinstance(value, Mapping) else ""
        raise InputError(
            f"the {name} cannot be told from the rest of the trace's {path}.{keys} Choose with "
            f"--map {name}={path}.KEY, or judge it as JSON with --map {name}={path}."
        )


def _tool_spans(tree: Tree) -> list[Message]:
    trace = Trace()
    for number, span in enumerate(tree.of_kind("tool")):
        output = span.output
        if is_chat([inner := dig(output, "output") or output]):  # LangChain's ToolMessage
            with suppress(InputError):
                output = "\n".join(one.content for one in read_messages([inner], "the result"))
        trace.called(None, number, span.name and text_in(span.name), span.input)
        trace.answered(number, output, failed=span.failed)
    return list(trace.record().messages)


def _passages(tree: Tree, outer: list[Span]) -> list[str]:
    def given() -> Iterator[Any]:
        for value in (one for span in outer for one in (span.input, span.output)):
            if key := key_among(value, DOCUMENT_KEYS):
                yield value[key] if isinstance(value[key], list | str) else None

    spans = tree.of_kind("reranker") or tree.of_kind("retriever")
    found = documents_in([span.output for span in spans]) or documents_in(list(given()))
    return list(dict.fromkeys(found))
