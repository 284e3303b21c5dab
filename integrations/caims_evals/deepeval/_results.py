"""Keeps a metric's results apart when DeepEval runs one instance on several spans at once.

DeepEval reads results from a metric's attributes, and under ``@observe`` it does not copy the
metric, so every span would be given the score of the last to finish. It does clear ``skipped`` in
the task that will later read the results. That opens a record for the task, which the measuring
task inherits with its context.
"""

import asyncio
from contextvars import ContextVar
from typing import Any
from uuid import uuid4

FIELDS = (
    *("score", "score_breakdown", "reason", "success", "error", "verbose_logs"),
    *("evaluation_cost", "input_tokens", "output_tokens"),
)
_Record = tuple[object, "asyncio.Task[Any]", dict[str, Any]]
_records: ContextVar[tuple[_Record, ...]] = ContextVar("caims_results", default=())


def _current_task() -> "asyncio.Task[Any] | None":
    try:
        return asyncio.current_task()
    except RuntimeError:
        return None


class ResultsPerTask:
    """An attribute holds the latest result, except in a task that has one of its own."""

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "skipped" and value is False and (task := _current_task()):
            others = (record for record in _records.get() if record[0] is not self)
            _records.set((*(r for r in others if r[1] is task), (self, task, {})))
        elif name in FIELDS:
            for metric, _, results in _records.get():
                if metric is self:
                    results[name] = value
        super().__setattr__(name, value)

    def __getattribute__(self, name: str) -> Any:
        if name in FIELDS:
            for metric, task, results in _records.get():
                if metric is self and "score" in results and task is _current_task():
                    return results.get(name)
        return super().__getattribute__(name)


class OwnOutcome(ResultsPerTask):
    """Takes neither its results from DeepEval's cache, nor its success from the threshold alone."""

    score: float | None
    success: bool | None
    reason: str | None
    error: str | None

    @property
    def evaluation_steps(self) -> list[str]:
        """Never the same twice, so that DeepEval's cache never hits.

        Its key leaves out tool calls and all of our options. Our own cache makes the rerun free.
        """
        return [uuid4().hex]

    def is_successful(self) -> bool | None:
        """The threshold alone cannot tell: there are floors, and a failure never passes."""
        return False if self.error is not None else self.success
