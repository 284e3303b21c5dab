"""The two metrics."""

from collections.abc import Mapping, Sequence
from functools import partial
from types import EllipsisType
from typing import Any

from deepeval.metrics import BaseConversationalMetric, BaseMetric
from deepeval.models import DeepEvalBaseLLM
from deepeval.test_case import ConversationalTestCase, LLMTestCase
from rich.markup import escape

from caims_core import CaimsError, ChatModel, Scorer, Verdict
from caims_core._base import in_thread
from caims_core._judge import lacking, scoring_of
from caims_core._models import total_usage
from caims_evals._common.options import OPTIONS, configure, scorer_for, takes_options
from caims_evals._common.pass_fail import UnitLimits, unit_figure
from caims_evals.deepeval._cases import every_turn, single_turn, whole_conversation
from caims_evals.deepeval._judges import judges_for
from caims_evals.deepeval._results import FIELDS, OwnOutcome
from caims_evals.deepeval._sharing import run_of, verdicts_for

Judge = str | DeepEvalBaseLLM | ChatModel


class _Caims(OwnOutcome):
    """Not a DeepEval class itself, so that DeepEval does not wrap these methods in trace spans."""

    _conversational = False

    @takes_options
    def __init__(
        self,
        threshold: float | EllipsisType | None = ...,
        *,
        model: Judge | Sequence[Judge] | None = None,
        minimums: Mapping[str, float] | None = None,
        kpi: str | None = None,
        system_prompt: str | None = None,
        include_reason: bool = True,
        strict_mode: bool = False,
        async_mode: bool = True,
        verbose_mode: bool = False,
        flaky: bool = False,
        **options: Any,
    ) -> None:
        """Beside the arguments that the class describes, it takes the scoring options:"""
        # DeepEval copies a metric by passing these attributes back in, so each keeps its name.
        self.model: Any = model
        self.minimums, self.kpi, self.system_prompt = minimums, kpi, system_prompt
        self.include_reason, self.strict_mode = include_reason, strict_mode
        self.async_mode, self.verbose_mode, self.flaky = async_mode, verbose_mode, flaky
        vars(self).update(dict.fromkeys(OPTIONS) | options)
        settings, rubric = configure(**options)
        threshold = UnitLimits(scoring_of(rubric), threshold, minimums, kpi).threshold
        self.threshold = 1 if strict_mode else threshold
        self._scorer = scorer_for(judges_for(model, settings), settings, rubric, "Pass model=NAME")
        names = (one.name for one in self._scorer.models)
        self.evaluation_model: str | None = ", ".join("MOCK" if n == "mock" else n for n in names)

    @property
    def _unread(self) -> None:
        """DeepEval's cache takes these two names for its own types. A copy is made from `vars`."""

    rubric = criteria = _unread

    @property
    def __name__(self) -> str:
        title = "Conversational CAIMS" if self._conversational else "CAIMS"
        return f"{title} {self.kpi.upper()}" if self.kpi else title

    def _measure(self, test_case: Any, hosted: bool) -> Any:
        self._clear()
        return self._record(self._judge(run_of(self._scorer, hosted=hosted), test_case))

    async def _a_measure(self, test_case: Any, hosted: bool) -> Any:
        self._clear()
        run = run_of(self._scorer, hosted=hosted)
        judging = partial(self._judge, run, test_case)
        return self._record(await in_thread(judging, run.quota.workers()))

    def _clear(self) -> None:
        for name in FIELDS:
            setattr(self, name, None)

    def _judge(self, run: Scorer, test_case: Any) -> list[Verdict]:
        try:
            turns = every_turn if self._scorer.settings.scope == "turn" else whole_conversation
            read = turns if self._conversational else single_turn
            interactions = read(test_case, self.system_prompt)
            reader = (self.__name__, self.threshold, str(self.minimums))
            return verdicts_for(self._scorer, run, test_case, interactions, reader)
        except Exception as error:
            self.error = escape(str(error))  # or DeepEval would cache the row as a result
            if isinstance(error, TypeError):  # or it would take it for a signature and run again
                raise CaimsError(f"TypeError: {error}") from error
            raise

    def _record(self, verdicts: list[Verdict]) -> float | None:
        """Fill in the attributes that DeepEval reads. It takes all their text for markup."""
        self._clear()
        usage = total_usage(verdict.usage for verdict in verdicts)
        self.evaluation_cost: float | None = usage.cost_usd
        self.input_tokens, self.output_tokens = usage.input_tokens, usage.output_tokens
        logs = ",".join(verdict.model_dump_json() for verdict in verdicts).replace("[/", "[\\/")
        self.verbose_logs: str | None = f"[{logs}]" if self._conversational else logs
        if self.verbose_mode:
            print(self.verbose_logs)
        for verdict in verdicts:
            if problem := lacking(verdict, gated=self.threshold is not None or bool(self.minimums)):
                self.error, self.success = escape(_turn(verdict, len(verdicts)) + problem), False
                return None
        limits = UnitLimits(self._scorer.scoring, self.threshold, self.minimums, self.kpi)
        ranked = sorted((limits.passes(v), limits.value(v), i) for i, v in enumerate(verdicts))
        passed, _, worst = ranked[0]
        score = min(value for _, value, _ in ranked)
        self.score = score = 0.0 if self.strict_mode and score < 1 else score
        self.success = passed if self.threshold is not None or self.minimums else None
        keys = [*verdicts[worst].kpis, *verdicts[worst].subscores]
        self.score_breakdown: Any = {key: unit_figure(verdicts[worst], key) for key in keys}
        if self.include_reason:
            self.reason = escape(
                _turn(verdicts[worst], len(verdicts), " is the weakest")
                + limits.reason(verdicts[worst])
            )
        return score


