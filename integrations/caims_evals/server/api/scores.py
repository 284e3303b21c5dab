"""A verdict in the original's shapes. Only ``score`` and ``verdict`` are ours."""

from collections.abc import Sequence
from itertools import combinations
from statistics import fmean, stdev
from typing import Any, NotRequired

from typing_extensions import TypedDict

from caims_core import DISCLAIMER, Reading, Tone, Verdict
from caims_core._judge import DRIFT, JudgeRecord, ToneTurn, band_of, from_subscores
from caims_evals.server.storage.tables import KPIS

Json = dict[str, Any]
_BANDS = {
    "high": ("ÉLEVÉ", "#00f5d4"),
    "moderate": ("MODÉRÉ", "#4cc9f0"),
    "low": ("FAIBLE", "#f8961e"),
    "minimal": ("MINIMAL", "#f72585"),
}
_EVIDENCE = {
    "L0": "A mock judge",
    "L1": "Judges from one maker",
    "L2": "Judges from several makers",
    "L3": "Judges from several makers, and verified references",
}
_UNVERIFIED = {"no_match": "unverifiable", "unchecked": "unverifiable", "mismatch": "not_found"}


class KpiBody(TypedDict):
    score: float
    details: dict[str, float]


class Scores(TypedDict):
    cq: KpiBody
    aq: KpiBody
    cfi: KpiBody
    eq: KpiBody
    sq: KpiBody
    composite: float
    emq: NotRequired[Json]


class ContextAlert(TypedDict):
    level: str
    message: str
    cfiScore: float


class Interpretation(TypedDict):
    label: str
    color: str


class Scored(TypedDict):
    """A behavioural proxy from 0 to 100. Gate on ``score``, which findings and the gate lower."""

    score: float
    verdict: Json
    scores: Scores
    interpretation: Interpretation
    contextAlert: ContextAlert | None
    metadata: Json
    processingTimeMs: int
    evidenceCard: Json
    verification: NotRequired[Json]
    ensemble: NotRequired[Json]
    sessionId: NotRequired[str]
    messageId: NotRequired[str]


class Flat(TypedDict):
    score: float
    cqScore: float
    aqScore: float
    cfiScore: float
    eqScore: float
    sqScore: float
    composite: float
    details: dict[str, dict[str, float]]
    metadata: Json
    emqScore: NotRequired[float]
    emotionAnalysis: NotRequired[Json]


def scored(verdict: Verdict, milliseconds: int, *, as_ensemble: bool = False) -> Json:
    scores: Json = {
        key: {"score": _plain(verdict.kpis[key]), "details": {} if as_ensemble else details}
        for key, details in _details(verdict).items()
    }
    label, colour = _BANDS[band_of(int((verdict.composite or 0) + 0.5))]
    data: Json = {
        "score": _plain(verdict.score),
        "scores": scores | {"composite": _plain(verdict.composite)},
        "interpretation": {"label": f"SCORE PROXY {label}", "color": colour},
        "contextAlert": context_alert(verdict),
        "metadata": _metadata(verdict, milliseconds),
        "processingTimeMs": milliseconds,
        "evidenceCard": _evidence_card(verdict),
        "verdict": verdict,
    }
    if verdict.citations is not None:
        data["verification"] = {"citations": _citations(verdict)}
    if as_ensemble:
        kept = {
            key: data["metadata"][key] for key in ("protocolVersion", "promptHash", "weightsUsed")
        }
        tried = [one.sample for one in verdict.readings] + [f.sample or 0 for f in verdict.failures]
        samples = 1 + max(tried, default=0)
        own = {"mode": "ensemble", "samplesPerJudge": samples, "emotionAnalysis": "skipped"}
        data |= {"metadata": kept | own, "ensemble": _ensemble(verdict)}
    elif verdict.tone is not None:
        data["scores"]["emq"] = {"score": verdict.tone.emq, **_emotion(verdict.tone)}
    return data


def flat(verdict: Verdict | None, milliseconds: int = 0) -> Json | None:
    if verdict is None or verdict.score is None:
        return None
    data: Json = {f"{key}Score": _plain(verdict.kpis.get(key)) for key in KPIS}
    data |= {"score": _plain(verdict.score), "composite": _plain(verdict.composite)}
    data |= {"details": _details(verdict), "metadata": _metadata(verdict, milliseconds)}
    if (tone := verdict.tone) is not None:
        data |= {"emqScore": tone.emq, "emotionAnalysis": {"emqScore": tone.emq, **_emotion(tone)}}
    return data


def context_alert(verdict: Verdict) -> Json | None:
    for alert in (one for one in verdict.alerts if one.kind == DRIFT):
        return {
            "level": alert.level,
            "message": alert.message,
            "cfiScore": _plain(verdict.kpis["cfi"]),
        }
    return None


def provider_and_model(name: str | None) -> tuple[str, str]:
    provider, _, model = (name or "external").partition("/")
    return provider, model or provider


def _plain(figure: float | None) -> float | None:
    """The original's figures are whole, and a typed client may refuse 70.0."""
    return int(figure) if figure is not None and float(figure).is_integer() else figure


def _details(verdict: Verdict) -> Json:
    kpis = verdict.provenance.scoring.kpis.items()
    return {
        key: {name: _plain(verdict.subscores[name]) for name in kpi.subscores} for key, kpi in kpis
    }


def _weights(verdict: Verdict) -> dict[str, float]:
    return {key: kpi.weight for key, kpi in verdict.provenance.scoring.kpis.items()}


def _judge(judge: JudgeRecord) -> Json:
    provider, model = provider_and_model(judge.name)
    return {"id": f"{provider}:{model}", "provider": provider, "model": model}


