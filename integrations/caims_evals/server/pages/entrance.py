"""The first address, signing in and out, and the page that describes the API."""

import re
from urllib.parse import parse_qs, quote, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.responses import RedirectResponse
from markdown_it import MarkdownIt

from caims_evals.server.access import COOKIE, COOKIE_SECONDS, Access, sign_out
from caims_evals.server.api.envelope import Server
from caims_evals.server.api.reference import reference
from caims_evals.server.errors import Refusal
from caims_evals.server.pages.rendering import REVIEWER, page, reviewer_name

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
    reply = _back_to(next)
    is_secure = request.headers.get("origin", str(request.url)).startswith("https:")
    cookie = access.cookie_for(number)
    reply.set_cookie(
        COOKIE, cookie, COOKIE_SECONDS, httponly=True, samesite="lax", secure=is_secure
    )
    return reply


@router.post("/reviewer")
async def name_reviewer(request: Request, next: str = "/") -> Response:
    """A name only tells reviewers apart. It is no sign-in."""
    form = parse_qs((await request.body()).decode(errors="replace"))
    reply, name = _back_to(next), reviewer_name(form.get("name", [""])[0])
    reply.set_cookie(REVIEWER, quote(name or ""), 400 * 86400, httponly=True, samesite="lax")
    return reply


def _back_to(address: str) -> Response:
    return RedirectResponse(address if _OWN_ADDRESS.fullmatch(address) else "/", 303)


@router.post("/sign-out")
async def end_sign_in(request: Request, server: Server) -> Response:
    if stamp := request.scope.get("sign_in"):
        await server.database.write(sign_out, stamp)
    reply = RedirectResponse("/sign-in", 303)
    reply.delete_cookie(COOKIE)
    return reply


@router.get("/api/docs")
def api_docs(request: Request) -> Response:
    html = MarkdownIt("js-default").render(reference(request.app.openapi()))
    return page(request, "api", html=html)
