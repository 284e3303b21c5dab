"""What a run's calls would cost, worked out with no key and no request."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from caims_core._models.batch_apis import batch_api
from caims_core._models.batching import Batching
from caims_core._models.caller import Call, Caller
from caims_core._models.estimates import BATCH_SHARE, estimate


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
    in_batches: bool = False


def plan_of(caller: Caller, calls: Iterable[Call[Any]], *, in_batches: bool = False) -> Plan:
    plan, seen = Plan(in_batches=in_batches), set[int]()
    prices, share = caller.settings.prices, BATCH_SHARE if in_batches else 1
    for call in calls:
        if in_batches and not (plan.calls or plan.cache_hits):
            Batching([call.model], caller, print)  # refuses what the real run would
        short_key = int(call.key[:15], 16)
        if short_key in seen or caller.recall(call):
            plan.cache_hits += 1
            continue
        if in_batches:
            batch_api(call.model)
        if caller.caches(call):
            seen.add(short_key)
        plan.calls += 1
        if cost := estimate(call.model, call.request, prices):
            plan.low, plan.high = plan.low + share * cost.low, plan.high + share * cost.high
        elif call.model.name not in plan.unpriced:
            plan.unpriced += (call.model.name,)
    return plan
