"""Several judges and several samples."""

import pytest

from caims_core import ModelError, Rubric, Scorer
from support import CLAUDE, GPT, Scripted, answer, http_error, in_turn, marks

NO_GATE = Rubric.load("caims-1").with_gate(0)


def test_samples_are_separate_calls_even_with_the_cache_on(server, judge):
    server.script = in_turn(marks(50), marks(60), marks(70))
    for _ in range(2):
        verdict = Scorer(judge, samples=3, rubric=NO_GATE).score(answer())
        spread = verdict.spread
        assert (verdict.score, spread.n, spread.sd_within, spread.sd_between) == (60, 3, 10, None)
        assert (spread.ci_low, spread.ci_high) == pytest.approx((35.16, 84.84), abs=0.01)
    assert len(server.received) == 3


def test_one_reading_has_no_spread():
    assert Scorer("mock").score(answer()).spread is None


def test_a_failed_judge_gives_the_same_partial_result_in_any_order(server):
    replies = {"low": marks(20, explanation="Low."), "high": marks(80, explanation="High.")}
    server.script = lambda request: replies.get(request.body["model"], http_error(400, "No."))
    panel = ["anthropic/low", "openai/broken", "openai/high"]
    first, second = (Scorer(p, rubric=NO_GATE).score(answer()) for p in (panel, panel[::-1]))
    for field in ("status", "score", "kpis", "explanation", "spread", "alerts", "failures"):
        assert getattr(first, field) == getattr(second, field)
    assert (first.status, first.score) == ("partial", 50)
    assert first.alerts[0].message == (
        "The score rests on 2 of 3 readings. There is none from openai/broken."
    )


def test_noise_is_kept_apart_from_disagreement():
    def spread(first, second):
        judges = [Scripted(*map(marks, first), name="a"), Scripted(*map(marks, second), name="b")]
        return Scorer(judges, samples=2).score(answer()).spread

    steady, noisy = spread([70, 70], [90, 90]), spread([70, 90], [90, 70])
    assert (steady.sd_within, steady.sd_between) == (0, pytest.approx(200**0.5))
    assert (noisy.sd_within, noisy.sd_between) == (pytest.approx(200**0.5), 0)
    assert (steady.by_judge, steady.ci_low, steady.ci_high) == ({"a": 70, "b": 90}, 80, 80)


def test_single_readings_cannot_show_noise(server):
    spread = Scorer([CLAUDE, GPT]).score(answer()).spread
    assert (spread.sd_within, spread.ci_low, spread.sd_between) == (None, None, 0)


def test_a_judge_that_lost_samples_keeps_its_full_weight():
    lossy = Scripted(marks(100), ModelError("Down.", kind="down"), name="lossy")
    verdict = Scorer([lossy, Scripted(marks(70))], samples=3).score(answer())
    assert (verdict.status, verdict.score, verdict.subscores["synthesis"]) == ("partial", 85, 85)


def test_the_gate_applies_to_each_reading_before_the_mean():
    verdict = Scorer(Scripted(marks(100), marks(100, eq=49)), samples=2).score(answer())
    assert sorted(reading.score for reading in verdict.readings) == [63.7, 100]
    assert (verdict.score, verdict.kpis["eq"], verdict.limited_by) == (81.85, 74.5, "eq")
