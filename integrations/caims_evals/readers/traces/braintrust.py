"""Braintrust's logs and experiments, which have a row for each span."""

from collections.abc import Iterator, Sequence

from caims_core._base import dig, objects
from caims_evals.readers.payloads import decoded
from caims_evals.readers.traces.building import Event, mapping
from caims_evals.readers.traces.spans import Span, kind_of


def recognises(items: Sequence[Event]) -> bool:
    events = items[0].get("events")
    first = events[0] if isinstance(events, list) and events else items[0]
    return bool(dig(first, "root_span_id") and dig(first, "span_id"))


def spans(item: Event) -> Iterator[Span]:
    for row in [item] if "span_id" in item else objects(item, "events"):
        details, parents = decoded(row.get("span_attributes")), decoded(row.get("span_parents"))
        is_scorer, version = dig(details, "purpose") == "scorer", str(row.get("_xact_id"))
        yield Span(
            row.get("root_span_id"),
            row.get("span_id"),
            parents[0] if isinstance(parents, list) else None,
            dig(decoded(row.get("metrics")), "start") or row.get("created"),
            "scorer" if is_scorer else kind_of(dig(details, "type")),
            dig(details, "name"),
            decoded(row.get("input")),
            decoded(row.get("output")),
            failed=bool(row.get("error")),
            reference=None if parents else decoded(row.get("expected")),
            metadata={"tags": row.get("tags")} | mapping(decoded(row.get("metadata"))),
            row={} if parents else row,
            version=int(version) if version.isdecimal() and len(version) < 40 else 0,
        )
