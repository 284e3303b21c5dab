"""Validates a judge by scoring the labelled rows anew, with and without any precedents."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from caims_core._base.interaction import Interaction
from caims_core._judge.scorer import Scorer
from caims_core._judge.verdict import Verdict
from caims_core._models.plan import Plan, plan_of
from caims_core.trust._labels import Joined
from caims_core.trust._validation import (
    NOT_THE_RUN,
    Validation,
    corrected_rate,
    threshold_for,
    validation_of,
)


class LabelledRows:
    def __init__(self, scorer: Scorer, rows: Sequence[Interaction], joined: Joined) -> None:
        places = [n for n, value in enumerate(joined.labels.values) if value is not None]
        self.rows, self._all = [rows[place] for place in places], joined
        self._joined = replace(
            joined,
            labels=replace(joined.labels, values=[joined.labels.values[n] for n in places]),
            notes={new: joined.notes.get(old, "") for new, old in enumerate(places)},
        )
        self._runs = [scorer.for_run(hide_own_labels=True)]
        if scorer.settings.precedents:
            settings = scorer.settings.model_copy(update={"precedents": ()})
            plain = Scorer(scorer.models, rubric=scorer.rubric, settings=settings)
            self._runs.append(plain.for_run(scorer.quota))

    def plan(self, *, in_batches: bool) -> Plan:
        calls = (call for run in self._runs for call in run.calls(self.rows))
        return plan_of(self._runs[0].caller, calls, in_batches=in_batches)

    def validate(
        self,
        score: Callable[[Scorer], list[Verdict]],
        label: str,
        threshold: float | None,
        saved: Sequence[Verdict] | None,
    ) -> Validation:
        """``saved`` holds an earlier verdict on every row, which weights the failure rate."""
        verdicts, *plain = map(score, self._runs)
        result = validation_of(
            verdicts, self._joined, label, threshold, without_precedents=next(iter(plain), None)
        )
        is_sample = len(self.rows) < len(self._all.labels.values)
        if result.confusion is None or not is_sample:
            return result
        if saved is not None:
            in_use = threshold_for(saved[0], self._all, threshold)
            return result.model_copy(update=corrected_rate(saved, self._all, in_use))
        unknown = {"failure_rate": None, "failure_rate_reason": NOT_THE_RUN}
        return result.model_copy(update=unknown) if self._all.thresholds else result
