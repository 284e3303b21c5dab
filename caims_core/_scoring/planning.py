"""What a run would cost, worked out with no key and no request."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from caims_core._base.settings import Price
from caims_core._models.call import Call
from caims_core._models.caller import Caller


@dataclass
class Plan:
    calls: int = 0
    """Those that would be sent, not counting any that must be asked again."""
    cache_hits: int = 0
    """Those in the cache now, and repeats of an earlier call of the run."""
    low: float = 0
    high: float = 0
    unpriced: tuple[str, ...] = ()
    """The judges with no price. The range leaves them out."""


def plan_calls(calls: Iterable[Call[Any]], caller: Caller, prices: Mapping[str, Price]) -> Plan:
    plan, seen = Plan(), set[int]()
    for call in calls:
        short_key = int(call.key[:15], 16)
        if short_key in seen or caller.recall(call):
            plan.cache_hits += 1
            continue
        if caller.cache is not None and call.model.fingerprint:
            seen.add(short_key)
        plan.calls += 1
        if (cost := call.cost_range(prices)) is not None:
            plan.low, plan.high = plan.low + cost[0], plan.high + cost[1]
        elif call.model.name not in plan.unpriced:
            plan.unpriced += (call.model.name,)
    return plan
