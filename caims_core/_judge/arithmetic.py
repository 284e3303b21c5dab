"""From one reading's sub-scores to its KPIs, composite and score.

Everything is exact. In doubles, some sums that end in exactly .5 land just under it and round down.
"""

import hashlib
import json
import reprlib
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from math import lcm
from operator import mul
from typing import Any, Literal

from pydantic import Field, model_validator

from caims_core._base.errors import choices
from caims_core._base.values import Saved

Band = Literal["high", "moderate", "low", "minimal"]
_BAND_FLOORS: dict[Band, int] = {"high": 75, "moderate": 50, "low": 25}


class KpiScoring(Saved):
    """How one KPI is made and what it counts for."""

    label: str
    weight: float
    gates: bool
    subscores: dict[str, float]
    """Each sub-score's weight within the KPI."""
    subscore_labels: dict[str, str] = Field(default_factory=dict)
    """Each sub-score in plain words."""


class Scoring(Saved):
    """All the rules between readings and a verdict, saved so that no rubric file is needed."""

    kpis: dict[str, KpiScoring]
    gate: float
    citation_cap: float = 35
    strict_citations: bool = False
    cfi_warning: float = 40
    cfi_critical: float = 20
    findings: dict[str, float] | None = None
    """The factors, by severity or by ``KIND.SEVERITY``. None if no findings were asked for."""
    pass_mark: float = 70
    """The lowest score that passes. Results saved without it have 70, or 50 with no findings."""

    @model_validator(mode="before")
    @classmethod
    def _pass_mark_as_saved(cls, data: Any) -> Any:
        has_no_findings = isinstance(data, dict) and not data.get("findings")
        return {"pass_mark": 50, **data} if has_no_findings else data

    @property
    def weighs_findings(self) -> bool:
        return any(factor < 1 for factor in (self.findings or {}).values())

    def subscore_keys(self) -> list[str]:
        return [key for kpi in self.kpis.values() for key in kpi.subscores]

    def gating_keys(self) -> list[str]:
        return [key for key, kpi in self.kpis.items() if kpi.gates and kpi.weight > 0]

    def digest(self) -> str:
        """Return a hash of the weights, gates and factors."""
        kpis = {key: [kpi.weight, kpi.gates, kpi.subscores] for key, kpi in self.kpis.items()}
        text = json.dumps([kpis, self.gate, *filter(None, [self.findings])], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Figures:
    kpis: dict[str, int]
    composite: int
    score: Fraction


def from_subscores(subscores: Mapping[str, int], scoring: Scoring, factor: float = 1) -> Figures:
    kpis = {key: _weighted(subscores, kpi.subscores) for key, kpi in scoring.kpis.items()}
    return from_kpis(kpis, scoring, factor)


def from_kpis(kpis: Mapping[str, int], scoring: Scoring, factor: float = 1) -> Figures:
    """``factor`` is that of the worst finding."""
    composite = _weighted(kpis, {key: kpi.weight for key, kpi in scoring.kpis.items()})
    weakest = min((kpis[key] for key in scoring.gating_keys()), default=100)
    score = Fraction(composite)
    if weakest < scoring.gate or factor < 1:
        gated = score * weakest / _exact(scoring.gate) if weakest < scoring.gate else score
        score = Fraction(half_up(10 * gated * _exact(factor)), 10)
    return Figures(dict(kpis), composite, score)


def band_of(score: float) -> Band:
    return next((band for band, floor in _BAND_FLOORS.items() if score >= floor), "minimal")


def _weighted(values: Mapping[str, int], weights: Mapping[str, float]) -> int:
    """Return the weighted mean, rounded half up. Weights that sum to 0.99 are scaled to 1."""
    shares = _whole_shares(tuple(weights.values()))
    total = sum(map(mul, map(values.__getitem__, weights), shares))
    return half_up(total, sum(shares))


@lru_cache(maxsize=256)
def _whole_shares(weights: tuple[float, ...]) -> tuple[int, ...]:
    exact = [_exact(weight) for weight in weights]
    unit = lcm(*(weight.denominator for weight in exact))
    return tuple(int(weight * unit) for weight in exact)


def _exact(number: float) -> Fraction:
    return Fraction(repr(number))  # the decimal that was written, not the nearest double


def half_up(value: Fraction | int, divisor: int = 1) -> int:
    return (2 * value + divisor) // (2 * divisor)


SEVERITIES = ("critical", "major", "minor")
KINDS = tuple(
    "wrong unsupported contradiction bad_source broken_instruction wrong_action incomplete "
    "off_topic filler needless_refusal steering".split()
)
USUAL_FACTORS = {"critical": 0.2, "major": 0.45, "minor": 1.0}
UNMET = "unmet_criterion"
"""The kind of the finding that we add for a criterion that the judge says is not met."""
FindingRules = dict[str, float | dict[str, float]]
"""A rubric's ``[findings]``: a factor for each severity, and for a kind one factor or a table."""


def checked_rules(rules: Any) -> Any:
    if not isinstance(rules, Mapping):
        raise ValueError("it should be a table, as in [findings] and then major = 0.45")
    for name, value in rules.items():
        _check_key(name, (*SEVERITIES, *KINDS, UNMET))
        is_table = name not in SEVERITIES and isinstance(value, Mapping)
        for key, factor in value.items() if is_table else [(name, value)]:
            _check_key(key, SEVERITIES if is_table else (name,))
            if type(factor) not in (int, float) or not 0 <= factor <= 1:
                raise ValueError(
                    f"{name} has the factor {reprlib.repr(factor)}. Give a number from 0 to 1"
                )
    return {**USUAL_FACTORS, **rules}


def _check_key(key: str, known: tuple[str, ...]) -> None:
    if key not in known:
        raise ValueError(f"unknown key {key!r}. {choices(key, known)[:-1]}")


def flattened(rules: FindingRules) -> dict[str, float]:
    """Return the factors by ``SEVERITY``, and by ``KIND.SEVERITY`` where a kind's differs."""
    factors = {key: n for key, n in rules.items() if key in SEVERITIES and not isinstance(n, dict)}
    for kind in sorted(rules.keys() - factors.keys()):
        own = given if isinstance(given := rules[kind], dict) else dict.fromkeys(SEVERITIES, given)
        factors |= {f"{kind}.{key}": n for key, n in own.items() if n != factors[key]}
    return factors


def factor_for(factors: Mapping[str, float], kind: str, severity: str) -> float:
    return factors.get(f"{kind}.{severity}", factors.get(severity, 1))
