"""What a reply cost: from the user's prices, else from the offline list of genai-prices."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from caims_core._base.settings import Price
from caims_core._models.protocol import Usage
from caims_core._models.providers import Provider, provider_named

HOW_TO_PRICE = """CAIMS_PRICES='{"%s": {"input": 2, "output": 10}}' (dollars per million tokens)"""
_LONG_WRITE = 2 / 1.25  # Anthropic's one-hour cache, against its usual one


def priced_usage(
    name: str,
    served_model: str | None,
    prices: Mapping[str, Price],
    input_tokens: int | None,
    output_tokens: int | None,
    *,
    cache_read: int | None = None,
    cache_write: int = 0,
    for_an_hour: bool = False,
    stated_cost: float | None = None,
) -> Usage:
    """Return the usage of one call. ``input_tokens`` includes the two cached counts.

    A cost that the server states outranks the list, but not the user's own prices.
    """
    cost = stated_cost
    if input_tokens is not None and output_tokens is not None:
        prefix, _, model = name.partition("/")
        tokens = (input_tokens, output_tokens, cache_read or 0, cache_write, for_an_hour)
        known_as = (name, model, name.rpartition("/")[2], served_model or name)
        if price := next((prices[key] for key in known_as if key in prices), None):
            cost = _at_price(price, *tokens)
        elif cost is None and (provider := provider_named(prefix)) and provider.price_id:
            ids = _listed_ids(provider, model, served_model)
            costs = (_at_list_price(provider.price_id, one, *tokens) for one in ids)
            cost = next((one for one in costs if one is not None), None)
    return Usage(
        calls=1,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost_usd=cost,
        cache_read_tokens=cache_read,
    )


def _listed_ids(provider: Provider, asked: str, served: str | None) -> list[str]:
    """Bedrock's id holds the region, which sets the price. Elsewhere the server knows best."""
    asked = asked if "/" in asked else provider.model_prefix + asked
    if provider.api == "bedrock" or not served:
        return [asked]
    is_deployment = provider.api in ("azure", "foundry")
    return [served] if is_deployment else [served, asked]


def _at_price(
    price: Price, taken: int, made: int, read: int, written: int, for_an_hour: bool
) -> float:
    writing = price.input
    if price.cache_write is not None:
        writing = price.cache_write * (_LONG_WRITE if for_an_hour else 1)
    dollars = (taken - read - written) * price.input + made * price.output + written * writing
    dollars += read * (price.input if price.cache_read is None else price.cache_read)
    return dollars / 1e6


@cache
def _listed(provider: str, model: str) -> Any:
    """Find a model in the price list, which costs as much as the rest of a cached row."""
    import genai_prices

    try:
        return genai_prices.calc_price(genai_prices.Usage(), model, provider_id=provider)
    except (LookupError, ValueError):
        return None


def _at_list_price(
    provider: str, model: str, taken: int, made: int, read: int, written: int, for_an_hour: bool
) -> float | None:
    import genai_prices

    if (found := _listed(provider, model)) is None:
        return None
    usage = genai_prices.Usage(
        input_tokens=taken,
        output_tokens=made,
        cache_read_tokens=read,
        cache_write_tokens=written,
        cache_write_1h_tokens=written if for_an_hour else None,
    )
    try:
        return float(found.model.calc_price(usage, found.provider).total_price)
    except ValueError:  # the server's counts do not add up
        return None