def _metadata(verdict: Verdict, milliseconds: int) -> Json:
    judge = verdict.provenance.judges[0]
    provider, model = provider_and_model(judge.name)
    return {
        "reasoning": verdict.explanation or "The judge gave no explanation.",
        "modelUsed": judge.served_model or model,
        "latencyMs": milliseconds,
        "protocolVersion": verdict.provenance.protocol,
        "promptHash": verdict.provenance.prompt_hash,
        "provider": provider,
        "temperature": judge.parameters.get("temperature"),
        "weightsUsed": _weights(verdict),
    }


def _kpis(verdict: Verdict, readings: Sequence[Reading]) -> dict[str, list[int]]:
    scoring = verdict.provenance.scoring
    each = [from_subscores(reading.subscores, scoring).kpis for reading in readings]
    return {key: [one[key] for one in each] for key in scoring.kpis}


def _sd(values: Sequence[int]) -> float | None:
    return round(stdev(values), 2) if len(values) > 1 else None


def _evidence_card(verdict: Verdict) -> Json:
    readings = verdict.readings
    judges = len({reading.judge for reading in readings})
    basis = (
        "across-judges" if judges > 1 else "samples-within-judge" if readings[1:] else "single-call"
    )
    each = _kpis(verdict, readings if readings[1:] else ())
    return {
        "profile": {
            key: {"score": _plain(value), "sd": _sd(each[key]), "n": len(readings), "basis": basis}
            for key, value in verdict.kpis.items()
        },
        "aggregate": {
            "composite": _plain(verdict.composite),
            "weights": _weights(verdict),
            "note": "The composite is a weighted mean. Gate on the score, which faults lower.",
        },
        "evidenceLevel": verdict.evidence_level or "L0",
        "evidenceLevelLabel": _EVIDENCE.get(verdict.evidence_level or "", "No judge was called"),
        "phenomenalConsciousness": "NOT_ASSESSED",
        "constructRegistry": verdict.provenance.rubric,
        "caveats": [*verdict.caveats, DISCLAIMER],
    }


def _ensemble(verdict: Verdict) -> Json:
    judges, failed = list[Json](), list[Json]()
    for judge in verdict.provenance.judges:
        own = [reading for reading in verdict.readings if reading.judge == judge.name]
        lost = [failure for failure in verdict.failures if failure.judge == judge.name]
        if not own:
            failed += [_judge(judge) | {"reason": failure.message} for failure in lost[:1]]
            continue
        kpis, composites = _kpis(verdict, own), [reading.composite for reading in own]
        figures: Json = {
            "temperature": judge.parameters.get("temperature"),
            "samplesOk": len(own),
            "samplesFailed": len(lost),
            "kpiMeans": {key: fmean(values) for key, values in kpis.items()},
            "kpiSd": {key: _sd(values) for key, values in kpis.items()},
            "composite": {"mean": fmean(composites), "sd": _sd(composites)},
        }
        judges.append(_judge(judge) | figures)
    means = [judge["composite"]["mean"] for judge in judges]
    gaps = [abs(one - other) for one, other in combinations(means, 2)]
    agreement = {"compositeSpread": max(gaps), "meanAbsDiff": fmean(gaps)} if gaps else None
    return {"judges": judges, "failedJudges": failed, "agreement": agreement}


def _citations(verdict: Verdict) -> Json:
    from caims_core._citations import references_in

    listed = []
    for one in verdict.citations or ():
        named = next((found.identifier for found in references_in(one.text)), None)
        kind = {"link": "url"}.get(named.kind, named.kind) if named else "author-year"
        status = _UNVERIFIED.get(one.status, one.status)
        is_outage = one.status == "unchecked" and "could not be reached" in (one.detail or "")
        entry = {"kind": kind, "raw": one.text, "id": named.value if named else None}
        listed.append(entry | {"status": "network_error" if is_outage else status})
    statuses = [entry["status"] for entry in listed]
    names = {"verified": "verified", "notFound": "not_found", "unverifiable": "unverifiable"}
    totals: Json = {name: statuses.count(status) for name, status in names.items()}
    totals |= {"total": len(listed), "extractedTotal": len(listed)}
    totals["networkErrors"] = statuses.count("network_error")
    totals["truncated"] = any(
        "Over the limit" in (one.detail or "") for one in verdict.citations or ()
    )
    note = "The verdict's own citations say why each reference has its status."
    return {"ran": True, "citations": listed, "totals": totals, "note": note}


def _emotion(tone: Tone) -> Json:
    """We rate no confidence, secondary emotions or cues, so those are null or empty."""

    def rated(turn: ToneTurn) -> Json:
        figures = turn.model_dump(include={"cluster", "valence", "arousal"})
        return {"label": turn.cluster, **figures, "confidence": None}

    names = {"valence": "valenceScore", "arousal": "arousalScore", "diversity": "diversityScore"}
    return {
        "details": {names.get(name, name): value for name, value in tone.parts.items()},
        "responseEmotion": {
            "primary": rated(tone),
            "secondary": [],
            "appropriateness": tone.appropriateness,
            "explanation": tone.explanation,
            "textCues": [],
        },
        "conversationState": {
            "current": rated(tone),
            "trajectory": tone.trajectory or "stable",
            "avgValence": fmean(turn.valence for turn in tone.turns),
            "avgArousal": fmean(turn.arousal for turn in tone.turns),
            "diversity": len({turn.cluster for turn in tone.turns}) / len(tone.turns),
            "history": list(map(rated, tone.turns)),
        },
    }
