"""How promptfoo writes prompts and outputs, both for an assertion and in its results.

promptfoo does not run ``contextTransform`` for a Python assertion, so we follow the simple ones: a
path, then perhaps ``.map`` to one key, then perhaps ``.join``.
"""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from caims_core import Message
from caims_core._base import (
    THINKING_CAVEAT,
    InputError,
    as_text,
    criteria_in,
    dig,
    is_call,
    is_chat,
    loaded,
    look_up,
    need,
    objects,
    part,
    passages,
    read_answer,
    read_messages,
    request_in,
    tools_in,
    warn_once,
)
from caims_evals.readers.record import Record

VARIABLES = {"query_var": "query", "context_var": "context", "reference_var": "reference"}
TEST = "caims_test"
"""The var that holds one of our own tests whole, as JSON."""
_QUESTION_VARIABLES = ("question", "input", "prompt")
_LOST_PROMPT = "The question was lost: promptfoo saved the output in the prompt's place."
_CONTEXT_LOST = "A contextTransform in these results cannot be followed, so its passages are lost."
_SIGNED_THINKING = re.compile(
    r"(?:Thinking: .*?\nSignature: [^\n]*|Redacted Thinking: [^\n]*)(?:\n\n|\Z)", re.DOTALL
)


def promptfoo_record(
    prompt: Any,
    output: Any,
    variables: Mapping[str, Any],
    names: Mapping[str, str] = VARIABLES,
    reported: Any = None,
    **fields: Any,
) -> Record:
    """Read one row. As in promptfoo's own RAG assertions, the ``query`` var outranks the prompt.

    With ``--model-outputs`` the prompt is the output itself. The record then has no question.
    ``reported`` is the response's metadata.
    """
    query, context, reference = (variables.get(names[option]) for option in VARIABLES)
    fields |= {"context": tuple(passages(context)), "reference": as_text(reference)}
    fields |= {"criteria": criteria_in(variables), "tools": tools_in(variables)}
    if isinstance(test := loaded(variables.get(TEST)), dict):
        answer, caveats = _answer(output)
        question = Message(role="user", content=need(test, "question"))
        return Record(
            messages=(*map(Message.model_validate, objects(test, "history")), question, *answer),
            id=test.get("id"),
            context=tuple(passages(test.get("context"))),
            reference=test.get("reference"),
            criteria=criteria_in(test),
            tools=tools_in(test),
            metadata=part(test, "metadata") | fields.get("metadata", {}),
            caveats=caveats,
        )
    if turns := _simulated(output, reported):
        opening = _chat(prompt) or [Message(role="system", content=prompt)] * bool(prompt)
        system = (message for message in opening if message.role == "system")
        return Record(messages=(*system, *turns), is_whole=True, **fields)
    lost = prompt is None or str(as_text(prompt)).strip() == str(as_text(output)).strip()
    messages = _chat(prompt)
    if messages is None or (lost and not query):
        messages = [Message(role="user", content="" if lost else prompt)]
    if query not in (None, ""):
        asked = max((i for i, m in enumerate(messages) if m.role == "user"), default=len(messages))
        messages[asked : asked + 1] = [Message(role="user", content=query)]
    answer, caveats = _answer(output)
    return Record(messages=(*messages, *answer), caveats=caveats, **fields)


def _simulated(output: Any, reported: Any) -> list[Message] | None:
    """With a simulated user, the output is the whole conversation written as one text."""
    chat = dig(reported, "messages")
    if is_chat(chat) and isinstance(output, str) and output.startswith(("User: ", "Assistant: ")):
        return read_messages(chat, "metadata.messages")
    return None


def is_result(row: Mapping[str, Any]) -> bool:
    return "promptIdx" in row and "testIdx" in row


def result_tags(row: Mapping[str, Any]) -> dict[str, Any]:
    provider, test = part(row, "provider"), part(row, "testCase")
    variables = {k: v for k, v in part(row, "vars").items() if k not in (*VARIABLES.values(), TEST)}
    tags = {
        "provider": provider.get("label") or provider.get("id"),
        "model": provider.get("id"),
        "prompt": dig(row, "prompt", "label"),
        "description": test.get("description"),
        "test": row["testIdx"],
    }
    own = {name: value for name, value in tags.items() if value is not None}
    return variables | part(test, "metadata") | own


