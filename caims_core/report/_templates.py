"""The templates' environment, which the report and the server's pages share."""

from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from caims_core._base.page import as_html
from caims_core._base.words import count, dollars, printable, shown
from caims_core._scoring.outcomes_page import percent
from caims_core._scoring.verdict import Verdict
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
