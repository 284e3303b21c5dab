"""What every reader yields."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from caims_core import Interaction, Message
from caims_core._base import (
    IdMaker,
    ToolDefinition,
    criteria_in,
    spoken_part,
    tools_in,
    with_media_marked,
)


@dataclass(frozen=True)
class Record:
    """One conversation or trace, with or without a final answer."""

    messages: tuple[Message, ...]
    id: str | None = None
    conversation_id: str | None = None
    turn: int | None = None
    """Set when the source has a row for each turn."""
    context: tuple[str, ...] = ()
    retrieved: tuple[tuple[int, str], ...] = ()
    """More passages, each with the index of the first message that could draw on it."""
    reference: str | None = None
    criteria: tuple[str, ...] | None = None
    """None takes any that the metadata holds."""
    tools: tuple[ToolDefinition, ...] = ()
    is_whole: bool = False
    """Whether its source means it to be judged as one conversation."""
    metadata: dict[str, Any] = field(default_factory=dict)
    compactions: int | None = None
    """How often an agent's history was summarised. None means that the source cannot say."""
    caveats: tuple[str, ...] = ()
    """What the reader left out or had to guess."""
    problem: str | None = None
    """Why a trace cannot be scored, although it can be audited."""
    own_from: int | None = None
    """In one trace of a conversation, the index of its first message that is not history."""
    origin: str | None = None
    """The program whose row this is, where the file's format does not tell."""
    columns: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The columns that were read for each field."""

    @classmethod
    def of(cls, interaction: Interaction) -> "Record":
        asked = Message(role="user", content=interaction.question)
        answer = Message(role="assistant", content=interaction.response)
        kept = ("id", "conversation_id", "turn", "context", "reference", "metadata", "caveats")
        return cls(
            (*interaction.history, asked, *interaction.steps, answer),
            criteria=interaction.criteria or None,
            tools=interaction.tools,
            **{name: getattr(interaction, name) for name in kept},
        )

    def interaction(self) -> Interaction:
        """Return the last assistant turn, ready to be scored."""
        row = Interaction.from_messages(
            self.messages,
            id=self.id,
            conversation_id=self.conversation_id,
            turn=self.turn,
            context=self.passages(),
            reference=self.reference,
            criteria=self.row_criteria(),
            tools=self.row_tools(),
            metadata=self.metadata,
            caveats=self.caveats,
        )
        return with_media_marked(row)

    def row_criteria(self) -> tuple[str, ...]:
        return criteria_in(self.metadata) if self.criteria is None else self.criteria

    def row_tools(self) -> tuple[ToolDefinition, ...]:
        return self.tools or tools_in(self.metadata)

    def passages(self) -> tuple[str, ...]:
        so_far = [passage for index, passage in self.retrieved if index < len(self.messages)]
        return tuple(dict.fromkeys([*so_far, *self.context])) if so_far else self.context

    def prompt(self) -> tuple[Message, ...]:
        """Return the messages up to the last user turn, for another model to answer."""
        asked = max((i for i, m in enumerate(self.messages) if m.role == "user"), default=-1)
        return self.messages[: asked + 1]

    def turn_ends(self) -> list[int]:
        """Return how many messages there are up to the end of each assistant turn.

        All that the assistant says and does between two of the user's messages is one turn. A
        greeting before the first of those is only history, unless no answer follows.
        """
        ends: list[int] = []
        is_open = False
        for count, message in enumerate(self.messages, 1):
            if message.role == "assistant" and not is_open:
                ends.append(count)
            elif is_open and message.role in ("assistant", "tool"):
                ends[-1] = count
            if message.role in ("assistant", "user"):
                is_open = message.role == "assistant"
        asked = next((n for n, one in enumerate(self.messages) if one.role == "user"), 0)
        return [end for end in ends if end > asked] or ends

    def every_turn(self, ids: IdMaker) -> Iterator["Record"]:
        """Yield each assistant turn as ``ID#TURN``. The reference and criteria are the last's."""
        name, ends = self.id or self.made_id(ids), self.turn_ends()
        for turn, end in enumerate(ends, 1):
            yield replace(
                self,
                messages=self.messages[:end],
                id=f"{name}#{turn}",
                conversation_id=self.conversation_id or name,
                turn=turn,
                reference=self.reference if turn == len(ends) else None,
                criteria=self.criteria if turn == len(ends) else (),
            )

    def made_id(self, ids: IdMaker) -> str:
        *history, question = map(spoken_part, self.prompt() or [Message(role="user")])
        return ids.next_id(history, question.content)


def with_ids(records: Iterable[Record]) -> Iterator[Record]:
    """Give each record an id of its own, as hosts demand: the scorer's, if it has none."""
    ids, seen = IdMaker(), Counter[str]()
    for record in records:
        yield replace(record, id=numbered(record.id or record.made_id(ids), seen))


def numbered(name: str, seen: Counter[str]) -> str:
    """Return a name as it is the first time, and with -2, -3 and so on after that."""
    unique = name
    while seen[unique]:
        seen[name] += 1
        unique = f"{name}-{seen[name]}"
    seen[unique] += 1
    return unique
