"""Fills the templates, and serves the style and the scripts."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import FileResponse, HTMLResponse

from caims_core import DISCLAIMER
from caims_core._base.version import __version__
from caims_core._base.words import clipped
from caims_core._scoring.tags import is_alert, title_of
from caims_core.report._templates import ASSETS, environment
from caims_evals.server.errors import not_found
from caims_evals.server.storage.search import Filter

_HERE = Path(__file__).parent
_TYPES = {".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_STATIC = [ASSETS / "page.css", ASSETS / "verdict.js", *(_HERE / "static").iterdir()]
router = APIRouter(include_in_schema=False)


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


@router.get("/static/{name}")
async def static(name: str) -> Response:
    for path in _STATIC:
        if path.name == name and path.suffix in _TYPES:
            return FileResponse(path, media_type=_TYPES[path.suffix])
    raise not_found("file")