def _turn(verdict: Verdict, turns: int, remark: str = "") -> str:
    """Name the turn of a conversation that a verdict is about."""
    if verdict.interaction is None or verdict.interaction.turn is None:
        return ""
    words = " ".join(verdict.interaction.response[:200].split())
    quote = words if len(words) <= 40 else f"{words[:40]}..."
    return f'Assistant turn {verdict.interaction.turn} of {turns} ("{quote}"){remark}. '


class CaimsMetric(_Caims, BaseMetric):
    """Scores an answer on the CAIMS rubric, as a behavioural proxy from 0 to 1, in one judge call.

    A judge's failure sets ``error`` and leaves ``score`` None. ``verbose_logs`` holds the whole
    verdict as JSON. The scoring options that ``__init__`` lists follow the ``CAIMS_*`` variables
    when left at None. A ``model`` in a case's metadata is checked against the judge.

    Args:
        threshold: The lowest passing score. Left out, it is the rubric's pass mark, which is 0.7
            by default. None only reports.
        model: One of our judge names, a ``DeepEvalBaseLLM``, or a list. A bare model name goes to
            the provider that is set up in DeepEval.
        minimums: Floors for KPIs and sub-scores, such as ``{"hallucination": 0.7}``.
        kpi: Report this KPI in place of the score. Such metrics share one call on a case.
        system_prompt: What the assistant was told, for which a test case has no field.
        strict_mode: Score 1 for a perfect answer and 0 for any other, at a threshold of 1.
    """

    def measure(self, test_case: LLMTestCase, *args: Any, **kwargs: Any) -> Any:
        return self._measure(test_case, hosted="_in_component" in kwargs)

    async def a_measure(self, test_case: LLMTestCase, *args: Any, **kwargs: Any) -> Any:
        return await self._a_measure(test_case, hosted="_in_component" in kwargs)


class ConversationalCaimsMetric(_Caims, BaseConversationalMetric):
    """Scores every assistant turn, and reports and passes on the lowest.

    With ``scope="conversation"``, one call judges them all together. The options are those of
    `CaimsMetric`. ``verbose_logs`` holds a JSON list of the verdicts.
    """

    _conversational = True

    def measure(self, test_case: ConversationalTestCase, *args: Any, **kwargs: Any) -> Any:
        return self._measure(test_case, hosted="_in_component" in kwargs)

    async def a_measure(self, test_case: ConversationalTestCase, *args: Any, **kwargs: Any) -> Any:
        return await self._a_measure(test_case, hosted="_in_component" in kwargs)
