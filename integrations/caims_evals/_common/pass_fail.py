"""Pass or fail in a host, on that host's scale."""

import math
from collections.abc import Mapping
from typing import Any

from caims_core import ConfigError, Verdict
from caims_core._judge import Scoring, is_borderline, wording
from caims_core._runs import Limits, figure

PASSED = "passed"


class UnitLimits:
    """``kpi`` names the figure that the threshold applies to, in place of the score.

    A threshold of ``...`` is the rubric's pass mark, and None is no threshold.
    """

    def __init__(self, scoring: Scoring, threshold: Any, minimums: Any, kpi: Any = None) -> None:
        if not isinstance(minimums, Mapping | None):
            raise ConfigError('minimums must map keys to floors, as in {"eq": 0.6}.')
        given = (minimums or {}).items()
        floors = {key: 100 * on_unit_scale(f"The minimum for {key}", n) for key, n in given}
        self._minimums = Limits.of_rows(0, floors)
        if threshold is ...:
            threshold = scoring.pass_mark / 100
        self.threshold = None if threshold is None else on_unit_scale("The threshold", threshold)
        self.kpi, self._main = kpi, Limits.of_rows(0, {kpi or "score": 100 * (self.threshold or 0)})
        for limits in (self._minimums, self._main):
            limits.check_keys(scoring)

    def value(self, verdict: Verdict) -> float:
        return unit_figure(verdict, self.kpi or "score")

    def passes(self, verdict: Verdict) -> bool:
        return self._main.passes(verdict) and self._minimums.passes(verdict)

    def fails_at_any_threshold(self, verdict: Verdict) -> bool:
        return not self._minimums.passes(verdict)

    def reason(self, verdict: Verdict) -> str:
        value = self.value(verdict)
        headline = f"Proxy {self.kpi.upper() if self.kpi else 'score'} {value:.4g}"
        if self.threshold is not None:
            outcome = "is under" if self._main.missed(verdict) else "meets"
            headline += f" {outcome} the threshold of {self.threshold:g}"
        is_subscore = self.kpi in verdict.subscores
        is_close = not self.kpi and is_borderline(verdict, 100 * (self.threshold or 0))
        sentences = [
            f"{'MOCK: ' * verdict.provenance.mock}{headline}.",
            "Borderline: its readings fall on both sides." if is_close else None,
            *self._missed_floors(verdict),
            *wording.finding_sentences(verdict),
            None if self.kpi else wording.limit_sentence(verdict),
            None if is_subscore else wording.cost_sentence(verdict, self.kpi),
            wording.judge_sentence(verdict),
            *wording.citation_sentences(verdict),
            wording.tone_sentence(verdict),
            wording.spread_sentence(verdict),
            *(alert.message for alert in verdict.alerts),
            *verdict.caveats,
            verdict.disclaimer,
        ]
        return " ".join(dict.fromkeys(filter(None, sentences)))

    def _missed_floors(self, verdict: Verdict) -> list[str]:
        return [
            f"{key} {unit_figure(verdict, key):.4g} is under its minimum of "
            f"{self._minimums.floors.get(key, 0) / 100:g}."
            for key in self._minimums.missed(verdict)
        ]


def percent_limits(scoring: Scoring, threshold: Any, minimums: Any) -> Limits:
    """Return the limits of a host whose scale is 0 to 100."""
    if not isinstance(minimums, Mapping | None):
        raise ConfigError('minimums must map keys to floors, as in {"eq": 60}.')
    if PASSED in scoring.kpis:
        raise ConfigError(f"The pass rate is the value {PASSED!r}, which is also a KPI. Rename it.")
    floors = {k: on_scale(f"The minimum for {k}", n) for k, n in (minimums or {}).items()}
    limits = Limits.of_rows(None if threshold is None else on_scale("threshold", threshold), floors)
    limits.check_keys(scoring)
    return limits


def unit_figure(verdict: Verdict, key: str) -> float:
    """Return the score, a KPI or a sub-score from 0 to 1, rounded so that 33.3 gives 0.333."""
    return round(figure(verdict, key) / 100, 10)


def on_unit_scale(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ConfigError(f"{name} is {value!r}, but must be a number from 0 to 1.")
    if not 0 <= value <= 1:
        hint = f" For {value:g} of 100, write {value / 100:g}." if 1 < value <= 100 else ""
        raise ConfigError(f"{name} is {value:g}, but this host's scale is 0 to 1.{hint}")
    return float(value)


def on_scale(flag: str, given: object) -> float:
    try:
        value = float(str(given))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 100 or 0 < value < 1:
        hint = f": write {value * 100:g}" if 0 < value < 1 else ""
        raise ConfigError(f"{flag} takes a score from 0 to 100, not {given}{hint}.")
    return value
