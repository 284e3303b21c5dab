"""Separates a model's inline thinking from what it finally says.

An answer must not be able to hide words from the judge. So only a complete opening block, in a
model's or a chat app's own markup, is left out. Whatever else looks like thinking is unclear, and
the judge decides whether a user was meant to read it.
"""

import re
from typing import NamedTuple

THINKING_CAVEAT = "The model's thinking was left out: the judge saw only its final answer."
UNCLEAR_CAVEAT = (
    "Part of the output may be the model's thinking. The judge was shown it, and told to review "
    "it only if it reads as words for the user."
)

_ANALYSIS = r"(?:<\|start\|>assistant)?<\|channel\|>analysis"
_OWN_MARKUP = {
    "<think>": "</think>",  # DeepSeek, Qwen and many others
    r"\[THINK\]": r"\[/THINK\]",  # Magistral
    "<seed:think>": "</seed:think>",
    "\u25c1think\u25b7": "\u25c1/think\u25b7",  # Kimi
    r"<\|START_THINKING\|>": r"<\|END_THINKING\|>",  # Command
    r"<\|channel>thought": r"<channel\|>",  # Gemma
    _ANALYSIS: r"<\|end\|>|(?=<\|start\|>|<\|channel\|>)",  # harmony, of OpenAI's open models
    r"<details\s[^<>]{0,200}?\btype=[\"']reasoning[\"'][^<>]{0,200}>": "</details>",  # Open WebUI
}
_ASKED_FOR = {f"<{tag}>": f"</{tag}>" for tag in ("thinking", "thought", "reasoning")}
"""A prompt can ask for these, and an app can then show them."""
_BLOCKS = [
    (
        re.compile(rf"\s*+{start}", re.IGNORECASE),
        re.compile(end, re.IGNORECASE),
        start in _OWN_MARKUP,
    )
    for start, end in (_OWN_MARKUP | _ASKED_FOR).items()
]
_MAY_OPEN = re.compile(r"\s*+[<\[\u25c1]")

_CHANNEL = re.compile(r"\s*+(?:<\|start\|>assistant)?<\|channel\|>")
_BARE_CHANNELS = re.compile(r"analysis(?=\S)")  # from a server that drops special tokens
_FINAL = re.compile(
    r"(?:(?:<\|start\|>assistant)?<\|channel\|>final[^|]{0,40}(?:\|constrain\|>\w+<)?\|message\|>"
    r"|assistantfinal)\s*(.*?)(?:<\|(?:return|end)\|>|\Z)",
    re.DOTALL,
)
# Some chat templates put the opening tag in the prompt, so only the closing one is generated.
_TAG_OR_CODE = re.compile(r"(```)|`[^`\n]{1,40}`|(<think>|\[THINK\])|(</think>|\[/THINK\])")
_PROMPTFOO = "Thinking: "
_GAP_OR_FENCE = re.compile(r"```|\n[ \t\r]*\n")


class Output(NamedTuple):
    answer: str
    unclear: str = ""
    """What may have been thinking, or may have been shown to the user."""
    start: int = 0
    """Where the thinking ends that is left out for certain."""


def split_thinking(text: str) -> Output:
    answer, unclear, start = outside_blocks(text)
    before, answer = _at_lone_closing(answer) or _at_last_paragraph(answer) or ("", answer)
    return Output(answer, _joined(unclear, before), start)


def without_thinking(text: str) -> str:
    """Return the answer alone if all the rest is certainly thinking, and else the whole text."""
    output = split_thinking(text)
    return text if output.unclear else output.answer


def outside_blocks(text: str) -> Output:
    """Take off the blocks that open an output. One that never closes leaves no answer."""
    unclear, start, at = list[str](), 0, 0
    while _MAY_OPEN.match(text, at) and (block := _block_at(text, at)):
        inside, closing, is_own = block
        if closing is None:
            return Output("", start=len(text))
        if is_own and not at:
            start = closing.end()
        else:
            unclear.append(text[inside : closing.start()])
        at = closing.end()
    if _CHANNEL.match(text, at) or (_BARE_CHANNELS.match(text) and "assistantfinal" in text):
        if (final := _FINAL.search(text, at)) is None:
            return Output("", start=len(text))
        around = text[at : final.start()], text[final.end() :]
        return Output(final[1], _joined(*unclear, *around), start)
    return Output(text[at:].lstrip() if at else text, _joined(*unclear), start)


def _block_at(text: str, at: int) -> tuple[int, re.Match[str] | None, bool] | None:
    for opening, closing, is_own in _BLOCKS:
        if opened := opening.match(text, at):
            return opened.end(), closing.search(text, opened.end()), is_own
    return None


def _at_lone_closing(text: str) -> tuple[str, str] | None:
    """A tag inside code, or after its opening tag, is something that the answer says."""
    if "</think>" not in text and "[/THINK]" not in text:
        return None
    last, in_code, is_open = None, False, False
    for found in _TAG_OR_CODE.finditer(text):
        in_code ^= bool(found[1])
        if not in_code and (found[2] or found[3]):
            last, is_open = found if found[3] and not is_open else last, bool(found[2])
    if last is None or not (answer := text[last.end() :].lstrip()):
        return None
    return text[: last.start()], answer


def _at_last_paragraph(text: str) -> tuple[str, str] | None:
    """promptfoo marks where thinking starts and not its end, so only the end is surely answer."""
    if not text.startswith(_PROMPTFOO):
        return None
    last, in_code = None, False
    for found in _GAP_OR_FENCE.finditer(text.rstrip()):
        in_code ^= found[0] == "```"
        last = last if in_code or found[0] == "```" else found
    return last and (text[len(_PROMPTFOO) : last.start()], text[last.end() :].lstrip("\n"))


def _joined(*parts: str) -> str:
    return "\n\n".join(filter(None, map(str.strip, parts)))
