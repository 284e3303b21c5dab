"""What rows are grouped and filtered by: a metadata field, or a tag such as ``fault:wrong``."""

import unicodedata

from caims_core._base.values import as_text, look_up
from caims_core._judge.findings import is_fault
from caims_core._judge.verdict import Verdict

OWN_FIELDS = ("conversation_id", "turn")
USUAL_GROUPS = ("model", "provider")


def group_of(verdict: Verdict, field: str) -> str:
    value = None
    if (interaction := verdict.interaction) is not None:
        own = getattr(interaction, field) if field in OWN_FIELDS else None
        value = look_up(interaction.metadata, field) if own is None else own
    return "(none)" if value in (None, "") else unicodedata.normalize("NFC", as_text(value))


def usual_groups(verdict: Verdict) -> dict[str, str]:
    """Return the verdict's model and provider, where it has them, in whatever case."""
    names = {name.lower(): name for name in getattr(verdict.interaction, "metadata", ())}
    return {field: group_of(verdict, names[field]) for field in USUAL_GROUPS if field in names}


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
