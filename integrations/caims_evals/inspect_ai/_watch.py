"""Checks the judge as a task starts, before any answer is paid for, and sums up as it ends.

The scorer's factory is too early for the check: roles that are set on the task or passed to
``eval()`` are not bound yet. Its first call is too late. A hook runs between the two.
"""

import logging
from functools import cache
from itertools import count
from weakref import WeakValueDictionary

from inspect_ai.hooks import Hooks, RunEnd, TaskEnd, TaskStart, hooks
from inspect_ai.log import EvalSpec
from inspect_ai.util import LimitExceededError

from caims_core import ConfigError
from caims_core._base import in_thread
from caims_evals.inspect_ai._internals import SetupError
from caims_evals.inspect_ai._judges import JudgeChoice

logger = logging.getLogger(__name__)
_choices: WeakValueDictionary[object, JudgeChoice] = WeakValueDictionary()
_numbers = count(1)


def watch(choice: JudgeChoice) -> int:
    """Return the number by which the hook finds this scorer in a task's spec."""
    _register()
    _choices[number := next(_numbers)] = choice
    return number


class _Refusal(SetupError, LimitExceededError):
    """Inspect swallows a hook's errors, except those of limits."""

    def __init__(self, message: str) -> None:
        LimitExceededError.__init__(self, "custom", value=0, limit=0, message=message)
        SetupError.__init__(self, message)


class _Watch(Hooks):
    def __init__(self) -> None:
        self._refused: dict[str, str] = {}

    async def on_task_start(self, data: TaskStart) -> None:
        try:
            for choice in _choices_in(data.spec):
                choice.host_run = data.eval_set_id or data.run_id
                run = choice.for_run()
                if data.spec.model != "none/none":
                    await in_thread(run.preflight)
        except ConfigError as error:
            self._refused[data.run_id] = str(error)
            raise _Refusal(str(error)) from None

    async def on_task_end(self, data: TaskEnd) -> None:
        """Say what Inspect's table does not: how many samples the means leave out."""
        for score in data.log.results.scores if data.log.results else ():
            ours = score.name == "caims" and "caims_scorer" in (score.metadata or {})
            if ours and (lost := score.unscored_samples):
                scored = score.scored_samples or 0
                logger.warning(
                    f"CAIMS: {scored} of {scored + lost} scored. The means leave out the rest; "
                    "`inspect score --action append` judges them again, and keeps every score."
                )

    async def on_run_end(self, data: RunEnd) -> None:
        """Fail the whole run, since ``inspect eval`` exits with 0 when only a task has failed."""
        if message := self._refused.pop(data.run_id, None):
            raise _Refusal(message)


def _choices_in(spec: EvalSpec) -> list[JudgeChoice]:
    names = ((scorer.metadata or {}).get("caims_scorer") for scorer in spec.scorers or ())
    return [_choices[name] for name in names if name in _choices]


@cache
def _register() -> None:
    """Only evals that use the scorer get the hook."""
    hooks(name="check", description="Checks the CAIMS judge before a task starts.")(_Watch)
