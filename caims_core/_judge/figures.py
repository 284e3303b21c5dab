"""From readings to a verdict's figures: means within each judge, then across judges."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fractions import Fraction
from math import lcm, sqrt
from statistics import stdev, variance
from typing import Any

from caims_core._base.statistics import t_quantile
from caims_core._citations.citation import Citation
from caims_core._judge.arithmetic import Scoring, band_of, from_subscores
from caims_core._judge.findings import worst_factor
from caims_core._judge.parts import Alert, JudgeRecord, Reading, Spread

DRIFT = "context_drift"


def figures_of(
    readings: Sequence[Reading], scoring: Scoring, citations: Sequence[Citation] | None = None
) -> dict[str, Any]:
    """Return the fields of a verdict that follow from its readings' sub-scores and the rules."""
    factors = [worst_factor(reading.findings, scoring) for reading in readings]
    each = [from_subscores(r.subscores, scoring, f) for r, f in zip(readings, factors, strict=True)]
    capped = any(counts_against(citation, scoring) for citation in citations or ())
    cap = Fraction(scoring.citation_cap if capped else 100)
    scores = [min(figures.score, cap) for figures in each]
    mean = _Mean([reading.judge for reading in readings])
    kpis = {key: mean([figures.kpis[key] for figures in each]) for key in scoring.kpis}
    limited_by = None
    if any(figures.score > cap for figures in each):
        limited_by = "citations"
    elif min(factors) < 1:
        limited_by = "findings"
    elif any(figures.score < figures.composite for figures in each):
        limited_by = min(scoring.gating_keys(), key=kpis.__getitem__)
    score = mean(scores)
    typical = _most_typical(readings, scores, score)
    return {
        "score": score,
        "composite": mean([figures.composite for figures in each]),
        "band": band_of(score),
        "limited_by": limited_by,
        "kpis": kpis,
        "subscores": {
            key: mean([reading.subscores[key] for reading in readings])
            for key in scoring.subscore_keys()
        },
        "explanation": typical.explanation,
        "findings": typical.findings,
        "criteria": typical.criteria,
        "spread": _spread(readings, scores, score) if len(readings) > 1 else None,
        "readings": tuple(
            reading.model_copy(update={"score": float(own), "composite": figures.composite})
            for reading, figures, own in zip(readings, each, scores, strict=True)
        ),
    }


def zero_figures(scoring: Scoring) -> dict[str, Any]:
    """Return the figures of an empty answer."""
    return {
        "score": 0.0,
        "composite": 0.0,
        "band": band_of(0),
        "kpis": dict.fromkeys(scoring.kpis, 0.0),
        "subscores": dict.fromkeys(scoring.subscore_keys(), 0.0),
    }


def drift_alerts(kpis: dict[str, float], scoring: Scoring) -> list[Alert]:
    cfi = kpis.get("cfi")
    if cfi is None or cfi >= scoring.cfi_warning:
        return []
    critical = cfi < scoring.cfi_critical
    limit = scoring.cfi_critical if critical else scoring.cfi_warning
    message = (
        f"Context fidelity is {cfi:.3g}, under {limit:g}: the response "
        f"{'has lost' if critical else 'is drifting from'} what it was told or asked."
    )
    return [Alert(kind=DRIFT, level="critical" if critical else "warning", message=message)]


