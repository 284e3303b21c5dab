"""Fills the templates, and serves the style and the scripts."""

import unicodedata
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from starlette.staticfiles import StaticFiles

from caims_core import DISCLAIMER
from caims_core._base import __version__, clipped, one_line
from caims_core._runs import is_alert, title_of
from caims_core.report._internal import environment
from caims_evals.server.storage.search import Filter

REVIEWER = "caims_reviewer"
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
    "address": lambda *given, **changes: address(*given, **changes),
    "disclaimer": DISCLAIMER,
    "version": __version__,
}


def address(path: str, wanted: Filter, **changes: Any) -> str:
    return (
        f"{path}?{urlencode(wanted.model_copy(update=changes).model_dump(exclude_defaults=True))}"
    )


def reviewer_of(request: Request) -> str | None:
    return reviewer_name(unquote(request.cookies.get(REVIEWER, "")))


def reviewer_name(typed: str) -> str | None:
    return unicodedata.normalize("NFC", one_line(typed)).strip()[:60] or None


def page(request: Request, template: str, status: int = 200, /, **values: Any) -> Response:
    shared: dict[str, Any] = {
        "reviewer": reviewer_of(request),
        "here": f"{request.url.path}?{request.url.query}",
    }
    shared |= {
        "path": request.url.path,
        "is_signed_in": request.scope.get("caller_key") is not None,
    }
    html = _templates.get_template(f"{template}.html").render({"mock": False} | shared | values)
    return HTMLResponse(html.encode(errors="replace"), status)
