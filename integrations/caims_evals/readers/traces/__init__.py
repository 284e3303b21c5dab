"""Agents' traces, one module for each harness. An assistant message with its calls is one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from caims_evals.readers.record import Record
from caims_evals.readers.traces import (
    atif,
    claude_code,
    codex,
    deepseek,
    openhands,
    otel,
    swe_agent,
)
from caims_evals.readers.traces.building import Event


class Format(NamedTuple):
    name: str
    recognises: Callable[[Sequence[Event]], bool]
    """Is given the first lines, list items or documents of a file."""
    read: Callable[[Iterable[Event]], Iterator[Record]]


FORMATS = (
    Format("Claude Code", claude_code.recognises, claude_code.read),
    Format("DeepSeek Harness", deepseek.recognises, deepseek.read),
    Format("SWE-agent", swe_agent.recognises, swe_agent.read),
    Format("mini-swe-agent", swe_agent.recognises_mini, swe_agent.read_mini),
    Format("Codex", codex.recognises, codex.read),
    Format("OpenHands", openhands.recognises, openhands.read),
    Format("OpenHands SDK", openhands.recognises_sdk, openhands.read_sdk),
    Format("Harbor ATIF", atif.recognises, atif.read),
    Format("OpenTelemetry GenAI", otel.recognises, otel.read),
)


def format_of(first: Iterable[Any]) -> Format | None:
    events = [value for value in first if isinstance(value, dict)]
    return next((one for one in FORMATS if events and one.recognises(events)), None)
