"""A person's label for one answer, and that answer as it is shown to them."""

import hashlib
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from caims_core._base.cells import LONGEST, fitted
from caims_core._base.interaction import Interaction, spoken_part
from caims_core._base.messages import Message
from caims_core._base.thinking import without_thinking

GOOD = {"good", "pass", "passed", "correct", "right", "ok", "accept", "accepted", "up", "positive"}
BAD = {"bad", "fail", "failed", "incorrect", "wrong", "reject", "rejected", "down", "negative"}
GOOD |= {"\U0001f44d", "\u2705", "thumbs up", "like", "liked", "upvote", "approved"}
BAD |= {"\U0001f44e", "\u274c", "thumbs down", "dislike", "disliked", "downvote"}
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
    is_outside: bool = False
    """Whether its row is outside the random sample, so that a failure rate must leave it out."""
    place: str = ""
    rater: str = ""
    column: str = "label"
    scope: str = ""
    """Set only in a sample of a file that has both scopes."""
    shown: Mapping[str, str] = field(default_factory=dict)
    """All else that the judge saw, by its column."""

    @property
    def is_blank(self) -> bool:
        return self.label.strip().casefold() in BLANK

    def user_turns(self) -> list[str]:
        parts = _SPEAKER.split(self.history)
        said = [text for who, text in zip(parts[1::2], parts[2::2], strict=True) if who == "User"]
        return [parts[0], *said] if parts[0].strip() else said


def label_word(text: str) -> str:
    """Spell a label one way, without an emoji's skin tone."""
    return re.sub("[\U0001f3fb-\U0001f3ff\ufe0f]", "", text).strip().casefold().replace("_", " ")


def unlabelled(row: Interaction, threshold: float | None = None) -> Label:
    return Label(
        row.id,
        fitted(row.question),
        fitted(without_thinking(row.response)),
        context_cell(row.context),
        history_cell(row.history),
        threshold=threshold,
    )


def for_labeller(row: Interaction, criteria: Sequence[str], policy: str | None) -> Label:
    """A labeller must see all that the judge saw, so what a cell cannot hold is shown again."""
    label = unlabelled(row)
    shown = {
        "system": "\n\n".join(one.content for one in row.history if one.role == "system"),
        "tools": "\n\n".join(f"{tool.name}: {tool.description}" for tool in row.tools),
        "steps": _as_turns(_turns(row.steps)),
        "reference": row.reference or "",
        "criteria": "\n".join(dict.fromkeys([*row.criteria, *criteria])),
        "policy": policy or "",
    }
    whole = {"question": row.question, "response": without_thinking(row.response)}
    whole |= {"context": "\n\n".join(row.context), "history": _as_turns(_turns(row.history))}
    shown |= {f"whole {name}": text for name, text in whole.items() if text != getattr(label, name)}
    return replace(label, shown={name: text for name, text in shown.items() if text})


def row_hash(row: Interaction) -> str:
    """Identifies an answer in its setting, whatever its id and its metadata."""
    messages = (*row.history, *row.steps)
    said = [
        [one.role, one.content, *(c.name + c.arguments for c in one.tool_calls)] for one in messages
    ]
    texts = [row.question, row.response, row.context, said]
    return hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:16]


def _turns(messages: Sequence[Message]) -> list[tuple[str, str]]:
    return [(one.role, _words(one)) for one in messages if one.role != "system"]


def _as_turns(turns: Iterable[tuple[str, str]]) -> str:
    return "\n\n".join(f"{role.capitalize()}: {text}" for role, text in turns)


def context_cell(passages: Sequence[str]) -> str:
    return fitted("\n\n".join(passages))


def history_cell(history: Sequence[Message]) -> str:
    """The user's turns identify a test case, so the others are shortened first."""
    turns = _turns(history)
    if sum(len(text) + 20 for _, text in turns) > LONGEST:
        room = LONGEST - sum(20 + len(text) * (role == "user") for role, text in turns)
        share = max(room // max(sum(role != "user" for role, _ in turns), 1), 0)
        turns = [(role, text if role == "user" else fitted(text, share)) for role, text in turns]
    return fitted(_as_turns(turns))


def _words(message: Message) -> str:
    calls = (f"[Called {call.name} with {call.arguments}]" for call in message.tool_calls)
    return "\n".join(filter(None, [spoken_part(message).content.replace("\r\n", "\n"), *calls]))
