"""The statistics, against published worked examples."""

from math import sqrt

import pytest
from pytest import approx

from caims_core._base.statistics import Z, area_under_curve, rank_correlation, share
from caims_core.trust import compare
from caims_core.trust._agreement import icc_2_1, krippendorff_alpha
from trust_support import run_of


def test_icc_on_shrout_and_fleiss_1979():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert icc_2_1(table) == approx(0.29, abs=0.005)


def test_interval_alpha_on_krippendorff_2011_with_missing_ratings():
    units = "111 2232 3333 3333 2222 1234 4444 1121 2222 555 11 3"
    assert krippendorff_alpha([[*map(int, u)] for u in units.split()]) == approx(0.849, abs=5e-4)


def test_the_paired_interval_on_students_sleep_data():
    first = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
    second = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]
    found = (
        compare(*(run_of([50 + x for x in run]) for run in (first, second))).comparisons[0].score
    )
    assert (found.diff, found.ci_low, found.ci_high) == approx((1.58, 0.7001, 2.4599), abs=1e-4)
    assert found.detectable == approx((2.262 + 0.883) * 1.230 / sqrt(10), abs=1e-3)


@pytest.mark.parametrize("hits, n, low, high", [(81, 263, 0.2553, 0.3662), (0, 20, 0, 0.1611)])
def test_wilsons_interval_on_newcombe_1998(hits, n, low, high):
    assert (share(hits, n).ci_low, share(hits, n).ci_high) == approx((low, high), abs=1e-4)


def test_auc_on_hanley_and_mcneil_1982():
    def ratings(*counts):
        return [rating for rating, count in enumerate(counts) for _ in range(count)]

    found = area_under_curve(ratings(3, 2, 2, 11, 33), ratings(33, 6, 6, 11, 2))
    assert found.value == approx(0.893, abs=5e-4)
    assert (found.ci_high - found.ci_low) / (2 * Z) == approx(0.032, abs=0.002)  # their error


def test_spearman_and_its_interval_by_the_formulas():
    found = rank_correlation(range(10), [2, 0, 1, 5, 3, 4, 9, 6, 8, 7])  # squared gaps sum to 26
    assert found.value == approx(1 - 6 * 26 / (10 * 99))
    assert (found.ci_low, found.ci_high) == approx((0.3515, 0.9700), abs=1e-4)


def test_a_perfect_small_sample_is_not_certain_and_a_tiny_one_gives_no_number():
    for perfect in [rank_correlation(range(6), range(6)), area_under_curve([4, 5, 6], [1, 2, 3])]:
        assert perfect.value == approx(1)
        assert perfect.ci_low < 0.7
    for figure in [
        rank_correlation([1, 2, 3], [1, 2, 3]),
        rank_correlation([1] * 9, range(9)),
        area_under_curve([9] * 20, [1]),
        share(3, 3),
    ]:
        assert (figure.value, figure.ci_low, bool(figure.reason)) == (None, None, True)
