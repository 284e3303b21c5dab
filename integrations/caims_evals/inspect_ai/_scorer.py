"""The scorer ``caims_evals/caims``."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from inspect_ai.scorer import (
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    Value,
    mean,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import TaskState
from inspect_ai.util import registry_info

from caims_core import DISCLAIMER, Verdict
from caims_evals._common.options import configure, judge_list, takes_options
from caims_evals.inspect_ai._convert import interaction_of
from caims_evals.inspect_ai._explanation import explain
from caims_evals.inspect_ai._internals import plain_errors, register_as
from caims_evals.inspect_ai._judges import Judge, JudgeChoice
from caims_evals.inspect_ai._watch import watch

logger = logging.getLogger(__name__)


@takes_options
def caims(judge: Judge | Sequence[Judge] | None = None, **options: Any) -> Scorer:
    """Score each sample's answer on the CAIMS rubric, as a behavioural proxy from 0 to 100.

    The value has the keys ``caims`` (the score), ``cq``, ``aq``, ``cfi``, ``eq`` and ``sq``, and
    the metadata is the whole verdict. A sample whose judge fails is unscored. A non-empty
    ``target`` is shown to the judge as the reference, and under ``caims-2`` a sample's
    ``metadata["criteria"]`` are checked. An option left at None follows the
    ``CAIMS_*`` variables.

    Args:
        judge: One of our judge names, an Inspect model, a `ChatModel`, or a list of them. None
            uses the ``grader`` role, and without one the settings.
    """
    given = {
        name: value for name, value in ({"judge": judge} | options).items() if value is not None
    }
    with plain_errors():
        settings, chosen = configure(**options)
        choice = JudgeChoice(judge_list(judge), settings, chosen)
    made = _decorated(**given)
    made.choice = choice  # type: ignore[attr-defined]
    # A decorator fixes its metrics at import, but the KPIs depend on the rubric.
    registry_info(made).metadata.update(metrics=_metrics(chosen.kpis), caims_scorer=watch(choice))
    return made


@metric(name="n")
def _counts() -> Metric:
    """How many samples stand behind the mean, and how many of them were cut or made up."""

    def count(scores: list[SampleScore]) -> Value:
        origins = [(entry.score.metadata or {}).get("provenance", {}) for entry in scores]
        truncated, mock = (sum(bool(o.get(key)) for o in origins) for key in ("truncated", "mock"))
        return {"scored": len(scores), "truncated": truncated} | ({"MOCK": mock} if mock else {})

    return count


def _metrics(kpis: Iterable[str]) -> dict[str, list[Metric]]:
    # The keys are listed because with "*" a run in which every sample fails reports none of them.
    return {"caims": [mean(), stderr(), _counts()]} | {key: [mean(), stderr()] for key in kpis}


class _SampleScorer:
    choice: JudgeChoice

    def __init__(self) -> None:
        self._said: set[str] = set()

    async def __call__(self, state: TaskState, target: Target) -> Score:
        with plain_errors():
            run = self.choice.run(None if str(state.model) == "none/none" else str(state.model))
            verdict = await run.score(interaction_of(state, target))
        self._warn_once(verdict)
        fields: dict[str, Any] = {
            "answer": verdict.interaction and verdict.interaction.response,
            "explanation": explain(verdict),
            "metadata": verdict.model_dump(mode="json"),
        }
        if verdict.score is None:
            return Score.unscored(reason="grader_failed", **fields)
        return Score(value={"caims": verdict.score, **verdict.kpis}, **fields)

    def _warn_once(self, verdict: Verdict) -> None:
        notes = {caveat: caveat for caveat in verdict.caveats}
        for failure in verdict.failures:
            notes[failure.kind] = (
                f"{failure.judge} failed on sample {verdict.id}: {failure.message}"
            )
        for key in notes.keys() - self._said:
            self._said.add(key)
            logger.warning(notes[key])


@scorer(metrics={}, name="caims", disclaimer=DISCLAIMER)
def _decorated(**options: Any) -> Scorer:
    """Let Inspect tag the scorer, and record the options that were given in the log."""
    return _SampleScorer()


register_as(caims, _decorated)
