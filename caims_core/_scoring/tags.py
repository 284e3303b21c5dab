"""What rows are filtered by: a kind and a name, such as ``fault:wrong``."""

from caims_core._scoring.findings import is_fault
from caims_core._scoring.verdict import Verdict

_TITLES = {
    "fault": "{}",
    "minor": "{} (minor)",
    "alert": "{}",
    "failure": "judge failed: {}",
    "limit": "limited by {}",
}


def tags_of(verdict: Verdict) -> list[str]:
    """A fault is a finding that lowered the score. No tag holds a space."""
    scoring = verdict.provenance.scoring
    faults = {one.kind for one in verdict.findings or () if is_fault(one, scoring)}
    named = {
        "fault": faults,
        "minor": {one.kind for one in verdict.findings or ()} - faults,
        "alert": {one.kind for one in verdict.alerts},
        "failure": {one.kind for one in verdict.failures},
        "limit": {verdict.limited_by} if verdict.limited_by in scoring.kpis else set(),
    }
    tags = (f"{kind}:{name}" for kind, names in named.items() for name in names)
    return sorted("_".join(tag[:80].replace("\0", " ").split()) for tag in tags)


def title_of(tag: str) -> str:
    kind, _, name = tag.partition(":")
    return _TITLES.get(kind, "{}").format(name.upper() if kind == "limit" else name)


def is_alert(tag: str) -> bool:
    return tag.startswith(("alert:", "failure:"))
