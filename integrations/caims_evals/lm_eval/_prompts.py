"""Our prompt set, or a user's file, as lm-eval's documents."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from caims_core import Interaction, Message, Request
from caims_core._models import with_system
from caims_evals._common.rows import with_passages
from caims_evals.readers.files import read_questions


def read_documents(path: Path) -> list[dict[str, Any]]:
    """Nested parts are JSON text, because a dataset needs one type for each column."""
    nested = ("history", "context", "criteria", "tools", "metadata")
    return [
        row | {"reference": row["reference"] or ""} | {key: json.dumps(row[key]) for key in nested}
        for row in read_questions(path)
    ]


def interaction_of(doc: Mapping[str, Any], response: str, system: str | None) -> Interaction:
    return Interaction(
        id=doc["id"],
        question=doc["question"],
        response=response,
        history=_history(doc, system),
        context=json.loads(doc["context"]),
        reference=doc["reference"] or None,
        criteria=json.loads(doc.get("criteria", "[]")),
        tools=json.loads(doc.get("tools", "[]")),
        metadata=json.loads(doc["metadata"]),
    )


def prompt_of(
    doc: Mapping[str, Any], system: str | None, chat_template: Callable[..., Any] | None
) -> Any:
    question = with_passages(doc["question"], json.loads(doc["context"]))
    messages = (*_history(doc, system), Message(role="user", content=question))
    return rendered(messages, chat_template)


def rendered(messages: tuple[Message, ...], chat_template: Callable[..., Any] | None) -> Any:
    """Return real turns under a chat template, and without one a transcript to continue."""
    turns = with_system(Request(messages=messages))
    if chat_template is not None:
        return chat_template(turns, add_generation_prompt=True)
    lines = [f"{turn['role'].capitalize()}: {turn['content']}" for turn in turns]
    return "\n\n".join([*lines, "Assistant:"])


def _history(doc: Mapping[str, Any], system: str | None) -> tuple[Message, ...]:
    instruction = [Message(role="system", content=system)] if system else []
    return (*instruction, *(Message(**fields) for fields in json.loads(doc["history"])))
