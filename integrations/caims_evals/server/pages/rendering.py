"""Fills the templates, and serves the style and the scripts."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

from caims_core import DISCLAIMER
from caims_core._base import __version__, clipped
from caims_core._runs import is_alert, title_of
from caims_core.report._internal import environment
from caims_evals.server.storage.search import Filter

_HERE = Path(__file__).parent
STATIC = StaticFiles(packages=[(__package__, "static"), ("caims_core.report", "assets")])


def _time(milliseconds: int, form: str = "%Y-%m-%d %H:%M UTC") -> str:
    return datetime.fromtimestamp(milliseconds / 1000, UTC).strftime(form)


def rows_address(wanted: Filter, **changes: Any) -> str:
    fields = wanted.model_copy(update={"page": 1} | changes).model_dump(exclude_defaults=True)
    path = f"/runs/{fields.pop('run')}" if wanted.run else "/rows"
    return f"{path}?{urlencode(fields)}#rows"


_templates = environment(_HERE / "templates")
_templates.filters |= {"time": _time, "tag": title_of, "clipped": clipped}
_templates.tests["alert"] = is_alert
_templates.globals |= {
    "rows_address": rows_address,
    "disclaimer": DISCLAIMER,
    "version": __version__,
}


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    shared = {"path": request.url.path, "is_signed_in": request.scope.get("caller_key") is not None}
    html = _templates.get_template(f"{template}.html").render({"mock": False} | shared | values)
    return HTMLResponse(html.encode(errors="replace"), status)
