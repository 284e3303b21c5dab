"""One real call to each judge, and what that shows about it."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from caims_core._base.bridge import gather
from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.interaction import Interaction
from caims_core._engine.panel import Panel
from caims_core._models.call import FREE, Call, Outcome
from caims_core._models.caller import Caller
from caims_core._models.quota import Quota
from caims_core._scoring.verdict import Verdict

SET_UP = "set_up"
_ROW = Interaction(id="doctor", question="What is 7 x 8?", response="56")


@dataclass(frozen=True)
class Trial:
    judge: str
    served_model: str | None
    valid: bool
    failure: dict[str, str] | None
    accepted: dict[str, Any]
    """The parameters of the request that was answered."""
    dropped: list[str]
    seconds: float
    usage: dict[str, Any]


async def try_judges(panel: Panel) -> tuple[list[Trial], Verdict]:
    """One judge's refused key does not stop the others. The panel must ask each judge once."""
    job, quota = panel.job(_ROW), Quota(panel.settings)

    async def ask(call: Call[Any]) -> tuple[Outcome[Any], float]:
        began = time.monotonic()
        try:
            await call.model.prepare()
            began = time.monotonic()
            outcome = await Caller(panel.settings, panel.runtime, quota).ask(call)
        except ConfigError as error:
            outcome = Outcome(FREE, error=ModelError(str(error), kind=SET_UP))
        return outcome, time.monotonic() - began

    results = await gather([partial(ask, call) for call in job.calls])
    trials = [_trial(call, *result) for call, result in zip(job.calls, results, strict=True)]
    return trials, panel.verdict(job, [outcome for outcome, _ in results], None)


def _trial(call: Call[Any], outcome: Outcome[Any], seconds: float) -> Trial:
    reply, error = outcome.reply, outcome.error
    return Trial(
        judge=call.model.name,
        served_model=reply.served_model if reply else None,
        valid=error is None,
        failure={"kind": error.kind, "message": str(error)} if error else None,
        accepted=reply.parameters if reply else {},
        dropped=call.model.refused(),
        seconds=round(seconds, 2),
        usage=outcome.usage.model_dump(),
    )
