"""What every request passes first, in this order: the key, the rate and the size of its body."""

import logging
import re
import time
from collections.abc import Callable

from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from caims_evals.server.access import Access, is_signed_out, unauthorized
from caims_evals.server.errors import Refusal, logged
from caims_evals.server.rates import Rates
from caims_evals.server.storage.database import Database

logger = logging.getLogger("caims.server")
MOST_BYTES, MOST_UPLOADED = 16_000_000, 1_000_000_000
_OPEN = re.compile(r"/api/(health|openapi\.json|docs)|/sign-in|/static/[\w.-]+")
_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        access: Access,
        rates: Rates,
        refuse: Callable[[Request, Refusal], Response],
    ) -> None:
        self._app, self._access, self._rates, self._refuse = app, access, rates, refuse

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request, headers, began, status = Request(scope), dict(_HEADERS), time.monotonic(), 0

        most = {"/runs": MOST_UPLOADED, "/sign-in": 10_000}.get(scope["path"], MOST_BYTES)
        is_too_large = False

        async def send_in_our_form(message: Message) -> None:
            """Starlette refuses a large body in plain text, and callers expect the envelope."""
            nonlocal is_too_large
            is_too_large |= message.get("status") == 413
            if not is_too_large:
                await send_with_headers(message)

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update(headers)
            await send(message)

        try:
            headers |= self._admit(request)
            if stamp := scope.get("sign_in"):
                database: Database = request.app.state.services.database
                if await database.read(is_signed_out, stamp):
                    raise unauthorized()

            await RequestBodyLimitMiddleware(self._app, most)(scope, receive, send_in_our_form)
            if is_too_large:
                problem = f"A body can hold {most:,} bytes, and this has more."
                raise Refusal(413, "PAYLOAD_TOO_LARGE", problem)
        except Exception as error:
            refusal = error if isinstance(error, Refusal) else logged(error)
            if not status:
                await self._refuse(request, refusal)(scope, receive, send_with_headers)
        route = getattr(scope.get("route"), "path", "-")  # the address itself can hold users' text
        if status >= 400 or not _OPEN.fullmatch(scope["path"]):
            logger.info(
                "%s %s %d %.0f ms",
                scope["method"],
                route,
                status,
                1000 * (time.monotonic() - began),
            )

    def _admit(self, request: Request) -> dict[str, str]:
        path = request.scope["path"]
        if path.endswith("\n"):  # the router would take it for the same path without
            raise Refusal(404, "NOT_FOUND", "There is no such route.")
        key = request.scope["caller_key"] = self._access.admit(
            request, is_open=bool(_OPEN.fullmatch(path))
        )
        caller = f"key {key}" if key is not None else request.client.host if request.client else ""
        return self._rates.count(f"{request.method} {path}", caller)
