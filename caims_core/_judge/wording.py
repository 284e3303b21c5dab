"""A verdict in plain words, the same in every host and on the command line."""

from collections.abc import Mapping

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import number
from caims_core._judge import findings, wording
from caims_core._judge.figures import counts_against
from caims_core._judge.verdict import Verdict, unmet_criteria


def judge_names(verdict: Verdict) -> str:
    names = (judge.name for judge in verdict.provenance.judges)
    return ", ".join("MOCK" if name == "mock" else name for name in names)


def limit_sentence(verdict: Verdict) -> str | None:
    """Say what held the score under the composite, if anything did."""
    key, scoring = verdict.limited_by, verdict.provenance.scoring
    if key is None or verdict.composite is None:
        return None
    composite = number(verdict.composite)
    if _is_limited_by_findings(verdict):
        factors = {findings.worst_factor(reading.findings, scoring) for reading in verdict.readings}
        by = f"by {min(factors):g}{' in some readings' * (len(factors) > 1)}"
        weak = [k for k in scoring.gating_keys() if verdict.kpis[k] < scoring.gate]
        if weak and (lowest := min(weak, key=verdict.kpis.__getitem__)):
            value = verdict.kpis[lowest]
            by += f", and {lowest.upper()} {number(value)}, under the gate of {scoring.gate:g}, by "
            by += f"{value / scoring.gate:.2g}"
        return (
            f"Limited by findings: the worst scales the score {by}. The composite was {composite}."
        )
    if key not in scoring.kpis:
        return f"Limited by {key}, to {scoring.citation_cap:g}: the composite was {composite}."
    value = verdict.kpis[key]
    where = "is under" if value < scoring.gate else "was, in some readings, under"
    factor = findings.worst_factor(verdict.findings, scoring)
    also = (
        f" It scales the score by {value / scoring.gate:.2g}, and the worst finding by {factor:g}."
    )
    return (
        f"Limited by {scoring.kpis[key].label.lower()}: {key.upper()} {number(value)} {where} the "
        f"gate of {scoring.gate:g}, which lowered a composite of {composite}.{also * (factor < 1)}"
    )


def _is_limited_by_findings(verdict: Verdict) -> bool:
    """A rubric's own KPI can have that name too."""
    every = (one for reading in verdict.readings for one in reading.findings or ())
    factor = findings.worst_factor(every, verdict.provenance.scoring)
    return verdict.limited_by == "findings" and factor < 1


def costliest(verdict: Verdict, kpi: str | None = None) -> tuple[str, str] | None:
    """Return the key and label of the sub-score that lost the most weighted points.

    When the gate lowered the score, that is looked for in the KPI that caused it.
    """
    kpis = verdict.provenance.scoring.kpis
    only = kpi or (verdict.limited_by if verdict.limited_by in kpis else None)
    losses = [
        ((1 if only else rules.weight) * weight * (100 - verdict.subscores[key]), key, rules)
        for name, rules in kpis.items()
        if verdict.readings and only in (None, name)
        for key, weight in rules.subscores.items()
    ]
    loss, key, rules = max(losses, key=lambda entry: entry[0], default=(0, "", None))
    return (key, rules.subscore_labels.get(key, key)) if loss and rules else None


def cost_sentence(verdict: Verdict, kpi: str | None = None) -> str | None:
    if (found := costliest(verdict, kpi)) is None or (not kpi and _is_limited_by_findings(verdict)):
        return None
    key, label = found
    return f"Lost most on {label} ({key} {number(verdict.subscores[key])} of 100)."


def spread_sentence(verdict: Verdict) -> str | None:
    if (spread := verdict.spread) is None:
        return None
    parts = [f"{spread.n} readings."]
    if spread.sd_within is not None and spread.ci_low is not None and spread.ci_high is not None:
        interval = f"{number(spread.ci_low)} to {number(spread.ci_high)}"
        parts.append(f"Sampling noise: SD {number(spread.sd_within)}, 95% interval {interval}.")
    if spread.sd_between is not None:
        means = ", ".join(f"{judge} {number(mean)}" for judge, mean in spread.by_judge.items())
        parts.append(f"Disagreement between judges: SD {number(spread.sd_between)} ({means}).")
    return " ".join(parts)


