"""What the evaluated model is sent for a question, the same in every host."""

from collections.abc import Sequence


def with_passages(question: str, context: Sequence[str]) -> str:
    """Put retrieved passages before the question. The judge gets the two in their own sections."""
    passages = [f"Passage {number}:\n{passage}" for number, passage in enumerate(context, 1)]
    return "\n\n".join([*passages, question])
