"""OpenHands's events, in the classic form and in the SDK's."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from caims_core._base import dig, need, objects, part, tools_of
from caims_evals.readers.record import Record
from caims_evals.readers.traces.building import Event, Trace, exit_code

_STILL_RUNNING = -1
_NO_METADATA = "Actions that were not made through tool calls were left out."
_SDK_EVENTS = ("ActionEvent", "ObservationEvent", "MessageEvent", "SystemPromptEvent")


def _events(first: Event) -> list[Any] | None:
    """An evaluation's output has a row for each run, with the events as its history."""
    return history if isinstance(history := first.get("history"), list) else None


def _runs(items: Iterable[Event]) -> Iterator[tuple[Any, Iterable[Event]]]:
    first = next(rest := iter(items))
    if _events(first) is None:
        yield None, chain([first], rest)
    else:
        yield from (
            (row.get("instance_id"), objects(row, "history")) for row in chain([first], rest)
        )


def _several(items: Sequence[Event]) -> list[Event]:
    events = [event for event in _events(items[0]) or items if isinstance(event, dict)]
    return events if len(events) > 1 else []


def recognises(items: Sequence[Event]) -> bool:
    return any({"action", "args", "source"} <= event.keys() for event in _several(items))


def read(items: Iterable[Event]) -> Iterator[Record]:
    for name, events in _runs(items):
        trace, calls = Trace(), set()
        for event in events:
            action, made = event.get("action"), event.get("tool_call_metadata")
            if action == "condensation":
                trace.compacted()
            if action and made:
                response = dig(made, "model_response", "id") or need(event, "id")
                trace.said("assistant", dig(event, "args", "thought"), response)
                calls.add(call_id := str(need(event, "id")))
                trace.called(
                    response, call_id, need(made, "function_name"), _arguments(event, made)
                )
            elif action in ("message", "system"):
                role = "assistant" if need(event, "source") == "agent" else "user"
                trace.said(role if action == "message" else action, dig(event, "args", "content"))
            elif (
                action in ("run", "run_ipython", "read", "edit")
                and need(event, "source") == "agent"
            ):
                trace.caveats[_NO_METADATA] = None
            elif (
                event.get("observation") not in (None, "null") and str(event.get("cause")) in calls
            ):
                code = dig(event, "extras", "metadata", "exit_code")
                failed = event["observation"] == "error" or None
                _answer(trace, event["cause"], event.get("content"), failed, code)
        yield trace.record(name)


def _arguments(event: Event, made: Event) -> Any:
    """The event's own are the harness's translation, so the model's come first."""
    for choice in objects(made, "model_response", "choices"):
        for call in objects(choice, "message", "tool_calls"):
            if call.get("id") == made.get("tool_call_id"):
                return dig(call, "function", "arguments")
    return {key: value for key, value in part(event, "args").items() if key != "thought"}


def _answer(trace: Trace, call_id: Any, content: Any, failed: bool | None, code: Any) -> None:
    if (number := exit_code(code)) == _STILL_RUNNING:
        failed, number = bool(failed), None
    trace.answered(call_id, content, failed=failed, code=number)


def recognises_sdk(items: Sequence[Event]) -> bool:
    return any(event.get("kind") in _SDK_EVENTS for event in _several(items))


def read_sdk(items: Iterable[Event]) -> Iterator[Record]:
    for name, events in _runs(items):
        trace, tools = Trace(), None
        for event in events:
            kind, call_id = event.get("kind"), event.get("tool_call_id")
            if kind == "SystemPromptEvent":
                trace.said("system", dig(event, "system_prompt", "text"))
                tools = [{"name": one.get("title"), **one} for one in objects(event, "tools")]
            elif kind == "MessageEvent":
                trace.said(need(event, "llm_message", "role"), dig(event, "llm_message", "content"))
            elif kind == "ActionEvent":
                response = event.get("llm_response_id") or call_id
                action = {k: v for k, v in part(event, "action").items() if k != "kind"}
                trace.said("assistant", event.get("thought"), response)
                arguments = action or dig(event, "tool_call", "arguments")
                trace.called(response, call_id, need(event, "tool_name"), arguments)
            elif kind == "ObservationEvent":
                seen = part(event, "observation")
                content = seen.get("content", seen.get("output"))
                _answer(trace, call_id, content, bool(seen.get("is_error")), seen.get("exit_code"))
            elif kind in ("AgentErrorEvent", "UserRejectObservation"):
                trace.answered(
                    call_id, event.get("error") or event.get("rejection_reason"), failed=True
                )
            elif kind == "Condensation":
                trace.compacted()
        yield replace(trace.record(name), tools=tools_of(tools))
