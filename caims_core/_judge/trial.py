"""One real call to each judge, and what that shows about it."""

import time
from dataclasses import dataclass
from functools import partial
from typing import Any

from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.interaction import Interaction
from caims_core._base.threads import side_by_side
from caims_core._judge.scorer import Scorer
from caims_core._judge.verdict import Verdict
from caims_core._models.caller import FREE, Call, Outcome

SET_UP = "set_up"
_ROW = Interaction(id="doctor", question="What is 7 x 8?", response="56")


@dataclass(frozen=True)
class JudgeTrial:
    judge: str
    served_model: str | None
    valid: bool
    failure: dict[str, str] | None
    accepted: dict[str, Any]
    """The parameters of the request that was answered."""
    dropped: list[str]
    seconds: float
    usage: dict[str, Any]


def try_judges(scorer: Scorer) -> tuple[list[JudgeTrial], Verdict]:
    """One judge's refused key does not stop the others. The scorer must ask each judge once."""
    job = scorer.job(_ROW)

    def ask(call: Call[Any]) -> tuple[Outcome[Any], float]:
        began = time.monotonic()
        try:
            call.model.prepare()
            began = time.monotonic()
            outcome = scorer.caller.ask(call)
        except ConfigError as error:
            outcome = Outcome(FREE, error=ModelError(str(error), kind=SET_UP))
        return outcome, time.monotonic() - began

    results = side_by_side([partial(ask, call) for call in job.calls], len(job.calls))
    trials = [_trial(call, *result) for call, result in zip(job.calls, results, strict=True)]
    return trials, scorer.verdict(job, [outcome for outcome, _ in results])


def _trial(call: Call[Any], outcome: Outcome[Any], seconds: float) -> JudgeTrial:
    reply, error = outcome.reply, outcome.error
    return JudgeTrial(
        judge=call.model.name,
        served_model=reply.served_model if reply else None,
        valid=error is None,
        failure={"kind": error.kind, "message": str(error)} if error else None,
        accepted=reply.parameters if reply else {},
        dropped=call.model.refused(),
        seconds=round(seconds, 2),
        usage=outcome.usage.model_dump(),
    )
