"""What gets scored: one response, with everything that led up to it."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from operator import not_
from typing import Any, Self

from pydantic import Field, ValidationInfo, field_validator

from caims_core._base.conversation import read_objects
from caims_core._base.errors import InputError
from caims_core._base.messages import Message, ToolDefinition, tools_of, without_media
from caims_core._base.options import Criteria
from caims_core._base.thinking import THINKING_CAVEAT, without_thinking
from caims_core._base.values import SAVED, Given, Id, JsonObject, Text

MADE_ID = re.compile(r"([0-9a-f]{12})(?:-\d+)?([#@]\d+)?")
"""What `IdMaker` makes, with any turn or epoch after it."""


class Interaction(Given):
    """A response and its setting. The ids, ``turn`` and ``metadata`` never reach the judge.

    Example:
        >>> Interaction(question="What is 7 x 8?", response="56").response
        '56'
    """

    question: Text
    response: Text
    """The answer to be scored. A dict or a list is taken as its JSON."""
    history: tuple[Message, ...] = ()
    """Everything before the question, the system prompt included."""
    steps: tuple[Message, ...] = ()
    """Tool calls and results between the question and the response."""
    context: tuple[Text, ...] = ()
    """Passages that were retrieved for the question."""
    reference: Text | None = None
    """An expected answer."""
    criteria: Criteria = Field(default=(), exclude_if=not_)
    """Plain sentences that this response must meet. An unmet one fails the row."""
    tools: tuple[ToolDefinition, ...] = Field(default=(), exclude_if=not_)
    """The tools that the assistant was offered, in any usual vendor's shape."""
    id: Id | None = None
    conversation_id: Id | None = None
    turn: int | None = None
    metadata: JsonObject = Field(default_factory=dict)
    caveats: tuple[Text, ...] = Field(default=(), exclude_if=not_)
    """What was left out or guessed on the way here. The verdict repeats it."""

    @field_validator("context", mode="before")
    @classmethod
    def _one_passage_is_a_list(cls, value: Any) -> Any:
        if value is None:
            return ()
        return (value,) if isinstance(value, str | Mapping) else value

    @field_validator("tools", mode="before")
    @classmethod
    def _in_any_shape(cls, value: Any, info: ValidationInfo) -> Any:
        if info.context == SAVED or not value:
            return value or ()
        if not (tools := tools_of(value)):
            raise ValueError('it should be a list, as in [{"name": "...", "description": "..."}]')
        return tools

    @classmethod
    def from_messages(cls, messages: Iterable[Any], **rest: Any) -> Self:
        """Build the interaction that ends with a conversation's last assistant turn.

        The question is the user turn before it, ``history`` is all that came earlier, and
        ``steps`` is the tool traffic between the two. Thinking is left out. The messages can have
        any shape that ``caims score`` reads in a file, or be an SDK's own objects.

        Raises:
            ConfigError: A message cannot be read, or none is the assistant's.
        """
        given, retrieved = read_objects(messages)
        last = _last_index(given, "assistant", len(given))
        if last is None:
            raise InputError("The conversation has no assistant turn, so nothing can be scored.")
        spoken = [spoken_part(message) for message in given]
        asked = _last_index(given, "user", last)
        history, question, steps = spoken[:last], "", []
        if asked is not None:
            history, question = spoken[:asked], spoken[asked].content
            steps = spoken[asked + 1 : last]
        interaction = cls(
            question=question,
            response=spoken[last].content,
            history=(*history,),
            steps=(*steps, *_closing_calls(spoken[last:])),
            **rest,
        )
        changes: dict[str, Any] = {}
        if spoken[last].content != given[last].content:
            changes["caveats"] = (THINKING_CAVEAT, *interaction.caveats)
        if retrieved:
            changes["context"] = tuple(dict.fromkeys([*retrieved, *interaction.context]))
        return interaction.model_copy(update=changes) if changes else interaction

    def __eq__(self, other: object) -> bool:
        """Caveats tell where an interaction came from, and make it no other one."""
        if not isinstance(other, Interaction):
            return NotImplemented
        return dict(self, caveats=()) == dict(other, caveats=())

    __hash__ = None  # type: ignore[assignment]


def with_media_marked(row: Interaction) -> Interaction:
    """Return it with a note in place of each picture or file that stands in its text."""
    texts = (row.question, row.response, row.reference or "", *row.context)
    said = (message.content for message in (*row.history, *row.steps))
    if all(without_media(text) is text for text in (*texts, *said)):
        return row
    changes: dict[str, Any] = {
        name: tuple(m.model_copy(update={"content": without_media(m.content)}) for m in messages)
        for name, messages in (("history", row.history), ("steps", row.steps))
    }
    question, response, reference, *context = map(without_media, texts)
    changes |= {"question": question, "response": response, "context": tuple(context)}
    return row.model_copy(update=changes | {"reference": row.reference and reference})


def spoken_part(message: Message) -> Message:
    """Return the message without the assistant's thinking."""
    if message.role != "assistant":
        return message
    content = without_thinking(message.content)
    return (
        message if content == message.content else message.model_copy(update={"content": content})
    )


def _last_index(messages: list[Message], role: str, end: int) -> int | None:
    return next((i for i in reversed(range(end)) if messages[i].role == role), None)


def _closing_calls(tail: list[Message]) -> Iterator[Message]:
    """Yield the calls that the response itself makes, and any results that came back."""
    if tail[0].tool_calls:
        yield tail[0].model_copy(update={"content": ""})
        for message in tail[1:]:
            if message.role != "tool":
                return
            yield message


class IdMaker:
    """Gives ids to the interactions of one run that have none.

    An id never depends on the response, so that two models' runs on the same questions pair up.
    """

    def __init__(self) -> None:
        self._seen: dict[int, int] = {}

    def next_id(self, history: Iterable[Message], question: str) -> str:
        said = [*((message.role, message.content) for message in history), ("user", question)]
        asked = [(role, unicodedata.normalize("NFC", text)) for role, text in said]
        digest = hashlib.sha256(json.dumps(asked).encode()).hexdigest()[:12]
        number = int(digest, 16)  # smaller than the text, over a million rows
        count = self._seen[number] = self._seen.get(number, 0) + 1
        return digest if count == 1 else f"{digest}-{count}"

    def identify(self, interaction: Interaction) -> Interaction:
        if interaction.id is not None:
            return interaction
        made = self.next_id(interaction.history, interaction.question)
        return interaction.model_copy(update={"id": made})
