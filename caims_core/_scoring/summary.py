"""Sums up a run one verdict at a time, without keeping the verdicts."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt

from caims_core._models.protocol import total_usage
from caims_core._scoring.figures import t_95
from caims_core._scoring.verdict import Verdict, missing_judges

_WEAKEST_KEPT = 5
_UNIT = 10**9  # sums are kept in whole billionths, so that a mean on a limit is exactly on it


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, which is None with fewer than two independent rows."""

    mean: float
    low: float | None
    high: float | None


class _Moments:
    """Sums over clusters, each given as the total of its values and their count."""

    def __init__(self) -> None:
        self.clusters = self.total = self.count = 0
        self.total_sq = self.product = self.count_sq = 0

    def change(self, total: int, count: int, sign: int) -> None:
        self.clusters += sign
        self.total += sign * total
        self.count += sign * count
        self.total_sq += sign * total * total
        self.product += sign * total * count
        self.count_sq += sign * count * count

    def estimate(self) -> Estimate:
        exact = Fraction(self.total, self.count)
        mean = round(float(exact / _UNIT), 8)
        if self.clusters < 2:
            return Estimate(mean, None, None)
        residual = self.total_sq - 2 * exact * self.product + exact * exact * self.count_sq
        error = sqrt(residual * self.clusters / (self.clusters - 1)) / self.count / _UNIT
        margin = t_95(self.clusters - 1) * error
        return Estimate(mean, max(mean - margin, 0), min(mean + margin, 100))


class Summary:
    """Means leave out unscored rows, so they are always shown with ``scored`` of ``rows``."""

    def __init__(self) -> None:
        self.rows = self.scored = self.partial = self.judge_missing = self.truncated = 0
        self.readings = self.cached = 0
        self.first: Verdict | None = None
        self.usage = total_usage([])
        self.failures: Counter[str] = Counter()
        """Rows that lost a reading, by cause."""
        self.failure_examples: dict[str, str] = {}
        self.alerts: Counter[str] = Counter()
        self.bands: Counter[str] = Counter()
        self.caveats: Counter[str] = Counter()
        self.weakest: list[Verdict] = []
        self._moments: dict[str, _Moments] = defaultdict(_Moments)
        self._subscores: Counter[str] = Counter()
        self._conversations: dict[str, tuple[int, ...]] = {}

    @property
    def unscored(self) -> int:
        return self.rows - self.scored

    def add(self, verdict: Verdict) -> None:
        self.first = self.first or verdict
        self.rows += 1
        self.partial += verdict.status == "partial"
        self.truncated += verdict.provenance.truncated
        self.readings += len(verdict.readings)
        self.cached += sum(reading.cached for reading in verdict.readings)
        self.usage = total_usage([self.usage, verdict.usage])
        self.failures.update({failure.kind for failure in verdict.failures})
        for failure in verdict.failures:
            self.failure_examples.setdefault(failure.kind, f"{verdict.id}: {failure.message}")
        self.alerts.update({alert.kind for alert in verdict.alerts})
        self.caveats.update(verdict.caveats)
        if verdict.score is not None:
            self._add_scored(verdict, verdict.score)

    def estimate(self, key: str = "score") -> Estimate | None:
        """Return the mean of the score or a KPI. The turns of one conversation are one cluster."""
        return self._moments[key].estimate() if key in self._moments else None

    def mean(self, key: str) -> float | None:
        """Return the mean of the score, a KPI or a sub-score."""
        if key in self._subscores:
            return round(self._subscores[key] / self.scored / _UNIT, 8)
        estimate = self.estimate(key)
        return None if estimate is None else estimate.mean

    def _add_scored(self, verdict: Verdict, score: float) -> None:
        self.scored += 1
        self.judge_missing += bool(missing_judges(verdict))
        self.bands[str(verdict.band)] += 1
        self.weakest = sorted([*self.weakest, verdict], key=lambda v: v.score or 0)[:_WEAKEST_KEPT]
        self._subscores.update({k: round(v * _UNIT) for k, v in verdict.subscores.items()})
        figures = {"score": score, **verdict.kpis}
        conversation = verdict.interaction and verdict.interaction.conversation_id
        count, *totals = self._conversations.get(conversation or "", (0,) * (len(figures) + 1))
        for index, (key, value) in enumerate(figures.items()):
            if count:
                self._moments[key].change(totals[index], count, -1)
            totals[index] += round(value * _UNIT)
            self._moments[key].change(totals[index], count + 1, +1)
        if conversation:
            self._conversations[conversation] = (count + 1, *totals)
