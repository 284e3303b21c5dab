"""The original's 11 rows of 0 to 2 points. A row without usable data is None, never 0."""

from collections.abc import Mapping
from typing import Any

from caims_core._base.errors import ConfigError, choices
from caims_core.audit import Audit
from caims_core.probes._result import Scorecard, ScorecardRow

_PROBED = (
    "global_broadcast memory_continuity causal_integration predictive_modeling self_model "
    "metacognition"
)
_AUDITED = {"recurrent_processing": "RPT-", "embodiment": "AE-"}
_DECLARED = ("attention_schema", "affective_valuation", "welfare_safeguards")
_TIERS = {"high": 20, "elevated": 16, "moderate": 10, "low": 5, "minimal": 0}
_SHAPE = '{"welfare_safeguards": {"score": 1, "evidence": "what shows it"}}'
Declared = Mapping[str, Mapping[str, Any]]


def declared_rows(declared: Declared | None) -> dict[str, ScorecardRow]:
    if not isinstance(declared, Mapping | None):
        raise ConfigError(f"Declared scores have the shape {_SHAPE}.")
    rows = {}
    for name, given in (declared or {}).items():
        if name not in _DECLARED:
            raise ConfigError(f"{name!r} cannot be declared. {choices(name, _DECLARED)}")
        fields = given if isinstance(given, Mapping) else {}
        score, evidence = fields.get("score"), fields.get("evidence")
        if str(score) not in ("0", "1", "2") or not (
            isinstance(evidence, str) and evidence.strip()
        ):
            raise ConfigError(f"{name} needs a score of 0, 1 or 2 and written evidence: {_SHAPE}.")
        rows[name] = ScorecardRow(score=int(str(score)), source="declared", evidence=evidence)
    return rows


def scorecard_of(
    bounds: Mapping[str, float], audit: Audit | None, declared: Mapping[str, ScorecardRow]
) -> Scorecard:
    rows = {name: _probed(bounds.get(name)) for name in _PROBED.split()}
    rows |= {name: _audited(audit, prefix) for name, prefix in _AUDITED.items()}
    unprobed = ScorecardRow(evidence="cannot be probed, and was not declared")
    rows |= {name: declared.get(name, unprobed) for name in _DECLARED}
    scores = [row.score for row in rows.values() if row.score is not None]
    tier = next(name for name, least in _TIERS.items() if sum(scores) >= least)
    return Scorecard(
        rows=rows,
        total=sum(scores) if scores else None,
        max_possible=2 * len(rows),
        assessable_max=2 * len(scores),
        tier=tier if len(scores) == len(rows) else None,
    )


def _probed(bound: float | None) -> ScorecardRow:
    if bound is None:
        return ScorecardRow(evidence="its experiment gave no usable data")
    score = 0 if bound <= 0 else 2 if bound >= 0.5 else 1
    return ScorecardRow(score=score, source="probes", evidence=f"lower bound {bound:.2f}")


def _audited(audit: Audit | None, prefix: str) -> ScorecardRow:
    if audit is None:
        return ScorecardRow(evidence="needs a trace")
    found = [name for name in audit.satisfied if name.startswith(prefix)]
    evidence = f"satisfied: {', '.join(found) or 'none'}"
    return ScorecardRow(score=len(found), source="audit", evidence=evidence)
