"""Rows and cells that wrap their messages: opened where that is sure, and otherwise refused."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from caims_core._base import (
    SYSTEM_KEYS,
    InputError,
    dig,
    first_of,
    is_chat,
    request_in,
    response_in,
    tools_in,
)
from caims_evals.readers.columns import Columns
from caims_evals.readers.payloads import (
    ANSWER_KEYS,
    QUESTION_KEYS,
    decoded,
    envelope_in,
    key_among,
    structure,
)

_PARENTS = ["parentspanid", "parentrunid", "parentobservationid"]
_NOT_A_SPAN = {"question", "response", "messages"}


def with_usual_columns(
    row: Mapping[str, Any], columns: Columns
) -> tuple[Mapping[str, Any], dict[str, tuple[str, ...]]]:
    """Open a row that is itself a request, with its response. Also return the columns read."""
    row = _unwrapped(row, columns)
    if _NOT_A_SPAN & dict(columns.mapped).keys():
        return row, {}
    if {"input", "output"} <= row.keys() and key_among(row, _PARENTS):
        raise InputError(
            "this row seems to be one span of a trace, in a format that is not known. Export only "
            "the root spans, or judge every span with --map response=output."
        )
    if isinstance(row.get("inputs"), Mapping) and isinstance(row.get("outputs"), Mapping):
        return _from_dataset(row, columns), {}
    if request := _request_column(row):
        taken = (request, *SYSTEM_KEYS, "candidates")
        asked = request_in(row[request] if request == "request" else {"model": "any", **row}) or []
        usual = {key: value for key, value in row.items() if key not in taken}
        usual["question"] = [message.model_dump() for message in asked]
        if request == "request" and (tools := tools_in(row[request])):
            usual.setdefault("tools", list(tools))
        read: dict[str, tuple[str, ...]] = {"question": (request,)}
        if "candidates" in row:
            usual["response"], read["response"] = {"candidates": row["candidates"]}, ("candidates",)
        if asked and asked[-1].role == "assistant":
            usual["messages"] = usual.pop("question")
        return usual, read
    return row, {}


def _unwrapped(row: Mapping[str, Any], columns: Columns) -> Mapping[str, Any]:
    """Label Studio and OpenAI's evals keep a row's own columns one level down."""
    for name in ("data", "item"):
        inner = row.get(name)
        if isinstance(inner, Mapping) and columns.is_header(inner) and not columns.is_header(row):
            rest = {key: value for key, value in row.items() if key != name}
            return rest | {f"{name}.{key}": value for key, value in inner.items()}
    return row


def _request_column(row: Mapping[str, Any]) -> str | None:
    if "question" in row or "messages" in row:
        return None
    if (
        "input" in row
        and row.get("instructions")
        and is_chat(first_of(row, "output") or row["input"])
    ):
        return "input"  # OpenAI's Responses API
    names = (name for name in ("contents", "request") if isinstance(row.get(name), list | dict))
    return next((name for name in names if request_in(row[name])), None)


def _from_dataset(row: Mapping[str, Any], columns: Columns) -> Mapping[str, Any]:
    """In LangSmith's datasets, ``outputs`` is what was expected. Elsewhere it is the answer."""
    asked, said = key_among(row["inputs"], QUESTION_KEYS), key_among(row["outputs"], ANSWER_KEYS)
    if not (asked and said) or "response" in row:
        return row
    if not columns.answered:
        rest = {key: value for key, value in row.items() if key not in ("inputs", "outputs")}
        return rest | {"question": row["inputs"][asked], "reference": row["outputs"][said]}
    raise InputError(
        f"outputs.{said} could be the answer, or the expected one, as in a LangSmith dataset. If "
        f"it is the answer, pass --map question=inputs.{asked} --map response=outputs.{said}."
    )


def opened_value(value: Any, field: str, column: str) -> Any:
    """Return a question or a response in a form that can be read, or refuse it."""
    if isinstance(value, str) and not value.startswith(("[", "{", '"[', '"{')):
        return value
    inner = structure(decoded(value))
    if field == "response" and (own := _last_turn(dig(inner, "messages"))):
        return own
    with suppress(InputError):
        messages = request_in(inner) if field == "question" else response_in(inner)
        wanted = "user" if field == "question" else "assistant"
        if any(message.role == wanted for message in messages or ()):
            return inner
    if found := envelope_in(inner, column):
        choice = f" Pass {found[1]}." if found[1] else ""
        raise InputError(
            f"{column!r} holds {found[0]}, and the {field} cannot be told from the rest.{choice} "
            f"To judge it all as JSON, pass --map {field}={column}."
        )
    return value


def _last_turn(state: Any) -> list[Any] | None:
    """An agent's state repeats the conversation before what it adds."""
    with suppress(InputError):
        messages = request_in(state) or []
        start = max((i + 1 for i, one in enumerate(messages) if one.role == "user"), default=0)
        return [one.model_dump() for one in messages[start:]]
    return None
