"""The flags that govern what a run pays and how fast: a dry run, a cost limit, a rate, batches."""

import json
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from caims_core import DISCLAIMER, ConfigError, Message, Request, Settings
from caims_core._base.words import count, dollars, printable
from caims_core._models.backend import Backend
from caims_core._models.call import Call
from caims_core._models.caller import Caller
from caims_core._models.control import Budget, Control, Pace
from caims_evals.cli._terminal import note

Calls = Callable[[], Iterable[Call[Any]]]
_PRICES = """CAIMS_PRICES='{"%s": {"input": 2, "output": 10}}' (dollars per million tokens)"""


@dataclass(frozen=True)
class Spending:
    models: Sequence[Backend]
    caller: Caller
    settings: Settings
    rpm: float | None = None
    max_cost: float | None = None
    batch: bool = False

    def __post_init__(self) -> None:
        if self.rpm is not None and not 0 < self.rpm < math.inf:
            raise ConfigError(f"--rpm cannot be {self.rpm:g}: it should be over 0.")
        if self.max_cost is not None and not 0 <= self.max_cost < math.inf:
            raise ConfigError(f"--max-cost cannot be {self.max_cost:g}: it should be 0 or more.")
        for model in self.models if self.max_cost is not None else ():
            call = Call(model, Request(messages=(Message(role="user"),)), 0, str)
            if call.cost_range(self.settings.prices) is None:
                raise ConfigError(
                    f"--max-cost needs a price, and {model.name} has none. Set one with "
                    f"{_PRICES % model.name}."
                )
        if self.batch:
            from caims_core._models.batch_apis import batch_api

            for model in self.models:
                batch_api(model)
            if self.caller.cache is None:
                raise ConfigError(
                    "--batch needs the cache, which holds the batches' ids and results. Leave out "
                    "--no-cache, and unset CAIMS_CACHE."
                )

    def control(self, calls: Calls, *, keep_text: bool = True) -> Control:
        """Return what the run is to be made under. With batches, this sends and awaits them."""
        control = Control(
            pace=None if self.rpm is None else Pace(self.rpm),
            budget=None if self.max_cost is None else Budget(self.max_cost),
            keep_text=keep_text,
        )
        if self.batch:
            from caims_core._models.batching import Batching

            batching = Batching(self.models, self.caller, self.settings, control, note)
            batching.run(calls)
            control.settled = batching.outcome
        return control

    def dry_run(self, calls: Calls, rows: int, remarks: Sequence[str], as_json: bool) -> None:
        from caims_core._models.batch_apis import DISCOUNT
        from caims_core._scoring.planning import plan_calls

        plan = plan_calls(calls(), self.caller, self.settings.prices)
        low, high = (
            round(end * (DISCOUNT if self.batch else 1), 6) for end in (plan.low, plan.high)
        )
        if as_json:
            cost = None if plan.unpriced else {"low": low, "high": high}
            found = {"rows": rows, "calls": plan.calls, "cache_hits": plan.cache_hits}
            rest = {"cost_usd": cost, "unpriced": plan.unpriced, "disclaimer": DISCLAIMER}
            print(json.dumps({"kind": "dry_run", "format": 1, **found, **rest}))
            for remark in remarks:
                note(remark)
            return
        lines = [
            f"Dry run of {count(rows, 'row')}: {count(plan.calls, 'call')} to make, "
            f"{count(plan.cache_hits, 'cache hit')}. Nothing was sent."
        ]
        if high or not plan.unpriced:
            how = " in batches" if self.batch else ""
            others = " for the judges that have a price" if plan.unpriced else ""
            lines.append(f"Estimated cost{how}: {dollars(low)} to {dollars(high)}{others}.")
        lines += [f"Cost unknown for {name}. Set {_PRICES % name}." for name in plan.unpriced]
        print(printable("\n".join([*lines, *remarks])))
