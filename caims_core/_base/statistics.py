"""Estimates with 95% intervals. Too little data gives no number, and a reason."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import atanh, ceil, floor, sqrt, tanh

from caims_core._base.values import Saved
from caims_core._base.words import between, shown

FEWEST = 5
"""Fewer rows than this can all point one way by chance more often than one time in twenty."""
_FEWEST_IN_CLASS = 3
Z = 1.959963984540054


class Figure(Saved):
    """An estimate and its interval. Where either is None, ``reason`` says why."""

    value: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    n: int
    reason: str | None = None

    def told(self, form: str) -> str:
        if self.value is None:
            return f"not known ({self.reason})"
        return f"{shown(self.value, form)} ({between(self.ci_low, self.ci_high, form)})"


def too_few(n: int, unit: str = "rows", needed: int = FEWEST) -> Figure:
    return Figure(n=n, reason=f"too few {unit}: {n}, where {needed} are needed")


def t_quantile(degrees_of_freedom: float, probability: float = 0.975) -> float:
    """Return the multiple of a standard error that gives, by default, a 95% interval."""
    from scipy.special import stdtrit

    return float(stdtrit(degrees_of_freedom, probability))


def share(hits: float, n: int, unit: str = "rows") -> Figure:
    """A proportion with Wilson's interval. A tie, counted as half a hit, widens it both ways."""
    if n < FEWEST:
        return too_few(n, unit)
    low, high = wilson(floor(hits) / n, n)[0], wilson(ceil(hits) / n, n)[1]
    return Figure(value=hits / n, ci_low=low, ci_high=high, n=n)


def wilson(rate: float, n: float) -> tuple[float, float]:
    """Unlike scipy's, this takes an ``n`` that is not whole, as clustered rows need."""
    centre, scale = rate + Z**2 / (2 * n), 1 + Z**2 / n
    margin = Z * sqrt(rate * (1 - rate) / n + (Z / (2 * n)) ** 2)
    return (centre - margin) / scale if rate else 0, (centre + margin) / scale if rate < 1 else 1


def sign_test(wins: int, losses: int) -> float:
    """Return the one-sided chance of so many wins or more, if a win is as likely as a loss."""
    from scipy.special import bdtr

    return float(bdtr(losses, wins + losses, 0.5)) if wins else 1.0


def holm(p_values: Sequence[float], error_rate: float) -> list[bool]:
    """Say which tests are significant, when all of them share one error rate."""
    significant = [False] * len(p_values)
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        if p_values[place] > error_rate / (len(p_values) - rank):
            break
        significant[place] = True
    return significant


def rank_correlation(xs: Sequence[float], ys: Sequence[float]) -> Figure:
    """Spearman's rho, with the interval of Bonett and Wright (2000)."""
    from scipy.stats import spearmanr

    if (n := len(xs)) < FEWEST:
        return too_few(n)
    if len(set(xs)) == 1 or len(set(ys)) == 1:
        return Figure(n=n, reason="one side never varies")
    rho = float(spearmanr(xs, ys).statistic)
    edge = 1 - 12 / (n**3 - n)  # one swap from perfect, whose own interval would have no width
    centre = atanh(max(-edge, min(rho, edge)))
    margin = Z * sqrt((1 + rho**2 / 2) / (n - 3))
    low, high = min(tanh(centre - margin), rho), max(tanh(centre + margin), rho)
    return Figure(value=rho, ci_low=low, ci_high=high, n=n)


def area_under_curve(good: Sequence[float], bad: Sequence[float]) -> Figure:
    """The chance that a good row outscores a bad one, with ties as half.

    The interval is Newcombe's (2006) method 5, which keeps a width when the classes never overlap.
    """
    from scipy.optimize import brentq
    from scipy.stats import rankdata

    m, n = len(good), len(bad)
    if min(m, n) < _FEWEST_IN_CLASS:
        reason = too_few(min(m, n), "rows of the rarer label", _FEWEST_IN_CLASS).reason
        return Figure(n=m + n, reason=reason)
    area = float(rankdata([*good, *bad])[:m].sum() - m * (m + 1) / 2) / (m * n)

    def outside(a: float) -> float:
        spread = 1 + ((m + n) / 2 - 1) * ((1 - a) / (2 - a) + a / (1 + a))
        return abs(area - a) - Z * sqrt(a * (1 - a) * spread / (m * n))

    inner = min(max(area, 1e-9), 1 - 1e-9)
    low = 0 if area == 0 else brentq(outside, 0, inner)
    high = 1 if area == 1 else brentq(outside, inner, 1)
    return Figure(value=area, ci_low=low, ci_high=high, n=m + n)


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

    def share(self) -> Estimate:
        """Of values that are 0 or 1, with Wilson's interval. A cluster counts as fewer rows."""
        rate, size = self.total / UNIT / self.count, float(self.clusters)
        if 1 < size < self.count and (error := self.standard_error()):
            size = min(rate * (1 - rate) / error**2, self.count)
        return Estimate(rate, *wilson(rate, size))
