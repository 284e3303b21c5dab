"""Looks for a threshold that follows the labels better, and tests it on other rows."""

import random
from statistics import fmean, variance

from caims_core._base.statistics import Figure, share, too_few
from caims_core._base.values import Saved
from caims_core.trust._confusion import reaches

_FEWEST_TO_SPLIT, _FEWEST_TO_RECOMMEND = 6, 15
_FOLDS = 5
_STANDARD_ERRORS = 2


class Threshold(Saved):
    """Chosen on one half of the rows for balanced accuracy. The figures are from the other half.

    This describes how well a figure separates the labels. It is no recommendation.
    """

    value: float | None = None
    """A row at or over this is taken to be good."""
    accuracy: Figure
    good_passed: Figure | None = None
    bad_stopped: Figure | None = None


def split_half(good: list[float], bad: list[float], seed: int) -> Threshold:
    if (rarer := min(len(good), len(bad))) < _FEWEST_TO_SPLIT:
        return Threshold(accuracy=too_few(rarer, "rows of the rarer label", _FEWEST_TO_SPLIT))
    good, bad = _shuffled(good, bad, seed)
    cut = _best_cut(good[::2], bad[::2])
    passed, stopped = [v >= cut for v in good[1::2]], [v < cut for v in bad[1::2]]
    return Threshold(
        value=cut,
        accuracy=share(sum(passed + stopped), len(passed + stopped)),
        good_passed=share(sum(passed), len(passed)),
        bad_stopped=share(sum(stopped), len(stopped)),
    )


def recommendation(
    good: list[float], bad: list[float], in_use: float, seed: int
) -> tuple[float | None, str]:
    """Return a threshold only if choosing one clearly wins under cross-validation, and say why."""
    if (rarer := min(len(good), len(bad))) < _FEWEST_TO_RECOMMEND:
        return None, (
            f"testing another needs {_FEWEST_TO_RECOMMEND} rows with each label, and one label "
            f"has {rarer}"
        )
    good, bad = _shuffled(good, bad, seed)
    gains: tuple[list[int], list[int]] = [], []
    for fold in range(_FOLDS):
        rest = ([v for n, v in enumerate(side) if n % _FOLDS != fold] for side in (good, bad))
        cut = _best_cut(*rest)
        for gained, side, sign in zip(gains, (good, bad), (1, -1), strict=True):
            gained += [sign * (reaches(v, cut) - reaches(v, in_use)) for v in side[fold::_FOLDS]]
    gain = fmean(map(fmean, gains))
    error = sum(variance(gained) / len(gained) for gained in gains) ** 0.5 / 2
    if gain <= _STANDARD_ERRORS * error:
        return None, "no other does clearly better under cross-validation"
    return _best_cut(good, bad), (
        f"under cross-validation, it raises the balanced accuracy by {100 * gain:.0f} points"
    )


def _shuffled(good: list[float], bad: list[float], seed: int) -> list[list[float]]:
    shuffler = random.Random(seed)
    return [sorted(side, key=lambda _: shuffler.random()) for side in (good, bad)]


def _best_cut(good: list[float], bad: list[float]) -> float:
    import numpy as np

    levels = np.unique([*good, *bad])
    cuts = np.concatenate([levels[:1], (levels[:-1] + levels[1:]) / 2])
    below_good, below_bad = (np.searchsorted(sorted(s), cuts) / len(s) for s in (good, bad))
    return float(cuts[np.argmax(below_bad - below_good)])
