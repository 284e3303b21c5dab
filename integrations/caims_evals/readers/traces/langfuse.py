"""Langfuse: a downloaded trace, the API's traces or observations, or a batch export's rows."""

from collections.abc import Iterator, Sequence
from typing import Any

from caims_core._base import dig, first_of
from caims_evals.readers.payloads import decoded
from caims_evals.readers.traces.building import Event, mapping
from caims_evals.readers.traces.spans import Span, kind_of

_READ = "id input output observations scores sessionId session_id metadata".split()


def _is_observation(item: Any) -> bool:
    keys = item.keys() if isinstance(item, dict) else set()
    if keys & {"parentObservationId", "parent_observation_id"}:
        return True
    is_typed = dig(item, "type") in ("GENERATION", "SPAN", "AGENT", "TOOL", "CHAIN", "RETRIEVER")
    return is_typed and "input" in keys and bool(first_of(item, "traceId", "trace_id"))


def _is_trace(item: Event) -> bool:
    has_place = item.keys() & {"bookmarked", "htmlPath", "html_path", "observations"}
    return bool(has_place) and {"id", "input"} <= item.keys()


def recognises(items: Sequence[Event]) -> bool:
    first, inner = items[0], items[0].get("observations")
    is_download = isinstance(inner, list) and ("trace" in first or any(map(_is_observation, inner)))
    return is_download or _is_trace(first) or _is_observation(first)


def spans(item: Event) -> Iterator[Span]:
    if _is_observation(item):
        yield _observation(item, None)
        return
    trace = mapping(item.get("trace")) or item
    if "id" in trace:
        tags = {key: value for key, value in trace.items() if key not in _READ}
        yield Span(
            trace["id"],
            "trace",
            start=trace.get("timestamp"),
            input=decoded(trace.get("input")),
            output=decoded(trace.get("output")),
            session=first_of(trace, "sessionId", "session_id"),
            metadata=tags | mapping(decoded(trace.get("metadata"))),
            row={"metadata": decoded(trace.get("metadata"))},
        )
    listed = decoded(item.get("observations") or trace.get("observations"))
    for one in listed if isinstance(listed, list) else ():
        if isinstance(one, dict):  # the API can give only their ids
            yield _observation(one, trace.get("id"))


def _observation(one: Event, trace: Any) -> Span:
    return Span(
        trace or first_of(one, "traceId", "trace_id"),
        one.get("id"),
        first_of(one, "parentObservationId", "parent_observation_id") or "trace",
        first_of(one, "startTime", "start_time"),
        kind_of(one.get("type")),
        one.get("name"),
        decoded(one.get("input")),
        decoded(one.get("output")),
        failed=one.get("level") == "ERROR",
        session=first_of(one, "sessionId", "session_id"),
    )
