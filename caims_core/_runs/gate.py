"""Whether a whole run passes its limits."""

import math
from collections import defaultdict
from collections.abc import Iterator
from fractions import Fraction

from caims_core._base.words import clipped, count
from caims_core._judge.verdict import Verdict, is_borderline
from caims_core._runs.groups import group_of
from caims_core._runs.limits import Check, Limits, evidence_checks
from caims_core._runs.selection import selection_checks
from caims_core._runs.summary import Means, Summary


class RunGate:
    """Applies limits to a run, one verdict at a time."""

    def __init__(self, limits: Limits, group_by: str | None = None) -> None:
        self.limits, self.summary, self.group_by = limits, Summary(limits), group_by
        self.groups: dict[str, Means] = defaultdict(lambda: Means(limits))
        self._borderline, self._mark = 0, 0.0

    def add(self, verdict: Verdict) -> None:
        self.summary.add(verdict)
        if self.group_by:
            self.groups[group_of(verdict, self.group_by)].add(verdict)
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
            yield from () if self.limits.group_pass_rate is None else self._group_rates()
        if summary.first is not None:
            is_gated = bool(self.limits.floors) or self.limits.counts_rows
            lost = {"unscored": summary.unscored, **(summary.gaps if is_gated else {})}
            left_out = {"skipped as invalid": summary.skipped.rows * is_gated}
            yield from selection_checks(summary.caveats) if is_gated else ()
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

    def _group_rates(self) -> Iterator[Check]:
        rate, field = self.limits.group_pass_rate or 0, self.group_by
        groups = {name: group.outcomes for name, group in self.groups.items()}
        under = [(n, o) for n, o in groups.items() if o.passed < Fraction(str(rate)) * o.decided]
        under.sort(key=lambda one: one[1].passed / one[1].decided)
        if under:
            told = [f"{clipped(n, 60)} ({o.passed:,} of {o.decided:,})" for n, o in under[:10]]
            told += [f"and {len(under) - 10:,} more"] * (len(under) > 10)
            yield Check(False, f"By {field}, under {100 * rate:g}% pass in {', '.join(told)}.")
        else:
            yield Check(True, f"By {field}, at least {100 * rate:g}% pass in every group.")
        if empty := [name for name, outcomes in groups.items() if not outcomes.decided]:
            lost = f"By {field}, no row was judged in {clipped(', '.join(empty), 300)}"
            yield Check(False, f"{lost}, so the exit code is 3.", True)
