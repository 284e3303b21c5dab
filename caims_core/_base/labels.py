"""A person's label for one answer, and that answer as it is shown in a file of labels."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from caims_core._base.cells import LONGEST, fitted
from caims_core._base.interaction import Interaction, spoken_part
from caims_core._base.messages import Message
from caims_core._base.thinking import without_thinking

GOOD = {"good", "pass", "passed", "correct", "right", "ok", "accept", "accepted", "up", "positive"}
BAD = {"bad", "fail", "failed", "incorrect", "wrong", "reject", "rejected", "down", "negative"}
YES, NO = {"yes", "y", "true", "1"}, {"no", "n", "false", "0", "-1"}
BLANK = {"", "na", "n/a", "nan", "none", "null", "-"}
_SPEAKER = re.compile(r"(?:\A|\n\n)(User|Assistant|Tool): ")


@dataclass(frozen=True, slots=True)
class Label:
    """None means that the file has no such column."""

    id: str | None
    question: str | None = None
    response: str | None = None
    context: str = ""
    history: str = ""
    label: str = ""
    note: str = ""
    threshold: float | None = None
    """The score by which its sample was split, if ``caims sample`` drew it."""
    place: str = ""

    @property
    def is_blank(self) -> bool:
        return self.label.strip().casefold() in BLANK

    def user_turns(self) -> list[str]:
        parts = _SPEAKER.split(self.history)
        said = [text for who, text in zip(parts[1::2], parts[2::2], strict=True) if who == "User"]
        return [parts[0], *said] if parts[0].strip() else said


def unlabelled(row: Interaction, threshold: float | None = None) -> Label:
    return Label(
        row.id,
        fitted(row.question),
        fitted(without_thinking(row.response)),
        context_cell(row.context),
        history_cell(row.history),
        threshold=threshold,
    )


def context_cell(passages: Sequence[str]) -> str:
    return fitted("\n\n".join(passages))


def history_cell(history: Sequence[Message]) -> str:
    """The user's turns identify a test case, so the others are shortened first."""
    turns = [(one.role, _words(one)) for one in history if one.role != "system"]
    if sum(len(text) + 20 for _, text in turns) > LONGEST:
        room = LONGEST - sum(20 + len(text) * (role == "user") for role, text in turns)
        share = max(room // max(sum(role != "user" for role, _ in turns), 1), 0)
        turns = [(role, text if role == "user" else fitted(text, share)) for role, text in turns]
    return fitted("\n\n".join(f"{role.capitalize()}: {text}" for role, text in turns))


def _words(message: Message) -> str:
    calls = (f"[Called {call.name} with {call.arguments}]" for call in message.tool_calls)
    return "\n".join(filter(None, [spoken_part(message).content.replace("\r\n", "\n"), *calls]))
