"""What rows are grouped and filtered by: a metadata field, or a tag such as ``fault:wrong``."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

from caims_core._base.errors import InputError
from caims_core._base.tables import listed
from caims_core._base.values import as_text, look_up
from caims_core._base.words import plain
from caims_core._judge.findings import is_fault
from caims_core._judge.parts import Finding
from caims_core._judge.verdict import Verdict

T = TypeVar("T")
Fault = tuple[str | None, str, str | None]
"""A row's worst finding's kind and words, and the row's group."""
NO_GROUP = "(none)"
ALIKE, _SAME_WORDS = 5, 2
"""The most examples of one kind in one group, and of one quote."""
OWN_FIELDS = ("conversation_id", "turn")
USUAL_GROUPS = ("model", "provider")


def group_of(verdict: Verdict, field: str) -> str:
    value = None
    if (interaction := verdict.interaction) is not None:
        own = getattr(interaction, field) if field in OWN_FIELDS else None
        value = look_up(interaction.metadata, field) if own is None else own
        if value is None:  # whatever its case and spacing
            alike = (v for name, v in interaction.metadata.items() if plain(name) == plain(field))
            value = next(alike, None)
    return NO_GROUP if value in (None, "") else unicodedata.normalize("NFC", as_text(value))


def no_such_field(flag: str, wanted: str, fields: Iterable[str]) -> InputError:
    return InputError(f"{flag}: no row has the field {wanted!r}. They have: {listed(fields)}.")


def fault_of(worst: Finding | None, row: str, group: str | None) -> Fault:
    return (worst.kind, worst.quote or worst.reason, group) if worst else (None, row, group)


def spread_out(ranked: Iterable[T], fault: Callable[[T], Fault], most: int) -> list[T]:
    """Choose examples so that each fault and each group has one before any has a second."""
    by_place, by_words, chosen = Counter[object](), Counter[object](), []
    for rank, one in enumerate(ranked):
        kind, words, group = fault(one)
        is_first = not by_place[kind, group]
        if is_first or (by_place[kind, group] < ALIKE and by_words[kind, words] < _SAME_WORDS):
            chosen.append((by_place[kind, group], by_words[kind, words], by_place[kind], rank, one))
            by_place.update([(kind, group), kind])
            by_words[kind, words] += 1
    return [entry[-1] for entry in sorted(chosen, key=lambda entry: entry[:-1])[:most]]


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
