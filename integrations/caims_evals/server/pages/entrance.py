"""The first address, signing in and out, and the page that describes the API."""

import re
from urllib.parse import parse_qs, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from markdown_it import MarkdownIt

from caims_evals.server.access import COOKIE, COOKIE_SECONDS, Access
from caims_evals.server.api.envelope import Server
from caims_evals.server.api.reference import reference
from caims_evals.server.errors import Refusal
from caims_evals.server.pages.rendering import page

router = APIRouter(include_in_schema=False)
_OWN_ADDRESS = re.compile(r"/(?![/\\])[!-~]*")


def error_page(request: Request, refusal: Refusal) -> Response:
    if refusal.status_code == 401:
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?")
        return RedirectResponse(f"/sign-in?{urlencode({'next': wanted})}", 303)
    reply = page(request, "error", refusal.status_code, refusal=refusal)
    reply.headers.update(refusal.headers or {})
    return reply


@router.get("/")
async def home(server: Server) -> Response:
    return RedirectResponse("/runs" if server.config.results else "/chat")


@router.get("/sign-in")
async def sign_in_form(request: Request, server: Server) -> Response:
    if not server.config.needs_key:
        return RedirectResponse("/")
    return page(request, "sign_in", is_wrong=False)


@router.post("/sign-in")
async def sign_in(request: Request, next: str = "/") -> Response:
    access: Access = request.app.state.access
    form = parse_qs((await request.body()).decode(errors="replace"))
    if (number := access.number_of(form.get("key", [""])[0])) is None:
        return page(request, "sign_in", 401, is_wrong=True)
    reply = RedirectResponse(next if _OWN_ADDRESS.fullmatch(next) else "/", 303)
    is_secure = request.headers.get("origin", str(request.url)).startswith("https:")
    cookie = access.cookie_for(number)
    reply.set_cookie(
        COOKIE, cookie, COOKIE_SECONDS, httponly=True, samesite="lax", secure=is_secure
    )
    return reply


@router.post("/sign-out")
async def sign_out() -> Response:
    reply = RedirectResponse("/sign-in", 303)
    reply.delete_cookie(COOKIE)
    return reply


@router.get("/api/docs")
def api_docs(request: Request) -> Response:
    html = MarkdownIt("js-default").render(reference(request.app.openapi()))
    return page(request, "api", html=html)
