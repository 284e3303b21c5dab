"""A line of the ``samples_*.jsonl`` that lm-eval writes under ``--log_samples``."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from caims_core import Message
from caims_core._base import InputError, is_chat, need, passages, read_messages, text_of
from caims_evals.readers.record import Record

_TEMPLATES = (  # ChatML, Llama 3 and Gemma
    re.compile(r"<\|im_start\|>(\w+)\n(.*?)(?:<\|im_end\|>|\Z)", re.DOTALL),
    re.compile(r"<\|start_header_id\|>(\w+)<\|end_header_id\|>\n\n(.*?)(?:<\|eot_id\|>|\Z)", re.S),
    re.compile(r"<start_of_turn>(\w+)\n(.*?)(?:<end_of_turn>|\Z)", re.DOTALL),
)


def chosen_answers(answers: list[str], filtered: Any) -> list[str]:
    """Return the repeat that a task's own filter chose, or drew its result from, or else all."""
    if not (isinstance(filtered, str) and filtered.strip()):
        return answers
    chosen = [one for one in answers if one == filtered] or [a for a in answers if filtered in a]
    return chosen[:1] or answers


def lm_eval_records(row: Mapping[str, Any]) -> list[Record]:
    """Read each repeat as it was before any filter."""
    record = lm_eval_record(row)
    if len(answers := [text_of(one or "") for one in row["resps"][0]]) > 1:
        if row.get("filter") not in (None, "none"):
            answers = chosen_answers(answers, next(iter(row.get("filtered_resps") or ()), None))
        records = [lm_eval_record({**row, "resps": [[answer]]}) for answer in answers]
        if not records[1:]:
            return records
        return [
            replace(one, id=f"{record.id}@{number}", conversation_id=record.id)
            for number, one in enumerate(records, 1)
        ]
    return [record]


def lm_eval_record(row: Mapping[str, Any]) -> Record:
    """Read the first answer."""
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
    tags = {
        name: value for name, value in doc.items() if name not in ("id", "caims", "caims_repeats")
    }
    asked = _prompt(prompt)
    prefix = asked.pop().content if asked[1:] and asked[-1].role == "assistant" else ""
    return Record(
        messages=(*asked, Message(role="assistant", content=prefix + (answer or ""))),
        origin="lm-eval's samples",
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
        if len(turns) > 1:  # the last one opens the answer, with any prefix
            return read_messages(turns, "the prompt")
    return [Message(role="user", content=text)]
