"""What a DeepEval test case expects, as criteria. Its saved datasets have the same fields."""

from collections.abc import Mapping
from typing import Any

from caims_core._base.values import passages, text_of
from caims_core._base.words import plain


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
