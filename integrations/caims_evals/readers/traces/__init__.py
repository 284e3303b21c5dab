"""Traces, one module for each format. An assistant message with its calls is one step."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from caims_evals.readers.record import Record
from caims_evals.readers.traces import (
    atif,
    braintrust,
    chatgpt,
    claude_code,
    codex,
    codex_exec,
    deepseek,
    langfuse,
    langsmith,
    mlflow,
    openhands,
    openinference,
    otel,
    swe_agent,
)
from caims_evals.readers.traces.building import Event
from caims_evals.readers.traces.spans import Span

Recogniser = Callable[[Sequence[Event]], bool]
"""Is given the first lines, list items or documents of a file."""


class Log(NamedTuple):
    """A harness's events, in the order in which they happened."""

    name: str
    recognises: Recogniser
    read: Callable[[Iterable[Event]], Iterator[Record]]


class Export(NamedTuple):
    """An observability tool's spans, in any order."""

    name: str
    recognises: Recogniser
    spans: Callable[[Event], Iterator[Span]]


OTEL = Export("OpenTelemetry GenAI or OpenInference", otel.recognises, otel.spans)
FORMATS: tuple[Log | Export, ...] = (
    Log("Claude Code", claude_code.recognises, claude_code.read),
    Log("DeepSeek Harness", deepseek.recognises, deepseek.read),
    Log("SWE-agent", swe_agent.recognises, swe_agent.read),
    Log("mini-swe-agent", swe_agent.recognises_mini, swe_agent.read_mini),
    Log("Codex", codex.recognises, codex.read),
    Log("Codex exec", codex_exec.recognises, codex_exec.read),
    Log("OpenHands", openhands.recognises, openhands.read),
    Log("OpenHands SDK", openhands.recognises_sdk, openhands.read_sdk),
    Log("Harbor ATIF", atif.recognises, atif.read),
    Log("ChatGPT", chatgpt.recognises, chatgpt.read),
    Export("Langfuse", langfuse.recognises, langfuse.spans),
    Export("LangSmith", langsmith.recognises, langsmith.spans),
    Export("Braintrust", braintrust.recognises, braintrust.spans),
    Export("MLflow", mlflow.recognises, mlflow.spans),
    Export("Phoenix", openinference.recognises, openinference.spans),
    OTEL,
)


def format_of(first: Iterable[Any], *, in_table: bool = False) -> Log | Export | None:
    events = [value for value in first if isinstance(value, dict)]
    possible = (one for one in FORMATS if not in_table or isinstance(one, Export))
    return next((one for one in possible if events and one.recognises(events)), None)
