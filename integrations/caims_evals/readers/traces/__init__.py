"""Traces, one module for each format. An assistant message with its calls is one step."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, NamedTuple


class Format(NamedTuple):
    """Its module has ``recognises``, which is given a file's first lines, items or documents.

    A harness's log also has ``read``, for its events in order. An observability tool's export has
    ``spans`` instead, which may come in any order.
    """

    name: str
    module: str
    signature: str
    """Keys, of which such a file has at least one. Only then is the module loaded."""
    is_export: bool = False
    suffix: str = ""
    """Ends the functions' names, where one module reads two formats."""

    def function(self, name: str) -> Any:
        return getattr(import_module(f"{__name__}.{self.module}"), name + self.suffix)


_SPANS = "resourceSpans batches scopeSpans instrumentationLibrarySpans spans resourceLogs"
_OBSERVATIONS = "observations parentObservationId parent_observation_id traceId trace_id"
OTEL = Format(
    "OpenTelemetry GenAI or OpenInference", "otel", f"{_SPANS} startTimeUnixNano start_time", True
)
FORMATS = (
    Format("Claude Code", "claude_code", "message"),
    Format("DeepSeek Harness", "deepseek", "data"),
    Format("SWE-agent", "swe_agent", "trajectory"),
    Format("mini-swe-agent", "swe_agent", "trajectory_format info role extra", suffix="_mini"),
    Format("Codex", "codex", "payload call_id"),
    Format("Codex exec", "codex_exec", "type"),
    Format("OpenHands", "openhands", "action history"),
    Format("OpenHands SDK", "openhands", "kind history", suffix="_sdk"),
    Format("Harbor ATIF", "atif", "schema_version"),
    Format("ChatGPT", "chatgpt", "current_node"),
    Format("Open WebUI", "chat_apps", "chat history"),
    Format("LibreChat", "chat_apps", "conversationId", suffix="_librechat"),
    Format("Langfuse", "langfuse", f"{_OBSERVATIONS} bookmarked htmlPath html_path", True),
    Format("LangSmith", "langsmith", "runs run_type", True),
    Format("Braintrust", "braintrust", "events root_span_id", True),
    Format("MLflow", "mlflow", "traces spans data", True),
    Format("Phoenix", "openinference", "context.trace_id span_kind", True),
    OTEL,
)


def format_of(first: Iterable[Any], *, in_table: bool = False) -> Format | None:
    events = [value for value in first if isinstance(value, dict)]
    keys = {key for event in events for key in event}
    for one in FORMATS:
        is_possible = (one.is_export or not in_table) and not keys.isdisjoint(one.signature.split())
        if is_possible and one.function("recognises")(events):
            return one
    return None
