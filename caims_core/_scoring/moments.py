"""Means and their intervals from running sums, where rows can come in clusters."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import sqrt

from caims_core._base.statistics import t_quantile

_FEWEST_TO_AGREE = 5  # fewer rows can be equal by luck, which would give an interval of no width
UNIT = 10**9  # sums are kept in whole billionths, so that a mean on a limit is exactly on it


@dataclass(frozen=True)
class Estimate:
    """A mean and its 95% interval, which is None with too few independent rows."""

    mean: float
    low: float | None
    high: float | None


class Moments:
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

    @classmethod
    def of(cls, clusters: Iterable[Sequence[float]]) -> "Moments":
        moments = cls()
        for values in clusters:
            moments.change(sum(round(value * UNIT) for value in values), len(values), +1)
        return moments

    def mean(self) -> float:
        return round(float(Fraction(self.total, self.count) / UNIT), 8)

    def standard_error(self) -> float:
        """The cluster-robust one, which is the usual one when every cluster has one value."""
        mean = Fraction(self.total, self.count)
        residual = self.total_sq - 2 * mean * self.product + mean * mean * self.count_sq
        return sqrt(residual * self.clusters / (self.clusters - 1)) / self.count / UNIT

    def estimate(self) -> Estimate:
        mean = self.mean()
        error = self.standard_error() if self.clusters > 1 else 0
        if not error and self.clusters < _FEWEST_TO_AGREE:
            return Estimate(mean, None, None)
        margin = t_quantile(self.clusters - 1) * error
        return Estimate(mean, max(mean - margin, 0), min(mean + margin, 100))
