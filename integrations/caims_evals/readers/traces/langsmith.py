"""LangSmith's runs, flat or with their children inside."""

import hashlib
from collections.abc import Iterator, Sequence
from typing import Any

from caims_core._base import dig, first_of, objects
from caims_evals.readers.payloads import decoded
from caims_evals.readers.traces.building import Event, mapping
from caims_evals.readers.traces.spans import Span, kind_of


def _runs(item: Event) -> list[Event]:
    return objects(item, "runs") if isinstance(item.get("runs"), list) else [item]


def recognises(items: Sequence[Event]) -> bool:
    runs = items[0].get("runs")
    first = runs[0] if isinstance(runs, list) and runs else items[0]
    known = ("chain", "llm", "tool", "retriever", "prompt", "parser", "embedding")
    return dig(first, "run_type") in known and not first.keys().isdisjoint(["inputs", "trace_id"])


def spans(item: Event, trace: Any = None, parent: Any = None) -> Iterator[Span]:
    for run in _runs(item):
        name = first_of(run, "id", "run_id") or _made_id(run)
        # Its `session_id` is the project. A conversation is named in the metadata.
        tags = mapping(dig(decoded(run.get("extra")), "metadata") or run.get("custom_metadata"))
        own_trace = trace or first_of(run, "trace_id", "parent_run_id") or name
        ends = {key: decoded(run.get(key)) for key in ("inputs", "outputs")}
        above = parent or run.get("parent_run_id")
        yield Span(
            own_trace,
            name,
            above,
            _start(run),
            kind_of(run.get("run_type")),
            run.get("name"),
            ends["inputs"],
            _returned(ends["outputs"]),
            failed=bool(run.get("error")),
            tools=dig(decoded(run.get("extra")), "invocation_params", "tools"),
            session=first_of(tags, "thread_id", "session_id", "conversation_id"),
            metadata={"name": run.get("name"), "tags": run.get("tags"), **tags},
            row={} if above else {k: v for k, v in run.items() if k != "child_runs"} | ends,
        )
        for child in objects(run, "child_runs"):
            yield from spans(child, own_trace, name)


def _returned(outputs: Any) -> Any:
    """LangSmith puts a value that is no mapping under ``output``."""
    is_wrapped = isinstance(outputs, dict) and outputs.keys() == {"output"}
    return decoded(outputs["output"]) if is_wrapped else outputs


def _made_id(run: Event) -> str:
    return hashlib.sha256(ascii(run).encode()).hexdigest()[:12]


def _start(run: Event) -> Any:
    """The last step of ``dotted_order`` is the start, in digits, and then the id."""
    stamp = str(run.get("dotted_order")).rpartition(".")[2].partition("Z")[0]
    return f"{stamp[:15]}.{stamp[15:]}" if stamp[:8].isdecimal() else run.get("start_time")
