"""OpenTelemetry's spans with the GenAI or OpenInference attributes: OTLP, or a flat export."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from caims_core._base import dig, first_of, need, objects, part, text_in
from caims_evals.readers.payloads import decoded
from caims_evals.readers.traces import openinference
from caims_evals.readers.traces.building import Event, mapping, nested
from caims_evals.readers.traces.spans import Span, kind_of

_ENVELOPES = (
    *("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", "spans"),
    *("resourceLogs", "scopeLogs", "logRecords"),
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(?:(system|user|assistant|tool)\.message|choice)")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", "gcp.vertex.agent.tool_call_args")
_RESULTS = ("gen_ai.tool.call.result", "gen_ai.output", "gcp.vertex.agent.tool_response")
_ERRORS = ("2", "error", "status_code_error")


def recognises(items: Sequence[Event]) -> bool:
    first = next(_raw_spans(items[0]), {})
    is_timed = "name" in first and any(key in first for key in ("startTimeUnixNano", "start_time"))
    return "resourceLogs" in items[0] or (
        is_timed and not first.keys().isdisjoint(["attributes", "spanId", "span_id", "context"])
    )


def spans(item: Event) -> Iterator[Span]:
    for raw in _raw_spans(item):
        given = _attributes(raw)
        status = dig(raw, "status", "code") or dig(raw, "status", "status_code")
        span = Span(
            first_of(raw, "traceId", "trace_id") or dig(raw, "context", "trace_id"),
            first_of(raw, "spanId", "span_id") or dig(raw, "context", "span_id"),
            first_of(raw, "parentSpanId", "parent_span_id", "parent_id")
            or dig(raw, "parent", "span_id"),
            raw.get("startTimeUnixNano", first_of(raw, "start_time", "timeUnixNano")),
            name=raw.get("name"),
            failed=bool(given.get("error.type")) or str(status).lower() in _ERRORS,
        )
        is_log = "name" not in raw and not raw.keys().isdisjoint(["body", "eventName"])
        for event in [raw] if is_log else objects(raw, "events"):
            yield from _told(span, event)
        if is_log:
            continue
        if "openinference.span.kind" in given or "openinference" in given:
            yield openinference.described(span, given)
        else:
            yield _described(span, given)


def _attributes(raw: Event) -> Event:
    is_listed = isinstance(raw.get("attributes"), list)
    return _pairs(objects(raw, "attributes")) if is_listed else part(raw, "attributes")


def _told(span: Span, event: Event) -> Iterator[Span]:
    """Messages can be in an event for the whole call, or in one for each, on a span or in a log."""
    given = _attributes(event)
    name = str(first_of(event, "eventName", "name") or given.get("event.name"))
    told = replace(span, kind="model", is_event=True, tools=given.get("gen_ai.tool.definitions"))
    if found := _MESSAGE_EVENT.fullmatch(name):
        body = _value(part(event, "body")) or given.get("gen_ai.event.content")
        fields = mapping(decoded(body)) or given
        said = decoded(fields.get("message")) or fields
        said = said if isinstance(said, dict) else {"content": said}
        message = {"content": decoded(said.get("content")) or "", "role": found[1] or "assistant"}
        message |= {"tool_calls": decoded(said.get("tool_calls")), "tool_call_id": said.get("id")}
        if found[1]:
            yield replace(told, input=[message])
        elif str(fields.get("index") or 0) == "0":
            yield replace(told, output=[message])
    elif name.startswith("gen_ai."):
        ends = {"user": _sent(given), "assistant": _said(given, is_agent=False)}
        sent, said = (
            value if isinstance(value, list) else [{"role": role, "content": value}] * bool(value)
            for role, value in ends.items()
        )
        yield from [replace(told, input=sent, output=said)] if sent or said else ()


def _raw_spans(item: Any) -> Iterator[Event]:
    if isinstance(item, dict):
        inner = next((item[key] for key in _ENVELOPES if isinstance(item.get(key), list)), None)
        yield from [item] if inner is None else (span for one in inner for span in _raw_spans(one))


def _pairs(pairs: list[Event]) -> Event:
    return {need(pair, "key", kind=str): _value(part(pair, "value")) for pair in pairs}


def _value(wrapped: Event) -> Any:
    if "kvlistValue" in wrapped:
        return _pairs(objects(wrapped, "kvlistValue", "values"))
    if "arrayValue" in wrapped:
        return [_value(item) for item in objects(wrapped, "arrayValue", "values")]
    return next(iter(wrapped.values()), None)


def _described(span: Span, given: Event) -> Span:
    operation = given.get("gen_ai.operation.name") or given.get("traceloop.span.kind")
    span = replace(span, kind=kind_of(operation), session=given.get("gen_ai.conversation.id"))
    if span.kind == "tool":
        name = first_of(given, "gen_ai.tool.name", "traceloop.entity.name")
        arguments, result = (
            next((given[key] for key in (*keys, f"traceloop.entity.{end}") if key in given), None)
            for keys, end in ((_ARGUMENTS, "input"), (_RESULTS, "output"))
        )
        # Google's ADK adds a span that only sums up its parallel calls.
        kind = "scorer" if name == "(merged tools)" else span.kind
        return replace(span, kind=kind, name=name, input=arguments, output=result)
    if documents := decoded(given.get("gen_ai.retrieval.documents")):
        return replace(span, kind="retriever", output=documents)
    sent, said = _sent(given), _said(given, is_agent=span.kind != "model" and bool(operation))
    is_model = span.kind == "model" or (not operation and bool(sent or said))
    tools = given.get("gen_ai.tool.definitions") or _numbered_tools(given)
    return replace(
        span, kind="model" if is_model else span.kind, input=sent, output=said, tools=tools
    )


def _sent(given: Event) -> Any:
    messages = decoded(given.get("gen_ai.input.messages")) or _numbered(given, "prompt")
    if not isinstance(messages, list):
        return messages or decoded(given.get("gcp.vertex.agent.llm_request"))
    system = decoded(given.get("gen_ai.system_instructions"))
    has_own = any(dig(message, "role") == "system" for message in messages)
    return [{"role": "system", "content": system}] * bool(system and not has_own) + messages


def _said(given: Event, *, is_agent: bool) -> Any:
    """Several outputs of a model are alternatives. Those of an agent are its steps."""
    messages = decoded(given.get("gen_ai.output.messages")) or _numbered(given, "completion")
    if isinstance(messages, list):
        listed = [{"role": "assistant"} | one for one in messages if isinstance(one, dict)]
        return listed if is_agent or any(one["role"] == "tool" for one in listed) else listed[:1]
    output = text_in(given.get("gen_ai.output"))
    if output.startswith('[{"tool.name"'):  # any-agent's calls, which have spans of their own
        return None
    return messages or output or decoded(given.get("gcp.vertex.agent.llm_response"))


def _numbered(given: Event, name: str) -> Any:
    """The older conventions have an attribute for each field of each message."""
    own = {key: value for key, value in given.items() if key.startswith(f"gen_ai.{name}")}
    found = decoded(dig(nested(own), "gen_ai", name))
    is_numbered = isinstance(found, list) and all(isinstance(one, dict) for one in found)
    return [{"content": ""} | one for one in found] if is_numbered else found


def _numbered_tools(given: Event) -> Any:
    own = {key: value for key, value in given.items() if key.startswith("llm.request.functions.")}
    listed = dig(nested(own), "llm", "request", "functions")
    tools = listed if isinstance(listed, list) else []
    return [mapping(one) | {"parameters": decoded(dig(one, "parameters"))} for one in tools]
