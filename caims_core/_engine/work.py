"""A run's calls as a whole: what they would cost, and sending them in batches."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from caims_core._models.backend import Backend
from caims_core._models.call import Call
from caims_core._models.caller import Caller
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


@dataclass(frozen=True)
class Work:
    caller: Caller
    models: Sequence[Backend]
    calls: Callable[[], Iterable[Call[Any]]]
    """Lists them anew each time, so that they need not fit in memory."""

    def plan(self, *, in_batches: bool = False) -> Plan:
        """Work out the cost with no key and no request."""
        plan, seen = Plan(in_batches=in_batches), set[int]()
        if in_batches:
            from caims_core._models.batching import Batching

            Batching(self.models, self.caller, print)  # refuses what the real run would
        prices, share = self.caller.settings.prices, BATCH_SHARE if in_batches else 1
        for call in self.calls():
            short_key = int(call.key[:15], 16)
            if short_key in seen or self.caller.recall(call):
                plan.cache_hits += 1
                continue
            if self.caller.caches(call):
                seen.add(short_key)
            plan.calls += 1
            if cost := estimate(call.model, call.request, prices):
                plan.low, plan.high = plan.low + share * cost.low, plan.high + share * cost.high
            elif call.model.name not in plan.unpriced:
                plan.unpriced += (call.model.name,)
        return plan

    def send_in_batches(self, say: Callable[[str], None]) -> None:
        """Return once every call has ended. The run then takes its replies from those batches."""
        from caims_core._models.batching import Batching

        Batching(self.models, self.caller, say).run(self.calls)
