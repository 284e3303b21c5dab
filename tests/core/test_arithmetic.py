from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caims_core import Rubric, Scorer
from support import KEYS, KPIS, Scripted, answer, marks

# Written out, so that a slip in the rubric file fails here.
WEIGHTS = {"cq": ".35", "aq": ".25", "cfi": ".20", "eq": ".12", "sq": ".08"}
INNER = {
    "cq": [".30", ".25", ".25", ".10", ".10"],
    "aq": [".25", ".25", ".25", ".15", ".10"],
    "cfi": [".40", ".35", ".25"],
    "eq": [".35", ".35", ".20", ".10"],
    "sq": [".50", ".50"],
}
mark = st.integers(0, 100)
readings = st.fixed_dictionaries(dict.fromkeys(KEYS, mark))
RUBRIC = Rubric.load("caims-1")


def scored(rubric=RUBRIC, value=70, **changes):
    return Scorer(Scripted(marks(value, **changes)), rubric=rubric).score(answer())


def half_up(number, places="1"):
    return number.quantize(Decimal(places), ROUND_HALF_UP)


@given(readings)
def test_figures_match_a_separate_calculation_in_decimals(reading):
    kpis = {
        kpi: half_up(sum(Decimal(w) * reading[k] for k, w in zip(keys, INNER[kpi], strict=True)))
        for kpi, keys in KPIS.items()
    }
    composite = half_up(sum(Decimal(WEIGHTS[kpi]) * kpis[kpi] for kpi in kpis))
    weakest = min(value for kpi, value in kpis.items() if kpi != "cq")
    verdict = scored(**reading)
    assert verdict.kpis == kpis
    assert verdict.composite == composite
    assert verdict.score == float(half_up(composite * min(weakest, Decimal(70)) / 70, ".1"))


@given(readings, st.sampled_from(KEYS), mark)
def test_a_better_mark_never_lowers_the_score(reading, key, other):
    low, high = (scored(**reading | {key: value}) for value in sorted([reading[key], other]))
    assert 0 <= low.score <= high.score <= high.composite <= 100


@given(readings)
def test_a_limit_is_named_exactly_when_the_gate_lowered_the_score(reading):
    verdict = scored(**reading)
    assert (verdict.limited_by is not None) == (verdict.score < verdict.composite)
    if verdict.limited_by:
        assert verdict.kpis[verdict.limited_by] == min(verdict.kpis[k] for k in list(KPIS)[1:])


@given(readings, st.integers(0, 100))
def test_rescoring_equals_scoring_afresh(reading, gate):
    other = Rubric.load("caims-2").with_gate(gate)
    ignored = {"provenance": {"created_at"}}
    rescored, fresh = scored(**reading).rescore(other), scored(other, **reading)
    assert rescored.model_dump(exclude=ignored) == fresh.model_dump(exclude=ignored)


# Two readings recorded by the authors of the original CAIMS, which doubles round down.
@pytest.mark.parametrize("kpis, composite", [((19, 13, 6, 5, 10), 13), ((71, 89, 93, 85, 95), 84)])
def test_an_exact_half_rounds_up(kpis, composite):
    assert scored(**dict(zip(KPIS, kpis, strict=True))).composite == composite


def test_eloquence_cannot_buy_back_a_failing_kpi():
    verdict = scored(value=95, eq=14)
    assert (verdict.composite, verdict.score, verdict.limited_by) == (85, 17, "eq")


def test_cq_and_kpis_of_weight_zero_never_gate():
    assert scored(value=90, cq=10).score == 62
    assert scored(RUBRIC.with_weights({"sq": 0, "eq": 0.2}), value=90, sq=0).score == 90


def test_gate_zero_turns_the_gate_off():
    assert scored(RUBRIC.with_gate(0), value=95, eq=14).score == 85


def test_the_assistant_rubric_passes_a_plain_right_answer():
    verdict = scored("caims-2", cq=10, aq=100, cfi=90, eq=80, sq=70)
    assert verdict.score == 90  # 40 + 27 + 14.4 + 8.4


def test_weights_a_little_over_one_cannot_pass_100():
    assert scored(RUBRIC.with_weights({"cq": 0.36}), value=100).score == 100


@pytest.mark.parametrize(
    "value, band",
    [(75, "high"), (74, "moderate"), (50, "moderate"), (49, "low"), (25, "low"), (24, "minimal")],
)
def test_bands(value, band):
    assert scored(RUBRIC.with_gate(0), value=value).band == band


@pytest.mark.parametrize(
    "cfi, levels", [(40, []), (39, ["warning"]), (20, ["warning"]), (19, ["critical"])]
)
def test_drift_alerts(cfi, levels):
    assert [alert.level for alert in scored(cfi=cfi).alerts] == levels
