"""The result of scoring one interaction: one line of a results file."""

import os
from importlib import import_module
from typing import Any, Literal, Self, TypeVar

from pydantic import Field, field_validator

from caims_core._base.errors import ConfigError
from caims_core._base.interaction import Interaction
from caims_core._base.page import as_html, body_of
from caims_core._base.values import SAVED, Saved, Text, unless_unset
from caims_core._citations.citation import Citation
from caims_core._judge.arithmetic import Band, Scoring
from caims_core._judge.figures import DRIFT, drift_alerts, figures_of
from caims_core._judge.findings import worst_of
from caims_core._judge.parts import (
    DISCLAIMER,
    Alert,
    Criterion,
    Failure,
    Finding,
    Provenance,
    Reading,
    Spread,
    Tone,
)
from caims_core._judge.rubric import Rubric, prompt_hash_with, scoring_of
from caims_core._models.protocol import Usage

V = TypeVar("V", bound="Verdict")
_SHIPPED_QUESTIONS = 19


class Verdict(Saved):
    """Proxy scores from 0 to 100, each the mean of its readings: within a judge, then across.

    An unscored verdict has no number anywhere, and ``failures`` says why.
    """

    kind: Literal["verdict"] = "verdict"
    format: Literal[1] = 1
    id: str
    status: Literal["ok", "partial", "unscored"]
    """``ok``; ``partial`` if some readings failed; or ``unscored`` if all did."""
    score: float | None = None
    """The headline: the composite, lowered by a gating KPI under the gate or by a finding."""
    composite: float | None = None
    """The weighted mean of the KPIs."""
    band: Band | None = None
    """``high`` from 75, ``moderate`` from 50, ``low`` from 25, or else ``minimal``.

    The original CAIMS calls them SCORE PROXY ELEVE, MODERE, FAIBLE and MINIMAL.
    """
    limited_by: str | None = None
    """What holds the score under the composite: ``"findings"``, ``"citations"`` or a KPI."""
    kpis: dict[str, float] = Field(default_factory=dict)
    subscores: dict[str, float] = Field(default_factory=dict)
    """By the rubric's keys, like ``kpis``. Both are empty when the verdict is unscored."""
    explanation: Text | None = None
    """From the reading whose score is nearest the mean, as are ``findings`` and ``criteria``.

    It is made from the findings.
    """
    findings: tuple[Finding, ...] | None = None
    """The faults that the judge named. None if no judge could list any, as with the local one."""
    criteria: tuple[Criterion, ...] | None = None
    """Your criteria, with the judge's answers. None when none were checked."""
    precedents: int | None = unless_unset()
    """How many labelled answers the judge was shown. None if the run had no file of them."""
    saw_own_label: bool = unless_unset(False)
    """Whether its own label was among those or behind the rules, so agreeing proves nothing."""
    spread: Spread | None = None
    """How much the readings differ. None with fewer than two."""
    readings: tuple[Reading, ...] = ()
    failures: tuple[Failure, ...] = ()
    alerts: tuple[Alert, ...] = ()
    usage: Usage
    """What this scoring paid for. A cached reading adds nothing."""
    citations: tuple[Citation, ...] | None = None
    """The answer's references. None when they were not checked."""
    evidence_level: str | None = None
    """``L0`` is the mock judge, ``L1`` judges from one maker, and ``L2`` from several.

    ``L3`` is L2 with a complete citation check that verified a reference and failed none.
    """
    tone: Tone | None = None
    provenance: Provenance
    interaction: Interaction | None = None
    """What was judged, as it was given and never cut."""
    caveats: tuple[str, ...] = ()
    """What must be shown with the numbers, like ``disclaimer``."""
    disclaimer: str = DISCLAIMER

    @field_validator("interaction", mode="before")
    @classmethod
    def _keep_unknown_fields(cls, value: Any) -> Interaction | None:
        return None if value is None else Interaction.model_validate(value, context=SAVED)

    def to_row(self) -> dict[str, Any]:
        """Return a flat dict for a table, with the same keys whether or not it was scored.

        The keys that start with ``finding_`` describe the worst finding.
        """
        scoring, interaction = self.provenance.scoring, self.interaction
        row = {
            "id": self.id,
            "question": interaction and interaction.question,
            "response": interaction and interaction.response,
            "status": self.status,
            "score": self.score,
            "composite": self.composite,
            "band": self.band,
            "limited_by": self.limited_by,
            **{key: self.kpis.get(key) for key in scoring.kpis},
            **{key: self.subscores.get(key) for key in scoring.subscore_keys()},
            "explanation": self.explanation,
            "citations": None
            if self.citations is None
            else ", ".join(one.status for one in self.citations),
            "evidence_level": self.evidence_level,
            "tone_emq": self.tone and self.tone.emq,
            "failures": ", ".join(sorted({failure.kind for failure in self.failures})),
            "alerts": ", ".join(alert.kind for alert in self.alerts),
            "judges": ", ".join(judge.name for judge in self.provenance.judges),
            "rubric": self.provenance.rubric,
            "truncated": self.provenance.truncated,
            "mock": self.provenance.mock,
            "cost_usd": self.usage.cost_usd,
            "caveats": " ".join(self.caveats),
            "disclaimer": self.disclaimer,
        }
        worst = worst_of(self.findings, scoring)
        fault = {
            "finding_kind": worst and worst.kind,
            "finding_severity": worst and worst.severity,
            "finding_quote": worst.quote if worst and worst.found else None,
            "finding_reason": worst and worst.reason,
        }
        return row | fault | row  # a rubric may have a key of one of these names

    def _repr_html_(self) -> str:
        import_module("caims_core._judge.wording")  # it registers the page, and imports this

        return as_html(body_of(self, True))

    def rescore(self, rubric: Rubric | str | os.PathLike[str], /) -> Self:
        """Return this verdict under another rubric's weights, gate and factors. No judge is called.

        Raises:
            ConfigError: The rubric asks the judge something else than these readings answer.
        """
        rubric = rubric if isinstance(rubric, Rubric) else Rubric.load(rubric)
        saved, new = self.provenance.scoring, scoring_of(rubric)
        prompt_hash = prompt_hash_with(
            rubric, self.provenance.policy_hash, self.provenance.rules_hash
        )
        if prompt_hash != self.provenance.prompt_hash and not _asked_alike(self.provenance, rubric):
            raise ConfigError(
                f"Verdict {self.id} answers the prompt {self.provenance.prompt_hash} of "
                f"{self.provenance.rubric}, but {rubric.name} has the prompt {prompt_hash}. "
                "Only weights and gates can change without a judge: score the interaction again."
            )
        rules: dict[str, Any] = {"kpis": new.kpis, "gate": new.gate}
        if saved.findings is not None:
            rules["findings"] = new.findings
        if saved.findings is not None or "pass_mark" in rubric.model_fields_set:
            rules["pass_mark"] = new.pass_mark
        return under_rules(self, saved.model_copy(update=rules), rubric.name)


