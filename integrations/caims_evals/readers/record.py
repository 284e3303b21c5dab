"""What every reader yields."""

from dataclasses import dataclass, field
from typing import Any

from caims_core import Interaction, Message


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

    def interaction(self) -> Interaction:
        """Return the last assistant turn, ready to be scored."""
        return Interaction.from_messages(
            self.messages,
            id=self.id,
            context=self.context,
            reference=self.reference,
            metadata=self.metadata,
        )

    def prompt(self) -> tuple[Message, ...]:
        """Return the messages up to the last user turn, for another model to answer."""
        asked = max((i for i, m in enumerate(self.messages) if m.role == "user"), default=-1)
        return self.messages[: asked + 1]
