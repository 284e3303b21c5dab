"""One call to a model: its identity, its likely cost, and its outcome."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Generic, TypeVar

from caims_core._base.errors import ModelError
from caims_core._base.settings import Price
from caims_core._models.backend import Backend
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request, Usage, total_usage

T = TypeVar("T")
FREE = total_usage([])
_SHORT_REPLY, _LONG_REPLY = 100, 2000  # tokens: bare scores, and scores after some thinking
_MOST_BYTES_PER_TOKEN, _FEWEST_BYTES_PER_TOKEN = 5, 3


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

    @cached_property
    def key(self) -> str:
        """Identifies the request as first built. Without the sample, repeats would be one reply."""
        identity = self.model.fingerprint or id(self.model)
        # Defaults are left out so that a new field keeps old keys.
        request = self.request.model_dump_json(exclude_defaults=True, exclude={"system"})
        parts = [identity, _digest(self.request.system or ""), request, self.sample]
        return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()

    def cost_range(
        self, prices: Mapping[str, Price], *, longest_reply: int = 0
    ) -> tuple[float, float] | None:
        """Estimate the dollars, or return None for a model with no price.

        The low end has the provider's prompt cache hit and a short reply; the high end has it
        written and a long one.
        """
        if self.model.is_mock or self.model.is_free or self.model.in_process:
            return 0, 0
        system = len((self.request.system or "").encode())
        rest = len(self.request.model_dump_json(include={"messages", "json_schema"}).encode())
        low = priced_usage(
            *(self.model.name, None, prices),
            *((system + rest) // _MOST_BYTES_PER_TOKEN, _SHORT_REPLY),
            cache_read=system // _MOST_BYTES_PER_TOKEN,
        )
        high = priced_usage(
            *(self.model.name, None, prices),
            *((system + rest) // _FEWEST_BYTES_PER_TOKEN, 2 * longest_reply or _LONG_REPLY),
            cache_write=system // _FEWEST_BYTES_PER_TOKEN,
        )
        if low.cost_usd is None or high.cost_usd is None:
            return None
        return low.cost_usd, high.cost_usd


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
