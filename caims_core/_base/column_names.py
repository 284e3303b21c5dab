"""The usual names of columns, for answers and for people's labels alike."""

import re

from caims_core._base.words import plain

NAMES = {  # within a field, a name in an earlier group outranks one in a later group
    "question": (
        "question",
        "user input, user query, user question, user message, user prompt, query",
        "input, prompt, instruction, inputs, questions",
        "user, human",
    ),
    "response": (
        "response",
        "actual output, model output, model response, model answer, generated answer, "
        "generated response, generated text, assistant response, llm response, llm output, "
        "ai response, bot response, chatgpt response",
        "answer, output, completion, prediction, generation, reply, outputs, answers, responses",
        "assistant",
    ),
    "messages": (
        "messages",
        "conversation, conversations, turns, chat, chat messages, dialogue, dialog",
    ),
    "history": ("history", "chat history, conversation history"),
    "system": ("system", "system prompt, system message", "chatbot role"),
    "steps": ("steps",),
    "tools_called": ("tools called",),
    "context": ("retrieval context, retrieved context, retrieved contexts, contexts, context",),
    "reference": (
        "reference",
        "expected output, expected answer, expected response, reference answer, ground truth, "
        "gold answer, correct answer, ideal, expected outcome",
        "expected, target",
    ),
    "criteria": ("criteria",),
    "tools": ("tools", "tool definitions, available tools, functions"),
    "id": ("id", "sample id, row id, question id, case id, test id, example id, custom id"),
    "conversation_id": ("conversation id", "session id, thread id, chat id"),
    "turn": ("turn",),
    "metadata": ("metadata", "additional metadata"),
}
KNOWN_NAMES = {
    plain(name): (field, rank, order)
    for field, groups in NAMES.items()
    for rank, group in enumerate(groups)
    for order, name in enumerate(group.split(", "))
}


_NUMBERED = re.compile(r"(?:(criteria|criterion)|context)\d{1,2}")
WRAPPERS = ("inputs", "outputs", "data", "item")
"""Evaluation and labelling tools put a row's own columns under these."""


def field_of(header: str) -> tuple[str, int, int] | None:
    """Return the field that a column's name stands for, with the name's rank and order."""
    wrapper, _, inner = header.partition(".")
    name = plain(inner if inner and wrapper in WRAPPERS else header)
    if numbered := _NUMBERED.fullmatch(name):
        return "criteria" if numbered[1] else "context", 0, 99
    return KNOWN_NAMES.get(name)
