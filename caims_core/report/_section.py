"""One result's part of the report."""

from dataclasses import dataclass, field
from typing import Any

from caims_core._base.page import Grid, Line
from caims_core.debate import Turn
from caims_core.report._charts import Chart


@dataclass
class Section:
    title: str
    disclaimer: str
    caveats: list[str]
    mock: bool = False
    lead: list[Line | Grid] = field(default_factory=list)
    """What comes before the gauges and charts."""
    terms: dict[str, str] = field(default_factory=dict)
    gauges: list[dict[str, Any]] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    body: list[Line | Grid] = field(default_factory=list)
    timelines: list[Chart] = field(default_factory=list)
    timelines_note: str = ""
    turns: list[Turn] = field(default_factory=list)
    folded: dict[str, list[Line | Grid]] = field(default_factory=dict)
    """Parts that open on demand, by their titles."""
    table: dict[str, Any] | None = None
    """The rows that the page's script sorts, filters and opens."""
