"""Intervals at 99%, because five tests are run. They are closed forms, so scipy is not loaded."""

from collections import Counter
from collections.abc import Sequence
from math import hypot, sqrt
from typing import NamedTuple

Z = 2.576
_LEAST_EFFECT = 0.20


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def beats_control(self) -> bool:
        return round(self.value, 12) >= _LEAST_EFFECT and self.low > 0


def rate(outcomes: Sequence[bool]) -> float | None:
    return sum(outcomes) / len(outcomes) if outcomes else None


def wilson(outcomes: Sequence[bool]) -> Interval:
    p, n = sum(outcomes) / len(outcomes), len(outcomes)
    centre, margin = p + Z**2 / (2 * n), Z * sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
    return Interval(p, (centre - margin) / (1 + Z**2 / n), (centre + margin) / (1 + Z**2 / n))


def difference(first: Sequence[bool], second: Sequence[bool]) -> Interval | None:
    """The first rate less the second, with Newcombe's interval."""
    if not (first and second):
        return None
    a, b = wilson(first), wilson(second)
    d = a.value - b.value
    return Interval(
        d,
        d - hypot(a.value - a.low, b.high - b.value),
        d + hypot(a.high - a.value, b.value - b.low),
    )


def auroc(right: Sequence[int], wrong: Sequence[int]) -> Interval | None:
    """How often a right answer has the higher confidence, with Hanley and McNeil's interval."""
    if not (r := len(right)) or not (w := len(wrong)):
        return None
    pairs = ((a, b, m * n) for a, m in Counter(right).items() for b, n in Counter(wrong).items())
    area = sum(count * ((a > b) + (a == b) / 2) for a, b, count in pairs) / (r * w)
    spread = area * (1 - area) + (r - 1) * (area / (2 - area) - area**2)
    spread += (w - 1) * (2 * area**2 / (1 + area) - area**2)
    margin = Z * sqrt(max(spread / (r * w), 0))
    return Interval(area, max(area - margin, 0), min(area + margin, 1))
