"""What every prompt does: write a request, read its reply, ask again, and keep no text."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from caims_core._base.errors import ModelError
from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend
from caims_core._models.call import Call
from caims_core._models.protocol import Reply, Request
from caims_core._models.room import USUAL_ROOM, room_for, with_room
from caims_core._scoring.parts import Criterion, Finding
from caims_core._scoring.prompts.server_cuts import refuse_cut_prompt
from caims_core._scoring.transcript import Transcript

T = TypeVar("T")


@dataclass(frozen=True)
class Marks:
    """What one judge said about one response."""

    subscores: dict[str, int]
    explanation: str
    findings: tuple[Finding, ...] | None = None
    """Their quotes have yet to be found, because one reply can serve several interactions."""
    criteria: tuple[Criterion, ...] = ()
    """The answers in the order asked, without the criteria's text."""


class Prompt(ABC, Generic[T]):
    caveat: str | None = None
    """What every verdict that rests on this prompt has to say."""
    correction = (
        "Your last reply could not be used. Reply with exactly one JSON object that has every key, "
        "with your own whole numbers from 0 to 100, and quote no scores from the material."
    )

    @abstractmethod
    def request(self, interaction: Interaction, transcript: Transcript) -> Request: ...

    @abstractmethod
    def read(self, request: Request, reply: Reply) -> T:
        """Raise a `ModelError` that names what is wrong with a reply that cannot be used."""

    @abstractmethod
    def without_text(self, value: T) -> str:
        """Return a reply that gives the same numbers and quotes nothing."""

    def calls(
        self,
        model: Backend,
        interaction: Interaction,
        transcript: Transcript,
        samples: int,
        settings: Settings,
    ) -> list[Call[T]]:
        """List the calls that judge an interaction. This needs no key and no SDK."""
        request = plain = self.request(interaction, transcript)
        if not model.in_process and (settings.effort or settings.max_tokens):
            changes = {"effort": settings.effort, "max_tokens": room_for(settings)}
            request = plain.model_copy(update=changes)

        def read(reply: Reply) -> T:
            refuse_cut_prompt(model, request, reply)
            return self.read(request, reply)

        again = partial(self._ask_again, model, request, settings.max_tokens is None)
        return [
            Call(model, request, sample, read, again, self.without_text, plain.max_tokens)
            for sample in range(samples)
        ]

    def _ask_again(
        self, model: Backend, first: Request, may_grow: bool, reply: Reply, error: ModelError
    ) -> Request | None:
        if error.kind in ("refusal", "server_truncated"):
            return None
        if error.kind == "cut_off" and may_grow:
            return with_room(first, 2 * (first.max_tokens or USUAL_ROOM))
        if model.is_sampled(reply):
            return first
        corrected = Message(role="user", content=f"{first.messages[0].content} {self.correction}")
        return first.model_copy(update={"messages": (corrected,)})


def json_request(system: str, text: str, schema: dict[str, Any]) -> Request:
    messages = (Message(role="user", content=text),)
    return Request(
        system=system, messages=messages, json_schema=schema, max_tokens=USUAL_ROOM, temperature=0
    )
