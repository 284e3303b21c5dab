"""What the package needs from a model, be it a judge, a speaker or a subject."""

from collections.abc import Iterable
from typing import Any, Literal, Protocol, TypeVar

from pydantic import Field

from caims_core._base.messages import Message
from caims_core._base.options import Effort
from caims_core._base.values import JsonObject, Saved, Text, Value, unless_unset

Number = TypeVar("Number", int, float)
Stop = Literal["end", "length", "refusal"]


class Usage(Saved):
    """What was paid for. ``None`` means unknown, and one unknown part makes a total unknown."""

    calls: int = 0
    """Requests that a model answered, usably or not. Cache hits and rejections are not counted."""
    input_tokens: int | None = None
    """Includes tokens read from or written to the provider's prompt cache."""
    output_tokens: int | None = None
    cost_usd: float | None = None
    cache_read_tokens: int | None = None
    """The input that providers said they read from their prompt cache."""
    timed_out: int = unless_unset(0)
    """Requests that got no reply in time. They may be billed, so each is costed at its worst."""


class Request(Value):
    """One request to a chat model. A model leaves out what its server cannot take."""

    messages: tuple[Message, ...]
    system: Text | None = None
    json_schema: dict[str, Any] | None = None
    max_tokens: int | None = None
    temperature: float | None = None
    effort: Effort | None = unless_unset()
    """How hard a reasoning model is to think. None leaves that to the model."""


class Reply(Value):
    """A model's answer to a request."""

    text: Text
    stop: Stop = "end"
    served_model: str | None = None
    """The model that the server says it used."""
    usage: Usage | None = None
    parameters: JsonObject = Field(default_factory=dict)
    """The parameters as really sent."""
    seconds: float | None = unless_unset()
    """How long it took. We fill in this and ``prompt_bytes``, and estimate later runs from them."""
    prompt_bytes: int | None = unless_unset()


class ChatModel(Protocol):
    """Implement this to use a model of your own."""

    @property
    def name(self) -> str:
        """What results call the model."""

    @property
    def fingerprint(self) -> str | None:
        """Provider, model, base URL and fixed parameters; never a key. None is never cached."""

    async def complete(self, request: Request, /) -> Reply:
        """Answer once.

        Raises:
            ModelError: This call failed. It is tried again if the error is ``retryable``.
            ConfigError: No call can succeed, so the run stops.
        """


def total_usage(usages: Iterable[Usage]) -> Usage:
    parts = list(usages)
    cost = _total([part.cost_usd for part in parts])
    read = [part.cache_read_tokens for part in parts if part.cache_read_tokens is not None]
    return Usage(
        cache_read_tokens=sum(read) if read else None,
        timed_out=sum(part.timed_out for part in parts),
        calls=sum(part.calls for part in parts),
        input_tokens=_total([part.input_tokens for part in parts]),
        output_tokens=_total([part.output_tokens for part in parts]),
        cost_usd=None if cost is None else round(cost, 12),
    )


def _total(values: list[Number | None]) -> Number | None:
    known = [value for value in values if value is not None]
    return sum(known) if len(known) == len(values) else None
