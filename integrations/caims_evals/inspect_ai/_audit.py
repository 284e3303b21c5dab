"""The scorer ``caims_evals/audit``, and the tool with which an agent audits its own run."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from inspect_ai.event import ModelEvent
from inspect_ai.log import transcript
from inspect_ai.model import ChatMessage
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import TaskState
from inspect_ai.tool import Tool, tool

from caims_core import Message
from caims_core.audit import Audit, assess
from caims_core.audit._internal import AUDIT_DISCLAIMER, Families, outline
from caims_evals._common.requirement import Requirement
from caims_evals.inspect_ai._internals import plain_errors, register_as
from caims_evals.inspect_ai._scorer import as_plain_text
from caims_evals.readers.inspect_logs import from_inspect

_METRICS = {key: [mean(), stderr()] for key in ("audit_level", "audit_indicators", "audit_pass")}


@scorer(metrics=_METRICS, disclaimer=AUDIT_DISCLAIMER)
def audit(
    *,
    level: int | str | None = None,
    require: str | Sequence[str] | None = None,
    families: Families | None = None,
) -> Scorer:
    """Audit the structure of each sample's tool calls against 14 indicators. No model is called.

    The value has ``audit_level`` (1 to 4), ``audit_indicators`` (how many are satisfied) and
    ``audit_pass`` (1 or 0). The metadata is the whole audit.

    Args:
        level: The lowest level that passes.
        require: Indicators that must be satisfied, such as ``["HOT-2"]``.
        families: Your own tools' families, as in ``{"run_tests": "shell"}``.
    """
    with plain_errors():
        needed = Requirement.checked(level, require, families)

    async def score(state: TaskState, target: Target) -> Score:
        found = _assess(_converted(state.messages), families)
        value = {"audit_level": found.level, "audit_indicators": len(found.satisfied)}
        return Score(
            value=value | {"audit_pass": int(not needed.unmet(found))},
            explanation=f"{as_plain_text(needed.reason(found))}\n\n{_evidence(found)}",
            metadata=found.model_copy(update={"id": str(state.sample_id)}).model_dump(mode="json"),
        )

    return score


register_as(audit, audit)


@tool
def audit_trace(*, families: Families | None = None) -> Tool:
    """Let an agent audit its own run so far. Its calls to this tool earn it nothing.

    Args:
        families: Your own tools' families, as in ``{"run_tests": "shell"}``.
    """
    with plain_errors():
        Requirement.checked(None, None, families)

    async def execute() -> str:
        """Report which structural indicators your tool calls so far show, with the evidence.

        Returns:
            A level, each indicator with its counts, and what the level does not mean.
        """
        found = _assess(list(_without_own_calls(_converted(_run_so_far()))), families)
        return "\n".join([outline(found), _evidence(found), *found.warnings, found.disclaimer])

    return execute


def _assess(messages: list[Message], families: Families | None) -> Audit:
    compactions = sum(event.event == "compaction" for event in transcript().events)
    return assess(messages, compactions=compactions, families=families)


def _converted(messages: Sequence[ChatMessage]) -> list[Message]:
    return [ours for message in messages for ours in from_inspect(message.model_dump())]


def _run_so_far() -> list[ChatMessage]:
    """Rebuild it from the model's calls: an agent keeps its messages to itself, and trims them."""
    events = [e for e in transcript().events if isinstance(e, ModelEvent) and e.output.choices]
    asking = (e for e in reversed(events) if any(one.name == "audit_trace" for one in e.tools))
    span = getattr(next(asking, None), "span_id", None)
    messages: dict[Any, ChatMessage] = {}
    for event in (event for event in events if event.span_id == span):
        results = list(takewhile(lambda m: m.role != "assistant", reversed(event.input)))
        for message in [*(reversed(results) if messages else event.input), event.output.message]:
            messages.setdefault(message.id or id(message), message)
    return list(messages.values())


def _without_own_calls(messages: list[Message]) -> Iterator[Message]:
    for message in messages:
        if message.name != "audit_trace":
            calls = tuple(call for call in message.tool_calls if call.name != "audit_trace")
            yield message.model_copy(update={"tool_calls": calls})


def _evidence(found: Audit) -> str:
    return "\n".join(
        f"- {one.id} {one.status}: {one.evidence.summary}"
        + f" (calls {', '.join(map(str, one.evidence.calls))})" * bool(one.evidence.calls)
        for one in found.indicators
    )
