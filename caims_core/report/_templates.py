"""The templates' environment, which the report and the server share, and a report's section."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from caims_core._base.page import Grid, Line, as_html
from caims_core._base.words import count, dollars, printable, shown
from caims_core._judge.verdict import Verdict
from caims_core._runs.page import percent
from caims_core.debate import Turn
from caims_core.report._charts import Chart
from caims_core.report._parts import spans_in
from caims_core.report._rendering import rendered
from caims_core.report._rows import one_row

ASSETS = Path(__file__).with_name("assets")


def _answer(text: str, verdict: Verdict | None = None) -> Markup:
    return Markup(rendered(text, spans_in(verdict.findings if verdict else None, "response")))


def environment(*folders: Path) -> Environment:
    made = Environment(
        loader=FileSystemLoader([*folders, ASSETS]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    made.filters |= {
        "as_html": partial(as_html, has_style_sheet=True),
        "answer": _answer,
        "counted": count,
        "dollars": dollars,
        "number": shown,
        "one_row": one_row,
        "percent": percent,
        "printable": printable,
    }
    return made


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
    bars: list[dict[str, Any]] = field(default_factory=list)
    """Themes, as bars that open their rows."""
    table: dict[str, Any] | None = None
    """The rows that the page's script sorts, filters and opens."""
