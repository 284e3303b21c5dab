"""Verdicts grouped by a field of their metadata."""

import unicodedata
from collections.abc import Mapping

from caims_core._base.page import Grid
from caims_core._base.values import as_text, look_up
from caims_core._base.words import between, clipped, shown
from caims_core._rubric.arithmetic import Scoring
from caims_core._scoring.outcomes_page import percent
from caims_core._scoring.summary import Means
from caims_core._scoring.verdict import Verdict

OWN_FIELDS = ("conversation_id", "turn")
USUAL_GROUPS = ("model", "provider")
_SHOWN = 40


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


def groups_grid(field: str, groups: Mapping[str, Means], scoring: Scoring) -> Grid:
    """The weakest come first, and those with no score before them."""

    def mean(name: str, key: str) -> float | None:
        return getattr(groups[name].estimate(key), "mean", None)

    rows, kpis = [], scoring.kpis
    for name in sorted(
        groups, key=lambda name: (groups[name].scored > 0, mean(name, "score") or 0, name)
    )[:_SHOWN]:
        group, score = groups[name], groups[name].estimate()
        figures = [shown(mean(name, "score")), between(score.low, score.high) if score else "-"]
        figures += [shown(mean(name, key)) for key in kpis]
        rate = group.outcomes.pass_rate()
        figures.insert(0, percent(rate.mean) if rate else "-")
        rows.append([clipped(name, 60), *figures, f"{group.scored:,} of {group.rows:,}"])
    headers = [
        "Pass rate",
        "Score",
        "95% interval",
        *(key.upper() for key in kpis),
        "Scored",
    ]
    title = f"The {_SHOWN} weakest of {len(groups):,} groups" * (len(groups) > _SHOWN)
    return Grid(title, [field, *(f">{header}" for header in headers)], rows)
