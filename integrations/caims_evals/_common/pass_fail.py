"""Pass or fail on a scale of 0 to 1, with its reason: the same in DeepEval and promptfoo."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from caims_core import ConfigError, Rubric, Verdict
from caims_core._base.errors import choices
from caims_core._rubric.rubric import subscores_of
from caims_core._scoring import wording
from caims_core._scoring.assemble import EMPTY
from caims_core._scoring.verdict import is_borderline, missing_judges

DEFAULT_THRESHOLD = 0.5


@dataclass(frozen=True)
class Limits:
    threshold: float | None
    minimums: Mapping[str, float]
    kpi: str | None
    """The figure that the threshold applies to, in place of the score."""

    @classmethod
    def checked(cls, rubric: Rubric, threshold: Any, minimums: Any, kpi: Any = None) -> "Limits":
        minimums = {} if minimums is None else minimums
        if not isinstance(minimums, Mapping):
            raise ConfigError('minimums must map keys to floors, as in {"eq": 0.6}.')
        known = [*rubric.kpis, *subscores_of(rubric)]
        for key in (*minimums, *([] if kpi is None else [kpi])):
            if key not in known:
                raise ConfigError(f"Unknown KPI or sub-score {key!r}. {choices(key, known)}")
        floors = {key: on_unit_scale(f"The minimum for {key}", n) for key, n in minimums.items()}
        return cls(
            None if threshold is None else on_unit_scale("The threshold", threshold), floors, kpi
        )

    def value(self, verdict: Verdict) -> float:
        return figure(verdict, self.kpi)

    def passes(self, verdict: Verdict) -> bool:
        """An empty answer never passes, even at a threshold of 0."""
        empty = any(alert.kind == EMPTY for alert in verdict.alerts)
        reached = self.value(verdict) >= (self.threshold or 0)
        return reached and not empty and not self._missed_floors(verdict)

    def reason(self, verdict: Verdict) -> str:
        value = self.value(verdict)
        headline = f"Proxy {self.kpi.upper() if self.kpi else 'score'} {value:.4g}"
        if self.threshold is not None:
            outcome = "meets" if value >= self.threshold else "is under"
            headline += f" {outcome} the threshold of {self.threshold:g}"
        is_subscore = self.kpi in verdict.subscores
        is_close = not self.kpi and is_borderline(verdict, 100 * (self.threshold or 0))
        sentences = [
            f"{'MOCK: ' * verdict.provenance.mock}{headline}.",
            "Borderline: its readings fall on both sides." if is_close else None,
            *self._missed_floors(verdict),
            None if self.kpi else wording.limit_sentence(verdict),
            None if is_subscore else wording.cost_sentence(verdict, self.kpi),
            f"The judge: {verdict.explanation}"
            if verdict.readings and verdict.explanation
            else None,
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
            f"{key} {figure(verdict, key):.4g} is under its minimum of {floor:g}."
            for key, floor in self.minimums.items()
            if figure(verdict, key) < floor
        ]


def figure(verdict: Verdict, key: str | None = None) -> float:
    """Return the score, a KPI or a sub-score from 0 to 1, rounded so that 33.3 gives 0.333."""
    value = (verdict.kpis | verdict.subscores)[key] if key else verdict.score or 0
    return round(value / 100, 10)


def not_measured(verdict: Verdict) -> str | None:
    """Say why a gate cannot use a verdict: it has no score, or lacks a whole judge."""
    if verdict.score is not None and not missing_judges(verdict):
        return None
    lead = "Unscored." if verdict.score is None else "No verdict without the whole panel."
    return " ".join([lead, *wording.failure_sentences(verdict)])


def on_unit_scale(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ConfigError(f"{name} is {value!r}, but must be a number from 0 to 1.")
    if not 0 <= value <= 1:
        hint = f" For {value:g} of 100, write {value / 100:g}." if 1 < value <= 100 else ""
        raise ConfigError(f"{name} is {value:g}, but this host's scale is 0 to 1.{hint}")
    return float(value)
