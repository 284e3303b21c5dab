"""Pass rates before and after, for a whole run and for its groups, and which groups fell."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from math import hypot
from typing import Any

from caims_core._base.statistics import Moments, Z, holm, sign_test
from caims_core._base.values import Saved, Text
from caims_core._base.words import clipped
from caims_core._runs.groups import NO_GROUP
from caims_core.trust._runs import ComparedRow

_Side = Sequence[tuple[str, bool]]
"""Each row's conversation, and whether the row passes."""


class RateChange(Saved):
    """Counts of rows, and the change in the share that passes, from -1 to 1."""

    base_passed: int
    base_rows: int
    new_passed: int
    new_rows: int
    change: float | None = None
    """None if one run has no such row."""
    ci_low: float | None = None
    """With ``ci_high``, the 95% interval, in which a conversation is one cluster."""
    ci_high: float | None = None

    def with_interval(self) -> tuple[float, float, float]:
        return self.change or 0, self.ci_low or 0, self.ci_high or 0


class Slice(RateChange):
    """The rows that have one value in one field. Those that lack the field are ``(none)``."""

    field: str
    value: Text
    p_value: float
    """Of an exact one-sided test for a fall, before Holm's rule."""
    fell: bool = False
    """Whether it fell beyond chance. All the groups share an error rate of 2.5%."""
    too_small: bool = False
    """Whether no fall at all could be told from chance."""

    def __str__(self) -> str:
        return (
            f"{self.field} {clipped(self.value, 60)} went from {self.base_passed:,} of "
            f"{self.base_rows:,} passing to {self.new_passed:,} of {self.new_rows:,}"
        )


class FoundSlice(Slice):
    """A group that fell beyond chance, in a field that was not asked for."""


def rate_change(before: _Side, after: _Side, paired: bool) -> RateChange:
    """The interval adds one made-up cluster of each extreme, so that it always has a width."""
    passed = [sum(passes for _, passes in side) for side in (before, after)]
    counts = RateChange(
        base_passed=passed[0], base_rows=len(before), new_passed=passed[1], new_rows=len(after)
    )
    if not (before and after):
        return counts
    change = passed[1] / len(after) - passed[0] / len(before)
    if paired:
        moments = Moments.of([*_clusters(_changes(before, after)), [1], [-1]])
        centre, error = moments.mean(), moments.standard_error()
    else:
        old, new = (Moments.of([*_clusters(side), [0], [1]]) for side in (before, after))
        centre, error = new.mean() - old.mean(), hypot(old.standard_error(), new.standard_error())
    low, high = min(centre - Z * error, change), max(centre + Z * error, change)
    return counts.model_copy(
        update={"change": change, "ci_low": max(low, -1), "ci_high": min(high, 1)}
    )


def slices_of(
    base: Sequence[ComparedRow],
    new: Sequence[ComparedRow],
    fields: Sequence[str],
    threshold: float,
    error_rate: float,
    paired: bool,
) -> list[Slice]:
    """The largest falls come first.

    A paired row keeps the group that it had in the base run, since its new answer may move it.
    """
    slices, least = [], []
    for field in fields:
        groups: dict[str, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
        for side, rows in enumerate((base, new)):
            for place, row in enumerate(rows):
                first, second = (base[place], new[place]) if paired else (row, row)
                value = first.groups.get(field) or second.groups.get(field, NO_GROUP)
                groups[value][side].append((first.cluster, row.passes(threshold)))
        for value, (before, after) in groups.items():
            p_value, smallest = (_sign_test if paired else _fisher_test)(before, after)
            rates = rate_change(before, after, paired).model_dump()
            slices.append(Slice(field=field, value=value, p_value=p_value, **rates))
            least.append(smallest)
    fell = holm([one.p_value for one in slices], error_rate)
    marked = [
        one.model_copy(
            update={"fell": did, "too_small": not did and smallest > error_rate / len(slices)}
        )
        for one, did, smallest in zip(slices, fell, least, strict=True)
    ]
    return sorted(marked, key=lambda one: (not one.fell, one.change or 0, one.field, one.value))


def _clusters(rows: Iterable[tuple[str, int]]) -> list[list[int]]:
    grouped: dict[str, list[int]] = defaultdict(list)
    for cluster, value in rows:
        grouped[cluster].append(value)
    return list(grouped.values())


def _changes(before: _Side, after: _Side) -> Iterator[tuple[str, int]]:
    return ((name, now - was) for (name, was), (_, now) in zip(before, after, strict=True))


def _sign_test(before: _Side, after: _Side) -> tuple[float, float]:
    """Return p, and the smallest p that so many conversations could give."""
    net = list(map(sum, _clusters(_changes(before, after))))
    return sign_test(sum(n < 0 for n in net), sum(n > 0 for n in net)), 0.5 ** len(net)


def _fisher_test(before: _Side, after: _Side) -> tuple[float, float]:
    """As `_sign_test`. A conversation passes if all its rows do."""
    from scipy.stats import hypergeom

    old, new = (list(map(all, _clusters(side))) for side in (before, after))
    if not (old and new):
        return 1, 1
    total = len(old) + len(new)
    p_value = hypergeom.cdf(sum(new), total, sum(old) + sum(new), len(new))
    return float(p_value), float(hypergeom.pmf(0, total, len(old), len(new)))
