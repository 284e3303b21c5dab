"""Agreement between judges. Ranking alike and scoring alike are kept apart."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean

from caims_core._base.values import Saved

_FEWEST_ITEMS = 3


class Agreement(Saved):
    """Over the means of the ``n`` items that every judge scored."""

    n: int
    means: dict[str, float]
    """Each judge's mean over those items."""
    mean_abs_diff: float | None = None
    """Averaged over every two judges, as ``pearson`` is."""
    offset: float | None = None
    """How far the most generous judge's mean lies above the harshest's."""
    pearson: float | None = None
    alpha: float | None = None
    """Krippendorff's, for interval data. It also uses items that only some of the judges scored."""
    icc: float | None = None
    """ICC(2,1): absolute agreement of single judges."""
    reason: str | None = None
    """Why some figures are None."""


def agreement_of(items: Sequence[Mapping[str, float]], judges: Sequence[str]) -> Agreement:
    """``items`` holds, for each item, the mean from each judge that scored it."""
    rows = [[item[judge] for judge in judges] for item in items if len(item) == len(judges)]
    if not rows:
        return Agreement(n=0, means={}, reason="no item was scored by every judge")
    columns = list(zip(*rows, strict=True))
    means = dict(zip(judges, map(fmean, columns), strict=True))
    plain = Agreement(
        n=len(rows),
        means=means,
        mean_abs_diff=fmean(abs(a - b) for row in rows for a, b in combinations(row, 2)),
        offset=max(means.values()) - min(means.values()),
    )
    if len(rows) < _FEWEST_ITEMS:
        return plain.model_copy(update={"reason": f"fewer than {_FEWEST_ITEMS} items"})
    alpha = krippendorff_alpha([list(item.values()) for item in items])
    rest: dict[str, object] = {"alpha": alpha, "icc": icc_2_1(rows)}
    if any(len(set(column)) == 1 for column in columns):
        return plain.model_copy(update=rest | {"reason": "a judge gave every item the same score"})
    from scipy.stats import pearsonr

    pearson = fmean(pearsonr(a, b).statistic for a, b in combinations(columns, 2))
    return plain.model_copy(update=rest | {"pearson": pearson})


def krippendorff_alpha(units: Sequence[Sequence[float]]) -> float | None:
    rated = [unit for unit in units if len(unit) > 1]
    values = [value for unit in rated for value in unit]
    if len(rated) < 2 or len(set(values)) == 1:
        return None
    # The squared differences of m values' ordered pairs sum to 2m times their sum of squares.
    observed = sum(len(unit) * _squares(unit) / (len(unit) - 1) for unit in rated)
    return 1 - observed / (len(values) * _squares(values) / (len(values) - 1))


def icc_2_1(rows: Sequence[Sequence[float]]) -> float | None:
    n, k = len(rows), len(rows[0])
    between_rows = k * _squares([fmean(row) for row in rows])
    between_columns = n * _squares([fmean(column) for column in zip(*rows, strict=True)])
    residual = _squares([value for row in rows for value in row]) - between_rows - between_columns
    msr, msc, mse = between_rows / (n - 1), between_columns / (k - 1), residual / (n - 1) / (k - 1)
    scale = msr + (k - 1) * mse + k * (msc - mse) / n
    return (msr - mse) / scale if scale > 1e-9 else None


def _squares(values: Sequence[float]) -> float:
    mean = fmean(values)
    return sum((value - mean) ** 2 for value in values)
