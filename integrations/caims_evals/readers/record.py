"""What every reader yields."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from caims_core import Interaction, Message
from caims_core._base.interaction import IdMaker, spoken_part


@dataclass(frozen=True)
class Record:
    """One conversation or trace, with or without a final answer."""

    messages: tuple[Message, ...]
    id: str | None = None
    context: tuple[str, ...] = ()
    reference: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    compactions: int | None = None
    """How often an agent's history was summarised. None means that the source cannot say."""
    caveats: tuple[str, ...] = ()
    """What the reader left out or had to guess."""

    def interaction(self) -> Interaction:
        """Return the last assistant turn, ready to be scored."""
        interaction = Interaction.from_messages(
            self.messages,
            id=self.id,
            context=self.context,
            reference=self.reference,
            metadata=self.metadata,
        )
        interaction._caveats += self.caveats
        return interaction

    def prompt(self) -> tuple[Message, ...]:
        """Return the messages up to the last user turn, for another model to answer."""
        asked = max((i for i, m in enumerate(self.messages) if m.role == "user"), default=-1)
        return self.messages[: asked + 1]


def with_ids(records: Iterable[Record]) -> Iterator[Record]:
    """Give each record that has no id the one that the scorer would give it."""
    ids = IdMaker()
    for record in records:
        if record.id is not None:
            yield record
            continue
        *history, question = map(spoken_part, record.prompt() or [Message(role="user")])
        yield replace(record, id=ids.next_id(history, question.content))