class _Mean:
    """Weighs every judge alike, however many of its readings came back. Exact, so in any order."""

    def __init__(self, judges: list[str]) -> None:
        counts = [judges.count(judge) for judge in judges]
        self._shares = [lcm(*counts) // count for count in counts]

    def __call__(self, values: Sequence[int | Fraction]) -> float:
        if len(values) == 1:
            return float(values[0])
        total = sum(value * share for value, share in zip(values, self._shares, strict=True))
        return float(total / sum(self._shares))


def _most_typical(readings: Sequence[Reading], scores: list[Fraction], mean: float) -> Reading:
    """Return the reading nearest the mean; of two as near, the harsher, which has more to say.

    In a panel with a local judge, it is one of those that could name a fault.
    """

    def distance(index: int) -> tuple[float, Fraction, str, int]:
        reading = readings[index]
        return round(abs(scores[index] - mean), 6), scores[index], reading.judge, reading.sample

    able = [index for index, reading in enumerate(readings) if reading.findings is not None]
    return readings[min(able or range(len(readings)), key=distance)]


def _spread(readings: Sequence[Reading], scores: list[Fraction], mean: float) -> Spread:
    by_judge: dict[str, list[Fraction]] = defaultdict(list)
    for reading, score in zip(readings, scores, strict=True):
        by_judge[reading.judge].append(score)
    means = {judge: sum(own, Fraction()) / len(own) for judge, own in by_judge.items()}
    noise: dict[str, Any] = {}
    if freedom := len(readings) - len(by_judge):
        repeated = [own for own in by_judge.values() if len(own) > 1]
        pooled = sum(variance(own) * (len(own) - 1) for own in repeated) / freedom
        scale = sum(Fraction(1, len(own)) for own in by_judge.values()) / len(by_judge) ** 2
        margin = t_quantile(freedom) * sqrt(pooled * scale)
        noise = {
            "sd_within": sqrt(pooled),
            "ci_low": max(mean - margin, 0),
            "ci_high": min(mean + margin, 100),
        }
    return Spread(
        n=len(readings),
        sd_between=float(stdev(means.values())) if len(means) > 1 else None,
        by_judge={judge: float(value) for judge, value in means.items()},
        **noise,
    )


_MAKERS = {
    "claude": "anthropic",
    r"gpt|\bo\d\b": "openai",
    "gemini|gemma": "google",
    "llama(?<!ollama)": "meta",
    "mi[sx]tral": "mistral",
    "deepseek": "deepseek",
    "qwen": "qwen",
}
_SAME_FAMILY = {"bedrock": "anthropic", "vertex": "anthropic", "azure": "openai"}


def counts_against(citation: Citation, scoring: Scoring) -> bool:
    bad = ("not_found", "mismatch", *(["no_match"] if scoring.strict_citations else []))
    return citation.status in bad and not citation.supplied


def citation_alerts(citations: Sequence[Citation], scoring: Scoring) -> list[Alert]:
    """They quote nothing, so that they can be kept when the text is not."""
    alerts = []
    if bad := [one.status for one in citations if counts_against(one, scoring)]:
        counts = ", ".join(f"{bad.count(status)} {status}" for status in dict.fromkeys(bad))
        message = (
            f"References failed their check ({counts}), which caps the score at "
            f"{scoring.citation_cap:g}."
        )
        alerts.append(Alert(kind="citations", level="critical", message=message))
    if retracted := sum(bool(one.retracted) for one in citations):
        message = f"References to retracted work: {retracted}."
        alerts.append(Alert(kind="retracted", level="warning", message=message))
    return alerts


def evidence_level(
    judges: Iterable[JudgeRecord], citations: Sequence[Citation], *, mock: bool, whole: bool
) -> str:
    """``judges`` are those that gave a reading. ``whole``: no citation was left out."""
    if mock or len({_family(judge) for judge in judges}) < 2:
        return "L0" if mock else "L1"
    statuses = {citation.status for citation in citations}
    is_clean = "verified" in statuses and not statuses & {"not_found", "mismatch", "no_match"}
    return "L3" if whole and is_clean else "L2"


def _family(judge: JudgeRecord) -> str:
    """Go by who made the model where its name tells, since many providers serve the same one."""
    provider, _, model = judge.name.lower().partition("/")
    names = f"{model.rpartition('/')[2] or provider} {(judge.served_model or '').lower()}"
    makers = (maker for pattern, maker in _MAKERS.items() if re.search(pattern, names))
    return next(makers, _SAME_FAMILY.get(provider, provider))
