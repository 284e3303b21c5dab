"""Harbor's Agent Trajectory Interchange Format."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from caims_core._base import dig, need, objects, tools_of
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace

_NO_CALLS = "Some agent steps have results but no calls, so those calls are missing."


def recognises(documents: Sequence[Event]) -> bool:
    return str(documents[0].get("schema_version")).startswith("ATIF") and "steps" in documents[0]


def read(documents: Iterable[Event]) -> Iterator[Record]:
    for document in documents:
        trace = Trace()
        for number, step in enumerate(objects(document, "steps")):
            if dig(step, "extra", "context_management", "type") == "compaction":
                trace.compacted()
            is_agent = need(step, "source") == "agent"
            trace.said("assistant" if is_agent else step["source"], step.get("message"), number)
            if is_agent:
                _add_calls(trace, step, number)
        tools = tools_of(dig(document, "agent", "tool_definitions"))
        yield replace(trace.record(document.get("session_id")), tools=tools)


def _add_calls(trace: Trace, step: Event, number: int) -> None:
    calls, results = objects(step, "tool_calls"), objects(step, "observation", "results")
    for call in calls:
        trace.called(
            number, call.get("tool_call_id"), need(call, "function_name"), call.get("arguments")
        )
    only = calls[0].get("tool_call_id") if len(calls) == 1 else None
    for result in results:
        trace.answered(result.get("source_call_id") or only, result.get("content"))
    if results and not calls:
        trace.caveats[_NO_CALLS] = None
