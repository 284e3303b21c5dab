"""What a verdict's citations add to it, and the original's level of evidence."""

import re
from collections.abc import Iterable, Sequence

from caims_core._base.citation import Citation
from caims_core._rubric.arithmetic import Scoring
from caims_core._scoring.parts import Alert, JudgeRecord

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
