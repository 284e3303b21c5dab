"""A line of the ``samples_*.jsonl`` that lm-eval writes under ``--log_samples``."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from caims_core import Message
from caims_core._base import InputError, is_chat, need, passages, read_messages, text_of
from caims_evals.readers.record import Record

_TEMPLATES = (  # ChatML, Llama 3 and Gemma
    re.compile(r"<\|im_start\|>(\w+)\n(.*?)(?:<\|im_end\|>|\Z)", re.DOTALL),
    re.compile(r"<\|start_header_id\|>(\w+)<\|end_header_id\|>\n\n(.*?)(?:<\|eot_id\|>|\Z)", re.S),
    re.compile(r"<start_of_turn>(\w+)\n(.*?)(?:<end_of_turn>|\Z)", re.DOTALL),
)


def lm_eval_record(row: Mapping[str, Any]) -> Record:
    """Read the first answer as it was before any filter."""
    answer, arguments = _first(row, "resps"), need(row, "arguments")
    if not isinstance(answer, str | None):
        raise InputError("its task compares likelihoods, and generates no answer to score.")
    prompt = (
        _first(row, "arguments")
        if isinstance(arguments, list)
        else need(arguments, "gen_args_0", "arg_0")
    )
    doc = row["doc"] if isinstance(row.get("doc"), Mapping) else {}
    own = {name: row.get(name) for name in passages(row.get("metrics"))}
    tags = {name: value for name, value in doc.items() if name not in ("id", "caims")}
    return Record(
        messages=(*_prompt(prompt), Message(role="assistant", content=answer or "")),
        id=text_of(row["doc_id"] if doc.get("id") is None else doc["id"]),
        reference="\n".join(passages(row.get("target"))) or None,
        metadata=own | tags,
    )


def _first(row: Mapping[str, Any], key: str) -> Any:
    match row.get(key):
        case [[first, *_], *_]:
            return first
    raise InputError(f"{key} is not a list of lists. Use the file as lm-eval wrote it.")


def _prompt(prompt: Any) -> list[Message]:
    """For a chat API it is a list of one JSON text. For a local model, the rendered template."""
    text = text_of(prompt[0] if isinstance(prompt, list) and len(prompt) == 1 else prompt)
    with suppress(json.JSONDecodeError, RecursionError):
        if is_chat(chat := json.loads(text)):
            return read_messages(chat, "the prompt")
    for template in _TEMPLATES:
        turns = [{"role": role, "content": said} for role, said in template.findall(text)]
        if len(turns) > 1:  # the last one only opens the answer
            return read_messages(turns[:-1], "the prompt")
    return [Message(role="user", content=text)]
