"""OpenInference's attributes, on OpenTelemetry spans or in the table that Phoenix exports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from caims_core._base import dig
from caims_evals.readers.payloads import decoded, structure
from caims_evals.readers.traces.building import Event, mapping, nested
from caims_evals.readers.traces.spans import Span, kind_of


def recognises(items: Sequence[Event]) -> bool:
    first = items[0]
    return bool(
        first.get("context.trace_id")
        or ("span_kind" in first and dig(first, "context", "trace_id"))
    )


def spans(row: Event) -> Iterator[Span]:
    prefix = "attributes."
    flat = {k.removeprefix(prefix): v for k, v in row.items() if k.startswith(prefix)}
    span = Span(
        row.get("context.trace_id") or dig(row, "context", "trace_id"),
        row.get("context.span_id") or dig(row, "context", "span_id"),
        row.get("parent_id"),
        row.get("start_time"),
        name=row.get("name"),
        failed=row.get("status_code") == "ERROR",
    )
    yield described(span, flat | mapping(decoded(row.get("attributes"))), row.get("span_kind"))


def described(span: Span, attributes: Event, kind: Any = None) -> Span:
    given = nested(attributes)
    kind = kind_of(kind or dig(given, "openinference", "span", "kind"))
    raw = [dig(given, end, "value") for end in ("input", "output")]
    sent, said = (_messages(dig(given, "llm", f"{end}_messages")) for end in ("input", "output"))
    documents = dig(given, "reranker", "output_documents") or dig(given, "retrieval", "documents")
    found = [dig(one, "document", "content") for one in _listed(documents)]
    ends = raw if kind == "tool" else list(map(decoded, raw))
    return replace(
        span,
        kind=kind,
        name=dig(given, "tool", "name") or span.name,
        input=sent or ends[0],
        output=said or list(filter(decoded, found)) or ends[1],
        tools=[dig(one, "tool", "json_schema") for one in _listed(dig(given, "llm", "tools"))],
        session=dig(given, "session", "id"),
        metadata=mapping(decoded(given.get("metadata"))),
    )


def _listed(value: Any) -> list[Event]:
    """A table holds a whole list in one cell, and its items have dotted keys."""
    listed = structure(value)
    return [nested(one) for one in listed if isinstance(one, dict)] if type(listed) is list else []


def _messages(value: Any) -> list[Event]:
    messages = []
    for message in (mapping(one.get("message")) for one in _listed(value)):
        parts = [mapping(one.get("message_content")) for one in _listed(message.get("contents"))]
        calls = [one.get("tool_call") for one in _listed(message.get("tool_calls"))]
        content = message.get("content") or [{"type": "text"} | part for part in parts] or ""
        if content == "__REDACTED__" or not message.get("role"):
            return []
        kept = {key: message.get(key) for key in ("role", "name", "tool_call_id")}
        messages.append(kept | {"content": content, "tool_calls": list(filter(None, calls))})
    return messages
