"""A reading's findings: which is worst, and how each is told."""

from collections.abc import Iterable, Sequence

from caims_core._base.words import clipped
from caims_core._judge.arithmetic import SEVERITIES, UNMET, Scoring, factor_for
from caims_core._judge.parts import Criterion, Finding

NO_FAULT = "No fault was found."
_LONGEST_QUOTE = 300
_RANKS = {severity: rank for rank, severity in enumerate(SEVERITIES)}


def factor_of(finding: Finding, scoring: Scoring) -> float:
    return factor_for(scoring.findings or {}, finding.kind, finding.severity)


def is_fault(finding: Finding, scoring: Scoring) -> bool:
    """Whether it lowers the score, or under a rubric in which none does, is more than minor."""
    if finding.kind == UNMET or not scoring.weighs_findings:
        return finding.severity != "minor"
    return factor_of(finding, scoring) < 1


def worst_first(findings: Iterable[Finding] | None, scoring: Scoring) -> list[Finding]:
    return sorted(findings or (), key=lambda f: (factor_of(f, scoring), _RANKS.get(f.severity, 0)))


def worst_factor(findings: Iterable[Finding] | None, scoring: Scoring) -> float:
    return min((factor_of(finding, scoring) for finding in findings or ()), default=1)


def unmet(criteria: Iterable[Criterion]) -> list[Finding]:
    return [
        Finding(
            quote=one.quote,
            reason=f'The criterion "{one.text}" is not met. {one.reason}'.strip(),
            kind=UNMET,
            severity="major",
        )
        for one in criteria
        if not one.met
    ]


def worst_of(findings: Iterable[Finding] | None, scoring: Scoring) -> Finding | None:
    return next(iter(worst_first(findings, scoring)), None)


def evidence_of(finding: Finding, longest_quote: int = _LONGEST_QUOTE) -> str:
    """Return the quote and the reason. Words that the assistant never wrote are not shown."""
    if finding.found is False:
        return f"{finding.reason} (The judge's quote is not in the assistant's words.)".strip()
    quote = f'"{clipped(finding.quote, longest_quote)}"' if finding.quote else ""
    return " ".join(filter(None, [quote, finding.reason]))


def sentence(finding: Finding, scope: str) -> str:
    is_elsewhere = scope != "turn" or (finding.path or "").startswith("history")
    place = [f"turn {finding.turn}"] if finding.turn and is_elsewhere else []
    place += ["in a tool call"] if ".tool_calls." in (finding.path or "") else []
    label = f"{finding.severity.capitalize()} fault ({', '.join([finding.kind, *place])})"
    return f"{label}: {said}" if (said := evidence_of(finding)) else f"{label}."


def explanation_of(findings: Sequence[Finding], scope: str) -> str:
    ordered = sorted(findings, key=lambda finding: _RANKS.get(finding.severity, 0))
    return " ".join(sentence(finding, scope) for finding in ordered) or NO_FAULT
