"""OpenTelemetry spans with the GenAI attributes: OTLP, its older envelope, or a flat export."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from caims_core._base.chat import text_in
from caims_core._base.errors import InputError
from caims_core._base.foreign import dig, need, objects, part
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace

_ENVELOPES = ("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", "spans")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args")
_RESULTS = ("gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response")
_ERRORS = ("2", "error", "status_code_error")


@dataclass(frozen=True)
class _Span:
    trace: str
    id: Any
    parent: Any
    start: str
    attributes: dict[str, Any]
    failed: bool

    @property
    def is_tool(self) -> bool:
        """Google's ADK adds a span that only sums up its parallel calls."""
        is_sum = self.attributes.get("gen_ai.tool.name") == "(merged tools)"
        return self.attributes.get("gen_ai.operation.name") == "execute_tool" and not is_sum

    def first(self, names: Iterable[str]) -> Any:
        return next((self.attributes[name] for name in names if name in self.attributes), None)


def recognises(items: Sequence[Event]) -> bool:
    first = next(_raw_spans(items[0]), {})
    return "name" in first and any(key in first for key in ("startTimeUnixNano", "start_time"))


def read(items: Iterable[Event]) -> Iterator[Record]:
    """Each conversation is one run, and where none is named, each trace."""
    spans = sorted(
        (_span(raw) for item in items for raw in _raw_spans(item)), key=lambda s: s.start
    )
    named = {s.trace: name for s in spans if (name := s.attributes.get("gen_ai.conversation.id"))}
    runs: dict[str, list[_Span]] = defaultdict(list)
    for span in _outermost(spans):
        if any(key.startswith("gen_ai.") for key in span.attributes):
            runs[str(named.get(span.trace, span.trace))].append(span)
    if not runs:
        raise InputError("no span has a gen_ai attribute. Export them with the GenAI conventions.")
    for name, own in runs.items():
        yield _trace(own).record(name or None)


def _raw_spans(item: Any) -> Iterator[Event]:
    if isinstance(item, dict):
        inner = next((item[key] for key in _ENVELOPES if isinstance(item.get(key), list)), None)
        yield from [item] if inner is None else (span for one in inner for span in _raw_spans(one))


def _span(raw: Event) -> _Span:
    is_listed = isinstance(raw.get("attributes"), list)
    attributes = _pairs(objects(raw, "attributes")) if is_listed else part(raw, "attributes")
    status = dig(raw, "status", "code") or dig(raw, "status", "status_code")
    return _Span(
        trace=str(
            raw.get("traceId") or raw.get("trace_id") or dig(raw, "context", "trace_id") or ""
        ),
        id=raw.get("spanId") or raw.get("span_id") or dig(raw, "context", "span_id"),
        parent=raw.get("parentSpanId") or raw.get("parent_id") or dig(raw, "parent", "span_id"),
        start=_sortable(raw.get("startTimeUnixNano", raw.get("start_time"))),
        attributes=attributes,
        failed=bool(attributes.get("error.type")) or str(status).lower() in _ERRORS,
    )


def _sortable(start: Any) -> str:
    with suppress(ValueError, TypeError):
        return f"{int(start):030}" if str(start).isdecimal() else f"{float(start):040.9f}"
    return str(start)


def _pairs(pairs: list[Event]) -> Event:
    return {need(pair, "key", kind=str): _value(part(pair, "value")) for pair in pairs}


def _value(wrapped: Event) -> Any:
    if "kvlistValue" in wrapped:
        return _pairs(objects(wrapped, "kvlistValue", "values"))
    if "arrayValue" in wrapped:
        return [_value(item) for item in objects(wrapped, "arrayValue", "values")]
    return next(iter(wrapped.values()), None)


def _outermost(spans: Sequence[_Span]) -> Iterator[_Span]:
    """What runs inside a tool's span is a sub-agent's work."""
    children = defaultdict(list)
    for index, span in enumerate(spans):
        if span.parent is not None and span.parent != span.id:
            children[span.trace, str(span.parent)].append(index)
    inside, todo = set(), [span for span in spans if span.is_tool]
    while todo:
        span = todo.pop()
        inside.update(found := children.pop((span.trace, str(span.id)), []))
        todo += (spans[index] for index in found)
    return (span for index, span in enumerate(spans) if index not in inside)


def _trace(spans: Sequence[_Span]) -> Trace:
    trace, others = Trace(None), [span for span in spans if not span.is_tool]
    opening = (_messages(span, "gen_ai.input.messages", "gen_ai.prompt") for span in others)
    for role, text in next(filter(None, opening), ()):
        trace.said(role, text)
    for number, span in enumerate(span for span in spans if span.is_tool):
        trace.called(None, number, span.attributes.get("gen_ai.tool.name"), span.first(_ARGUMENTS))
        trace.answered(number, span.first(_RESULTS), failed=span.failed)
    trace.said("assistant", next(filter(None, map(_answer, reversed(others))), None))
    return trace


def _answer(span: _Span) -> Any:
    if said := _messages(span, "gen_ai.output.messages", "gen_ai.completion"):
        return said[-1][1]
    output = text_in(span.attributes.get("gen_ai.output"))
    return None if output.startswith('[{"tool.name"') else output


def _messages(span: _Span, listed: str, numbered: str) -> list[tuple[str, str]]:
    """Content is optional, and comes as one list or as numbered attributes."""
    given = span.attributes.get(listed)
    with suppress(ValueError):
        given = json.loads(given) if isinstance(given, str) else given
    if isinstance(given, list):
        return [(str(one.get("role")), _words(one)) for one in given if isinstance(one, dict)]
    said: list[tuple[str, str]] = []
    while role := span.attributes.get(f"{numbered}.{len(said)}.role"):
        said.append((role, text_in(span.attributes.get(f"{numbered}.{len(said)}.content"))))
    return said


def _words(message: Event) -> str:
    parts = (one.get("content") for one in objects(message, "parts") if one.get("type") == "text")
    return text_in(message.get("content")) or "\n".join(map(text_in, parts))