def result_record(row: Mapping[str, Any]) -> Record:
    """Read a row of promptfoo's results. One whose prompt was lost is scored with a caveat."""
    response, variables = part(row, "response"), part(row, "vars")
    if response.get("output") is None and row.get("error"):
        raise InputError(f"it has no answer, because it failed: {str(row['error'])[:200]}")
    transforms = (one.get("contextTransform") for one in objects(row, "testCase", "assert"))
    if transform := next(filter(None, transforms), None):
        found = transformed(transform, response.get("output"), response.get("metadata"), variables)
        if found is None:
            warn_once(_CONTEXT_LOST)
        variables |= {} if found is None else {"context": found}
    parts = response.get("prompt") or need(row, "prompt", "raw"), response.get("output"), variables
    reported = response.get("metadata") or row.get("metadata")
    record = promptfoo_record(*parts, reported=reported, metadata=result_tags(row))
    if record.interaction().question.strip():
        return record
    name = next((name for name in _QUESTION_VARIABLES if variables.get(name)), "query")
    record = promptfoo_record(*parts, VARIABLES | {"query_var": name}, metadata=record.metadata)
    stand_in = f" The var {name!r} was taken as the question." if variables.get(name) else ""
    return replace(record, caveats=(*record.caveats, _LOST_PROMPT + stand_in))


def _chat(prompt: Any) -> list[Message] | None:
    """Return a chat prompt's messages. It comes as JSON or YAML text."""
    try:
        if isinstance(prompt, str) and prompt.lstrip().startswith("- role:"):
            import yaml

            try:
                prompt = yaml.load(prompt, yaml.BaseLoader)  # every value stays text
            except yaml.YAMLError:
                return None
        elif isinstance(prompt, str):
            prompt = json.loads(prompt)
    except (ValueError, RecursionError):
        return None
    if isinstance(prompt, list) and prompt and all(dig(item, "role") for item in prompt):
        return read_messages(prompt, "the prompt")
    return request_in(prompt)


def _answer(output: Any) -> tuple[list[Message], tuple[str, ...]]:
    if output is None:
        raise InputError("there is no output.")
    if not isinstance(output, str):
        return read_answer(output), ()
    text, caveats = _without_thinking(output)
    # From Anthropic, each tool call is a paragraph of JSON.
    blocks = [(_as_call(block) or block) for block in text.split("\n\n")]
    if calls := [block for block in blocks if not isinstance(block, str)]:
        words = "\n\n".join(block for block in blocks if isinstance(block, str))
        return read_answer([{"type": "text", "text": words}, *calls]), caveats
    return read_answer(text), caveats


def _without_thinking(output: str) -> tuple[str, tuple[str, ...]]:
    """Only Claude's thinking has a marked end. Any other stays, as unclear text."""
    start = 0
    while signed := _SIGNED_THINKING.match(output, start):
        start = signed.end()
    return output[start:], (THINKING_CAVEAT,) * bool(start)


def _as_call(block: str) -> Any:
    try:
        call = json.loads(block) if block.startswith("{") and '"tool_use"' in block else None
    except (ValueError, RecursionError):
        return None
    return call if is_call(call) else None


_PATH = r"(?:\.\w+)*?"
_TRANSFORM = re.compile(
    rf"(?:return )?(?:context\.(?=metadata|vars))?(?P<path>(?:metadata|vars|output){_PATH})"
    rf"(?:\.map\(\s*\(?(?P<item>\w+)\)?\s*=>\s*(?P=item)(?P<key>{_PATH})\s*\))?"
    r"(?:\.join\([^()]*\))?;?"
)


def at_path(path: str, output: Any, metadata: Any, variables: Mapping[str, Any]) -> Any:
    """Return a var, or what a path such as ``metadata.docs`` or ``output.sources`` leads to."""
    response = {"vars": variables, "metadata": metadata, "output": loaded(output)}
    found = look_up(variables, path)
    return look_up(response, path) if found is None and "." in path else found


def transformed(transform: Any, output: Any, metadata: Any, variables: Mapping[str, Any]) -> Any:
    """Return None if it cannot be followed, or leads nowhere."""
    if not (simple := _TRANSFORM.fullmatch(str(transform)[:500].strip().replace("?.", "."))):
        return None
    found = at_path(simple["path"], output, metadata, variables)
    if not (simple["key"] and isinstance(found, list)):
        return found
    picked = [look_up({"item": item}, f"item{simple['key']}") for item in found]
    return None if None in picked else picked