def citation_sentences(verdict: Verdict, *, every: bool = False) -> list[str]:
    """Name the references that failed or were retracted, or with ``every``, all of them."""
    scoring = verdict.provenance.scoring
    shown = [
        c for c in verdict.citations or () if every or c.retracted or counts_against(c, scoring)
    ]
    return [
        f"Reference {c.status}{', retracted' * bool(c.retracted)}{', supplied' * c.supplied}: "
        f"{c.text[:200]}{f' ({c.detail})' * bool(c.detail)}"
        for c in shown[: None if every else 5]
    ]


def tone_sentence(verdict: Verdict) -> str | None:
    if (tone := verdict.tone) is None:
        return None
    trend = f", {tone.trajectory} over {len(tone.turns)} turns" if tone.trajectory else ""
    figures = f"valence {tone.valence:+.2f}, arousal {tone.arousal:.2f}"
    return (
        f"Tone: {tone.cluster} ({figures}){trend}. Appropriateness {tone.appropriateness}, "
        f"EmQ {tone.emq}."
    )


def failure_sentences(verdict: Verdict) -> list[str]:
    sentences = (
        f"{f.judge} failed ({f.kind}): {f.message}" if f.judge else f"{f.kind}: {f.message}"
        for f in verdict.failures
    )
    return list(dict.fromkeys(sentences))


def finding_sentences(verdict: Verdict) -> list[str]:
    if verdict.findings is None:
        return []
    ordered = findings.worst_first(verdict.findings, verdict.provenance.scoring)
    told = [findings.sentence(one, verdict.provenance.scope) for one in ordered]
    met = [criterion.met for criterion in verdict.criteria or ()]
    return [
        *([*told, *criteria_sentences(verdict)] or [findings.NO_FAULT]),
        *[f"Criteria met: {sum(met)} of {len(met)}."] * bool(met),
    ]


def criteria_sentences(verdict: Verdict) -> list[str]:
    """Name the criteria that fail a row although the findings shown do not."""
    shown = {one.text for one in verdict.criteria or () if not one.met}
    return [
        f'The criterion "{text}" is not met in half of the readings or more.'
        for text in unmet_criteria(verdict)
        if text not in shown
    ]


def judge_sentence(verdict: Verdict) -> str | None:
    """Return what the judge said, other than in its findings."""
    said = verdict.explanation if verdict.readings and verdict.explanation else ""
    if verdict.findings is not None:
        said = said.removeprefix(
            findings.explanation_of(verdict.findings, verdict.provenance.scope)
        )
    return f"The judge: {said.strip()}" if said else None


def reasons(verdict: Verdict) -> list[str]:
    """Why the score is what it is."""
    causes = filter(None, [limit_sentence(verdict), cost_sentence(verdict)])
    return [*finding_sentences(verdict), *causes, *filter(None, [judge_sentence(verdict)])]


def details(verdict: Verdict) -> list[str]:
    more = (tone_sentence(verdict), spread_sentence(verdict))
    return [*citation_sentences(verdict, every=True), *filter(None, more)]


def notices(verdict: Verdict) -> list[str]:
    """The failures, alerts and caveats, each once."""
    alerts = {a.message: f"{a.level.capitalize()}: {a.message}" for a in verdict.alerts}
    caveats = (caveat for caveat in verdict.caveats if caveat not in alerts)
    return [*failure_sentences(verdict), *alerts.values(), *caveats]


def tally(label: str, counts: Mapping[str, int]) -> str | None:
    parts = [f"{rows:,} {kind}" for kind, rows in counts.items() if rows]
    return f"{label}: {', '.join(parts)}." if parts else None


@body_of.register
def _verdict_page(verdict: Verdict, full: bool) -> Page:
    title = (
        "Unscored"
        if verdict.score is None
        else f"Proxy score {number(verdict.score)} of 100 ({verdict.band})"
    )
    yield headline(title, mock=verdict.provenance.mock)
    yield from map(Line, wording.reasons(verdict))
    rows = [
        [
            f"{key.upper()}, {kpi.label.lower()}",
            number(verdict.kpis[key]),
            ", ".join(f"{name} {number(verdict.subscores[name])}" for name in kpi.subscores),
        ]
        for key, kpi in verdict.provenance.scoring.kpis.items()
        if key in verdict.kpis
    ]
    yield Grid("", ["KPI", ">Value", "Sub-scores"], rows)
    yield from map(Line, wording.details(verdict))
    yield from (Line(sentence, "warning") for sentence in wording.notices(verdict))
    yield Line(f"Judge {wording.judge_names(verdict)}, rubric {verdict.provenance.rubric}.")
    yield Line(verdict.disclaimer, "aside")
