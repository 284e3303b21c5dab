"""Puts the routes, the guard and the background work together."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus
from typing import Any

import anyio
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from caims_core import DISCLAIMER
from caims_core._base import __version__
from caims_evals.server.access import Access
from caims_evals.server.analysing import end_lost_jobs
from caims_evals.server.api import debates, score, sessions
from caims_evals.server.api.envelope import failure
from caims_evals.server.catching_up import score_waiting
from caims_evals.server.errors import Refusal, invalid
from caims_evals.server.guard import Guard
from caims_evals.server.importing import drop_unfinished_runs
from caims_evals.server.pages import (
    analyses,
    chat,
    comparing,
    dashboard,
    entrance,
    rendering,
    review,
    runs,
)
from caims_evals.server.pages import debates as debate_pages
from caims_evals.server.rates import Rates
from caims_evals.server.services import Services

_KEYS = {
    "bearer": {"type": "http", "scheme": "bearer"},
    "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
}


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        schema = super().openapi()
        schema["components"]["securitySchemes"] = _KEYS
        return schema | {"security": [{name: []} for name in _KEYS]}


def routes() -> FastAPI:
    """Return the app without its services, which is enough to describe it."""
    app = _App(
        title="caims-evals",
        version=__version__,
        description=DISCLAIMER,
        openapi_url="/api/openapi.json",
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        lifespan=_lifespan,
        generate_unique_id_function=lambda route: route.name,
        exception_handlers={HTTPException: _refused, RequestValidationError: _refused},
    )
    for part in (
        score,
        sessions,
        debates,
        entrance,
        chat,
        dashboard,
        debate_pages,
        runs,
        review,
        comparing,
        analyses,
    ):
        app.include_router(part.router)
    app.mount("/static", rendering.STATIC)
    return app


def create_app(services: Services) -> FastAPI:
    app = routes()
    app.state.services, app.state.access = services, Access(services.config)
    limit = services.config.rate_limit
    rates = Rates(0 if limit is None and services.config.is_private else limit)
    app.add_middleware(Guard, app.state.access, rates, _reply_to)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    services: Services = app.state.services
    async with anyio.create_task_group() as background:
        services.background = background
        background.start_soon(services.claims.keep_alive)
        for recover in (drop_unfinished_runs, end_lost_jobs, score_waiting):
            services.start(recover.__name__, partial(recover, services))
        if services.webhooks:
            background.start_soon(services.webhooks.send_forever)
        yield
        background.cancel_scope.cancel()
    services.database.engine.dispose()


def _reply_to(request: Request, refusal: Refusal) -> Response:
    wants_page = "text/html" in request.headers.get("accept", "")
    if wants_page and not request.url.path.startswith("/api/"):
        return entrance.error_page(request, refusal)
    return failure(refusal)


async def _refused(request: Request, error: Any) -> Response:
    if isinstance(error, RequestValidationError):
        named = (f"{_field(one['loc'])}: {_problem(one)}" for one in error.errors()[:5])
        error = invalid(f"{'; '.join(named)}.")
    elif not isinstance(error, Refusal):
        code = (
            "VALIDATION_ERROR" if error.status_code == 400 else HTTPStatus(error.status_code).name
        )
        error = Refusal(error.status_code, code, f"{error.detail}.", error.headers)
    return _reply_to(request, error)


def _problem(error: Mapping[str, Any]) -> str:
    return "it cannot be blank" if error.get("ctx") == {"pattern": r"\S"} else str(error["msg"])


def _field(place: tuple[str | int, ...]) -> str:
    """Pydantic also names the member of a union that it tried."""
    steps = [str(step) for step in place[1:] if "[" not in str(step) and step != "str"]
    return ".".join(steps) or str(place[0])
