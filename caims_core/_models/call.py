"""One call to a model: its identity and its outcome."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from caims_core._base.errors import ModelError
from caims_core._models.backend import Backend
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.room import with_room

T = TypeVar("T")
FREE = total_usage([])
NOT_KEPT = "not kept, because of --no-text."
"""Stands in a cached reply wherever the judge's words were left out."""


@dataclass(frozen=True)
class Call(Generic[T]):
    """A request, and what makes a reply to it usable."""

    model: Backend
    request: Request
    sample: int
    read: Callable[[Reply], T]
    """Raises `ModelError` for a reply that cannot be used."""
    ask_again: Callable[[Reply, ModelError], Request | None] = lambda reply, error: None
    """Returns the request for one more try after such a reply, if one can help."""
    without_text: Callable[[T], str] | None = None
    """Returns a reply's text that reads the same but quotes nothing."""
    keyed_room: int | None = None
    """Stands for the request's room in the key, since a whole reply is as good in any room."""

    @cached_property
    def key(self) -> str:
        """Identifies the request as first built. Without the sample, repeats would be one reply."""
        identity = self.model.fingerprint or id(self.model)
        # Defaults are left out so that a new field keeps old keys.
        keyed = with_room(self.request, self.keyed_room or self.request.max_tokens)
        request = keyed.model_dump_json(exclude_defaults=True, exclude={"system"})
        parts = [identity, _digest(self.request.system or ""), request, self.sample]
        return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """Either a value or an error, and what this caller paid for it."""

    usage: Usage
    value: T | None = None
    error: ModelError | None = None
    reply: Reply | None = None
    """The last reply, usable or not."""
    cached: bool = False


@dataclass(frozen=True)
class Answer(Generic[T]):
    call: Call[T]
    outcome: Outcome[T]


@lru_cache(maxsize=16)
def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
