"""Separates a model's inline thinking from what it finally says."""

import re

THINKING_CAVEAT = "The model's thinking was left out: the judge saw only its final answer."

_TAG = r"think|thinking|thought|reasoning"
_OPENING = re.compile(rf"\s*<({_TAG})>", re.IGNORECASE)
# Some chat templates put the opening tag in the prompt, so only the closing one is generated.
_LONE_CLOSING = re.compile(r"^</think>[ \t]*\r?$", re.MULTILINE)

# OpenAI's open models write channels. A server that drops special tokens leaves the bare names.
_HARMONY = re.compile(
    r"\s*+(?:<\|start\|>assistant)?<\|channel\|>(?:analysis|commentary|final)"
    r"|analysis(?=\S.*assistantfinal)",
    re.DOTALL,
)
_FINAL_CHANNEL = re.compile(
    r"(?:<\|channel\|>final[^|]{0,40}(?:\|constrain\|>\w+<)?\|message\|>|assistantfinal)\s*"
    r"(.*?)(?:<\|(?:return|end)\|>|\Z)",
    re.DOTALL,
)


def without_thinking(text: str) -> str:
    """Drop the thinking blocks that open a reply. One that never closes is all thinking.

    Tags further on are left alone: there they are something that the reply says.
    """
    if harmony := _HARMONY.match(text):
        final = _FINAL_CHANNEL.search(text, harmony.start())
        return final[1] if final else ""
    start = 0
    while opening := _OPENING.match(text, start):
        closing = re.compile(f"</{opening[1]}>", re.IGNORECASE).search(text, opening.end())
        if closing is None:
            return ""
        start = closing.end()
    if not start and (lone := _LONE_CLOSING.search(text)):
        before = text[: lone.start()]
        if "<think>" not in before and before.count("```") % 2 == 0:
            start = lone.end()
    return text[start:].lstrip() if start else text
