"""What hosts' rows mean in the same way: a case's expectations, and a question with passages."""

from collections.abc import Mapping, Sequence
from typing import Any

from caims_core._base import passages, plain, text_of


def expected_of(expectations: Any, tools: Any) -> tuple[str, ...]:
    rules = _fields(expectations)
    return (
        *(f"The assistant must: {rule}" for rule in passages(rules.get("must"))),
        *(f"The assistant must not: {rule}" for rule in passages(rules.get("mustnot"))),
        *(_call(tool) for tool in (tools if isinstance(tools, list) else ())),
    )


def _call(tool: Any) -> str:
    fields = _fields(tool)
    arguments = fields.get("inputparameters")
    details = f" with the arguments {text_of(arguments)}" if arguments else ""
    return f"The assistant calls the tool {text_of(fields.get('name', tool))}{details}."


def _fields(value: Any) -> dict[str, Any]:
    return {plain(str(k)): v for k, v in value.items()} if isinstance(value, Mapping) else {}


def with_passages(question: str, context: Sequence[str]) -> str:
    """Put retrieved passages before the question. The judge gets the two in their own sections."""
    passages = [f"Passage {number}:\n{passage}" for number, passage in enumerate(context, 1)]
    return "\n\n".join([*passages, question])
