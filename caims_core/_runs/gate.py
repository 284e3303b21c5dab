"""Whether a whole run passes its limits."""

import math
from collections.abc import Iterator
from fractions import Fraction

from caims_core._base.words import count
from caims_core._judge.verdict import Verdict, is_borderline
from caims_core._runs.limits import Check, Limits, evidence_checks
from caims_core._runs.summary import Summary


class RunGate:
    """Applies limits to a run, one verdict at a time."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.summary = limits, Summary(limits)
        self._borderline, self._mark = 0, 0.0

    def add(self, verdict: Verdict) -> None:
        self.summary.add(verdict)
        self._mark = self.limits.for_a_row(verdict.provenance.scoring)["score"]
        self._borderline += is_borderline(verdict, self._mark)

    def remarks(self) -> Iterator[str]:
        if skipped := self.summary.skipped.rows:
            yield f"{count(skipped, 'invalid row')} skipped."
        if self._borderline:
            rows = count(self._borderline, "row")
            yield f"Borderline: {rows} with readings on both sides of {self._mark:g}."

    def checks(self) -> Iterator[Check]:
        summary = self.summary
        if summary.scored:
            yield from self._means()
            yield from () if self.limits.pass_rate is None else self._rate()
        if summary.first is not None:
            is_gated = bool(self.limits.floors) or self.limits.pass_rate is not None
            lost = {"unscored": summary.unscored, **(summary.gaps if is_gated else {})}
            left_out = {"skipped as invalid": summary.skipped.rows * is_gated}
            yield from evidence_checks(summary.rows, lost, left_out, self.limits.allowance)

    def _means(self) -> Iterator[Check]:
        for key, floor in self.limits.floors.items():
            met = (mean := self.summary.mean(key) or 0) >= floor
            shown = f"{mean:.4g}" if (float(f"{mean:.4g}") >= floor) == met else str(mean)
            yield Check(
                met, f"The mean {key}, {shown}, {'meets' if met else 'is under'} {floor:g}."
            )

    def _rate(self) -> Iterator[Check]:
        rate, passed = self.limits.pass_rate or 0, self.summary.outcomes.passed
        if (rows := self.summary.outcomes.decided) and (first := self.summary.first):
            met = passed >= Fraction(str(rate)) * rows
            limits = self.summary.outcomes.conditions(first.provenance.scoring)
            share = f"{math.floor(1000 * passed / rows) / 10:g}%"
            outcome = f"{'meets' if met else 'is under'} {100 * rate:g}%"
            yield Check(met, f"{passed:,} of {rows:,} rows reach {limits}: {share} {outcome}.")
