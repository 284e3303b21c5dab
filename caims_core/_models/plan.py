"""What a run's calls would cost, worked out with no key and no request."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from math import sqrt
from statistics import fmean, stdev
from typing import Any

from pydantic import ValidationError

from caims_core._base.statistics import FEWEST
from caims_core._base.values import dig
from caims_core._models.backend import Backend
from caims_core._models.batch_apis import batch_api
from caims_core._models.batching import Batching
from caims_core._models.caller import Call, Caller
from caims_core._models.estimates import BATCH_SHARE, estimate, size_of
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request

_LATEST, _MARGIN = 300, 0.1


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
    measured_on: int = 0
    """How many cached replies gave their real token counts to the range."""


class _Measured:
    """What a judge's latest cached verdicts took, at one effort."""

    def __init__(self, caller: Caller, model: Backend, effort: str | None) -> None:
        self._name, self._prices, usages = model.name, caller.settings.prices, []
        for saved in caller.cache.latest(model.name, _LATEST) if caller.cache else ():
            with suppress(ValidationError):
                reply = Reply.model_validate_json(saved)
                asked = re.search(r"effort': '(\w+)", str(reply.parameters))
                is_alike = '"findings"' in reply.text and (asked and asked[1]) == effort
                if is_alike and (used := reply.usage) and used.input_tokens and used.output_tokens:
                    usages.append((used, reply.prompt_bytes))
        self.replies = len(usages) if len(usages) >= FEWEST else 0
        if not self.replies:
            return
        outputs = [used.output_tokens or 0 for used, _ in usages]
        margin = _MARGIN * fmean(outputs) + 2 * stdev(outputs) / sqrt(len(outputs))
        self._outputs = max(fmean(outputs) - margin, 1), fmean(outputs) + margin
        self._cached = fmean(used.cache_read_tokens or 0 for used, _ in usages)
        rates = [(used.input_tokens or 0) / size for used, size in usages if size]
        usual = fmean(rates) if rates else None
        self._rates = (usual * (1 - _MARGIN), usual * (1 + _MARGIN)) if usual else (1 / 5, 1 / 2.5)

    def range(self, request: Request) -> list[float]:
        costs = []
        for rate, output in zip(self._rates, self._outputs, strict=True):
            tokens = round(rate * size_of(request))
            cached = min(round(self._cached), tokens)
            usage = priced_usage(
                self._name, None, self._prices, tokens, round(output), cache_read=cached
            )
            costs.append(usage.cost_usd or 0)
        return costs


def plan_of(caller: Caller, calls: Iterable[Call[Any]], *, in_batches: bool = False) -> Plan:
    plan, seen = Plan(in_batches=in_batches), set[int]()
    prices, share = caller.settings.prices, BATCH_SHARE if in_batches else 1
    measured = cache(partial(_Measured, caller))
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
            low, high = cost.low, cost.high
            is_verdict = dig(call.request.json_schema, "properties", "findings") and high
            if is_verdict and (known := measured(call.model, call.request.effort)).replies:
                low, high = known.range(call.request)
                plan.measured_on = max(plan.measured_on, known.replies)
            plan.low, plan.high = plan.low + share * low, plan.high + share * high
        elif call.model.name not in plan.unpriced:
            plan.unpriced += (call.model.name,)
    return plan


def sum_of_plans(plans: Iterable[Plan]) -> Plan:
    total = Plan()
    for one in plans:
        total = Plan(
            *(total.calls + one.calls, total.cache_hits + one.cache_hits),
            *(total.low + one.low, total.high + one.high),
            tuple(dict.fromkeys(total.unpriced + one.unpriced)),
            one.in_batches,
            max(total.measured_on, one.measured_on),
        )
    return total
