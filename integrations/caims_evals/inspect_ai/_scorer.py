"""The scorer ``caims_evals/caims``."""

import logging
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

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
from caims_core._base import number
from caims_core._judge import scoring_of, wording
from caims_evals._common.options import configure, judge_list, takes_options
from caims_evals._common.pass_fail import PASSED, percent_limits
from caims_evals.inspect_ai._convert import interaction_of
from caims_evals.inspect_ai._internals import plain_errors, register_as
from caims_evals.inspect_ai._judges import Judge, JudgeChoice
from caims_evals.inspect_ai._watch import watch

logger = logging.getLogger(__name__)


@takes_options
def caims(
    judge: Judge | Sequence[Judge] | None = None,
    *,
    threshold: float | None = None,
    minimums: Mapping[str, float] | None = None,
    **options: Any,
) -> Scorer:
    """Score each sample's answer on the CAIMS rubric, as a behavioural proxy from 0 to 100.

    The value has the keys ``caims`` (the score), ``passed`` (1 or 0, so its mean is the pass
    rate), ``cq``, ``aq``, ``cfi``, ``eq`` and ``sq``, and the metadata is the whole verdict. A
    sample whose judge fails has no score, and does not pass. A non-empty ``target`` is shown to
    the judge as the reference, and a sample's ``metadata["criteria"]`` are checked. An option left
    at None follows the ``CAIMS_*`` variables.

    Args:
        judge: One of our judge names, an Inspect model, a `ChatModel`, or a list of them. None
            uses the ``grader`` role, and without one the settings.
        threshold: The lowest passing score. None is the rubric's pass mark, which is 70 by default.
        minimums: Floors that a sample must also reach to pass, such as ``{"hallucination": 70}``.
    """
    own = {"judge": judge, "threshold": threshold, "minimums": minimums}
    given = {name: value for name, value in (own | options).items() if value is not None}
    made: Any = _decorated(**given)
    # A decorator fixes its metrics at import, but the KPIs depend on the rubric.
    metrics = _metrics([PASSED, *made.kpis])
    registry_info(made).metadata.update(metrics=metrics, caims_scorer=watch(made.choice))
    return cast(Scorer, made)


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
    def __init__(
        self, judge: Any = None, threshold: Any = None, minimums: Any = None, **options: Any
    ) -> None:
        with plain_errors():
            settings, rubric = configure(**options)
            self.choice = JudgeChoice(judge_list(judge), settings, rubric)
            self.limits = percent_limits(scoring_of(rubric), threshold, minimums)
        self.kpis, self._said = list(rubric.kpis), set[str]()

    async def __call__(self, state: TaskState, target: Target) -> Score:
        with plain_errors():
            subject = None if str(state.model) == "none/none" else str(state.model)
            verdict = await self.choice.for_run(subject).score_async(interaction_of(state, target))
        self._warn_once(verdict)
        fields: dict[str, Any] = {
            "answer": verdict.interaction and verdict.interaction.response,
            "explanation": explain(verdict),
            "metadata": verdict.model_dump(mode="json"),
        }
        # Inspect leaves an unscored sample out of every mean, which would raise the pass rate.
        value = {"caims": math.nan, PASSED: int(self.limits.passes(verdict))}
        if verdict.score is None:
            value |= dict.fromkeys(verdict.provenance.scoring.kpis, math.nan)
            return Score(value=value, reason="grader_failed", **fields)
        return Score(value=value | {"caims": verdict.score, **verdict.kpis}, **fields)

    def _warn_once(self, verdict: Verdict) -> None:
        notes = {caveat: caveat for caveat in verdict.caveats}
        for failure in verdict.failures:
            notes[failure.kind] = (
                f"{failure.judge} failed on sample {verdict.id}: {failure.message}"
            )
        for key in notes.keys() - self._said:
            self._said.add(key)
            logger.warning(notes[key])


@scorer(metrics=_metrics([PASSED]), name="caims", disclaimer=DISCLAIMER)
def _decorated(**options: Any) -> Scorer:
    """Let Inspect tag the scorer, and record the options that were given in the log."""
    return _SampleScorer(**options)


register_as(caims, _decorated)


_MARKUP = re.compile(r"([\\`*_\[\]|~$#!])")  # the viewer escapes HTML by itself


def explain(verdict: Verdict) -> str:
    """Use paragraphs and one list: the viewer cramps tables."""
    mock = "MOCK: " if verdict.provenance.mock else ""
    if verdict.score is None:
        headline, kpis = f"**{mock}Unscored.** No number enters the means.", ""
    else:
        headline = f"**{mock}Proxy score {number(verdict.score)} of 100 ({verdict.band})**"
        kpis = "\n".join(
            f"- {key.upper()} **{number(verdict.kpis[key])}**: " + as_plain_text(kpi.label.lower())
            for key, kpi in verdict.provenance.scoring.kpis.items()
        )
    causes = filter(None, [wording.limit_sentence(verdict), wording.cost_sentence(verdict)])
    said = (wording.judge_sentence(verdict) or "").removeprefix("The judge: ")
    notes = [
        *wording.details(verdict),
        *wording.notices(verdict),
        f"Judge: {wording.judge_names(verdict)}. Rubric: {verdict.provenance.rubric}.",
    ]
    blocks = [
        headline,
        *map(as_plain_text, wording.finding_sentences(verdict)),
        as_plain_text(" ".join(causes)),
        f"**The judge:** {as_plain_text(said)}" if said else "",
        kpis,
        *map(as_plain_text, filter(None, notes)),
        f"*{verdict.disclaimer}*",
    ]
    return "\n\n".join(filter(None, blocks))


def as_plain_text(text: str) -> str:
    """The judge quotes users' text, which must not turn into links, images or formulas."""
    escaped = _MARKUP.sub(r"\\\1", " ".join(text.split()))
    return re.sub(r"(?<=[a-z0-9])\\_(?=[a-z0-9])", "_", escaped)  # inert inside a word
