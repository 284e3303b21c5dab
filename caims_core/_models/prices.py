"""What a reply cost: from the user's prices, else from the offline list of genai-prices."""

from collections.abc import Mapping
from functools import lru_cache

from caims_core._base.settings import Price
from caims_core._models.protocol import Usage

HOW_TO_PRICE = """CAIMS_PRICES='{"%s": {"input": 2, "output": 10}}' (dollars per million tokens)"""
# Other servers can host a model of the same name at any price, so theirs stays unknown.
_LISTED_PROVIDERS = {
    "anthropic": "anthropic",
    "bedrock": "aws",
    "vertex": "google",
    "openai": "openai",
    "azure": "azure",
    "google": "google",
}


def priced_usage(
    name: str,
    served_model: str | None,
    prices: Mapping[str, Price],
    input_tokens: int | None,
    output_tokens: int | None,
    *,
    cache_read: int = 0,
    cache_write: int = 0,
) -> Usage:
    """Return the usage of one call. ``input_tokens`` includes the two cached counts."""
    cost = None
    if input_tokens is not None and output_tokens is not None:
        provider, _, model = name.partition("/")
        tokens = (input_tokens, output_tokens, cache_read, cache_write)
        known_as = (name, model, name.rpartition("/")[2], served_model or name)
        if price := next((prices[key] for key in known_as if key in prices), None):
            cost = _at_price(price, *tokens)
        elif provider in _LISTED_PROVIDERS:
            # Bedrock's id holds the region, which sets the price. Elsewhere the server knows best.
            listed_as = model if provider == "bedrock" else served_model or model
            cost = _at_list_price(_LISTED_PROVIDERS[provider], listed_as, *tokens)
    return Usage(calls=1, input_tokens=input_tokens, output_tokens=output_tokens, cost_usd=cost)


def _at_price(price: Price, taken: int, made: int, read: int, written: int) -> float:
    dollars = (taken - read - written) * price.input + made * price.output
    dollars += read * (price.input if price.cache_read is None else price.cache_read)
    dollars += written * (price.input if price.cache_write is None else price.cache_write)
    return dollars / 1e6


@lru_cache(maxsize=4096)  # a look-up costs as much as the rest of a cached row
def _at_list_price(
    provider: str, model: str, taken: int, made: int, read: int, written: int
) -> float | None:
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=taken, output_tokens=made, cache_read_tokens=read, cache_write_tokens=written
    )
    try:
        return float(genai_prices.calc_price(usage, model, provider_id=provider).total_price)
    except (LookupError, ValueError):
        return None