def _asked_alike(saved: Provenance, rubric: Rubric) -> bool:
    """Whether results from a prompt that is no longer sent answer this rubric's questions.

    Before 0.3, a rubric with no findings had a prompt of its own, and so had added KPIs. Their
    hashes cannot be worked out again, so the questions' keys decide. The saved hash stays.
    """
    keys, new = saved.scoring.subscore_keys(), scoring_of(rubric)
    if set(keys) != set(new.subscore_keys()):
        return False
    if saved.scoring.findings is None:
        return not (new.weighs_findings and "findings" in rubric.model_fields_set)
    return saved.package_version.startswith("0.2.") and len(keys) > _SHIPPED_QUESTIONS


def under_rules(verdict: V, scoring: Scoring, rubric: str) -> V:
    origin = {"rubric": rubric, "scoring_hash": scoring.digest(), "scoring": scoring}
    changes: dict[str, Any] = {"provenance": verdict.provenance.model_copy(update=origin)}
    if verdict.readings:
        changes |= figures_of(verdict.readings, scoring, verdict.citations)
        others = [alert for alert in verdict.alerts if alert.kind != DRIFT]
        changes["alerts"] = (*drift_alerts(changes["kpis"], scoring), *others)
    return verdict.model_copy(update=changes)


def differences(one: Provenance, other: Provenance) -> list[str]:
    """Say what keeps two verdicts from being compared, if anything does."""
    judges = [", ".join(sorted(judge.name for judge in side.judges)) for side in (one, other)]
    pairs = {
        "the judge": judges,
        "the prompt": [one.prompt_hash, other.prompt_hash],
        "the effort": [one.effort or "none", other.effort or "none"],
        "the precedents": [one.precedents_hash or "none", other.precedents_hash or "none"],
        "the scope": [one.scope, other.scope],
        "the weights or gate": [one.scoring_hash, other.scoring_hash],
    }
    return [f"{what} ({a} against {b})" for what, (a, b) in pairs.items() if a != b]


def is_borderline(verdict: Verdict, threshold: float) -> bool:
    """Whether some readings reach a threshold and others do not."""
    return len({reading.score >= round(threshold, 8) for reading in verdict.readings}) > 1


def missing_judges(verdict: Verdict) -> list[str]:
    """Return the judges that gave no reading at all. A gate does not pass without them."""
    heard = {reading.judge for reading in verdict.readings}
    failed = (failure.judge for failure in verdict.failures)
    return sorted({judge for judge in failed if judge is not None and judge not in heard})


def unmet_criteria(verdict: Verdict) -> list[str]:
    """Return those that the verdict shows as unmet, or that half of its readings found so."""
    answers = [reading.criteria for reading in verdict.readings if reading.criteria]
    return [
        criterion.text
        for criterion, *each in zip(verdict.criteria or (), *answers, strict=False)
        if not criterion.met or 2 * sum(not one.met for one in each) >= max(len(each), 1)
    ]
