"""What a request can cost, worked out before it is sent."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from caims_core._base.errors import ConfigError
from caims_core._base.settings import Price, Settings
from caims_core._models.backend import USUAL_TOKENS, Backend
from caims_core._models.prices import HOW_TO_PRICE, priced_usage
from caims_core._models.protocol import Request

BATCH_SHARE = 0.5
_SHORT_REPLY, _LONG_REPLY = 100, 2000  # tokens: bare scores, and scores after some thinking
_THINKING = {"medium": 2, "high": 4}
_MOST_BYTES_PER_TOKEN, _FEWEST_BYTES_PER_TOKEN = 5, 2.5


@dataclass(frozen=True)
class CostEstimate:
    """In dollars."""

    low: float
    """With a hit in the provider's prompt cache and a short reply."""
    prompt: float
    """The most for the prompt alone, which is when it is written to that cache."""
    per_token: float
    max_tokens: int
    long_reply: int = _LONG_REPLY

    @property
    def high(self) -> float:
        return self.at(min(self.long_reply, self.max_tokens))

    @property
    def worst(self) -> float:
        return self.at(self.max_tokens)

    def at(self, reply_tokens: int) -> float:
        return self.prompt + reply_tokens * self.per_token

    def tokens_within(self, dollars: float) -> int:
        if self.worst <= dollars:
            return self.max_tokens
        return max(int((dollars - self.prompt) / self.per_token), 0) if self.per_token else 0


def estimate(
    model: Backend, request: Request, prices: Mapping[str, Price], *, in_batch: bool = False
) -> CostEstimate | None:
    """Return None for a model with no price."""
    max_tokens = request.max_tokens or USUAL_TOKENS
    if model.is_mock or model.is_free or model.in_process:
        return CostEstimate(0, 0, 0, max_tokens)
    system = len((request.system or "").encode())
    whole = size_of(request)
    priced = (model.name, None, prices)
    low = priced_usage(
        *(*priced, whole // _MOST_BYTES_PER_TOKEN, _SHORT_REPLY),
        cache_read=system // _MOST_BYTES_PER_TOKEN * is_cached(model, request),
    ).cost_usd
    prompt, worst = (
        priced_usage(
            *(*priced, int(whole / _FEWEST_BYTES_PER_TOKEN), reply_tokens),
            cache_write=int(system / _FEWEST_BYTES_PER_TOKEN),
            for_an_hour=in_batch,
        ).cost_usd
        for reply_tokens in (0, max_tokens)
    )
    if low is None or prompt is None or worst is None:
        return None
    effort = request.effort or model.own_effort or ""
    share, long_reply = BATCH_SHARE if in_batch else 1, _THINKING.get(effort, 1)
    per_token = share * (worst - prompt) / max_tokens
    return CostEstimate(
        share * low, share * prompt, per_token, max_tokens, long_reply * _LONG_REPLY
    )


def size_of(request: Request) -> int:
    rest = request.model_dump_json(include={"messages", "json_schema"})
    return len((request.system or "").encode()) + len(rest.encode())


def is_cached(model: Backend, request: Request) -> bool:
    """Whether the system prompt is probably long enough for the provider's cache."""
    return len(request.system or "") >= 4 * model.fewest_cached_tokens


def require_prices(models: Iterable[Backend], settings: Settings) -> None:
    """Refuse a cost limit that could not be kept."""
    for model in models if settings.max_cost is not None else ():
        if estimate(model, Request(messages=()), settings.prices) is None:
            raise ConfigError(
                f"A cost limit needs a price, and {model.name} has none. Set one with "
                f"{HOW_TO_PRICE % model.name}."
            )
