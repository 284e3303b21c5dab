"""MLflow's traces: as JSON, or as a table's rows with their spans in one cell."""

from collections.abc import Iterator, Sequence

from caims_core._base import dig, first_of, objects
from caims_evals.readers.payloads import decoded, structure
from caims_evals.readers.traces.building import Event, mapping
from caims_evals.readers.traces.spans import Span, kind_of


def _traces(item: Event) -> list[Event]:
    return objects(item, "traces") if isinstance(item.get("traces"), list) else [item]


def recognises(items: Sequence[Event]) -> bool:
    listed = items[0].get("traces")
    first = listed[0] if isinstance(listed, list) and listed else items[0]
    has_id = first_of(first, "trace_id", "request_id") or dig(first, "info")
    spans = dig(first, "data", "spans") or dig(first, "spans")
    return bool(has_id) and "mlflow.span" in str(spans[:1] if isinstance(spans, list) else spans)


def spans(item: Event) -> Iterator[Span]:
    for trace in _traces(item):
        info = mapping(trace.get("info")) or trace
        tags = mapping(structure(info.get("tags")))
        if "mlflow.trace.sourceScorer" in tags:  # a judge's own trace
            continue
        about = mapping(structure(first_of(info, "trace_metadata", "request_metadata")))
        listed = {"spans": structure(dig(trace, "data", "spans") or trace.get("spans"))}
        for one in objects(listed, "spans"):
            given = mapping(one.get("attributes"))
            status = str(dig(one, "status", "code") or one.get("status_code"))
            yield Span(
                first_of(info, "trace_id", "request_id"),
                one.get("span_id") or dig(one, "context", "span_id"),
                first_of(one, "parent_span_id", "parent_id"),
                first_of(one, "start_time_unix_nano", "start_time"),
                kind_of(decoded(given.get("mlflow.spanType"))),
                one.get("name"),
                decoded(given.get("mlflow.spanInputs")),
                decoded(given.get("mlflow.spanOutputs")),
                failed="ERROR" in status,
                tools=decoded(given.get("mlflow.chat.tools")),
                session=about.get("mlflow.trace.session"),
                metadata={k: v for k, v in tags.items() if not str(k).startswith("mlflow.")},
            )
