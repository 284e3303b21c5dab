"""What every route shares: the envelope, the reading of a body, and paging."""

import json
from collections.abc import Callable, Coroutine, Mapping
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

from fastapi import APIRouter, Depends, Header, Path, Request, Response
from fastapi.responses import StreamingResponse
from fastapi.routing import APIRoute
from pydantic import BaseModel, ConfigDict
from pydantic.alias_generators import to_camel
from pydantic_core import to_json
from typing_extensions import TypedDict

from caims_core._base import InputError, check_row, jsonable
from caims_evals.server.claims import digest
from caims_evals.server.errors import Refusal, invalid, not_found
from caims_evals.server.services import Services
from caims_evals.server.storage.tables import now

T = TypeVar("T")
_MOST_VALUES = 1_000_000


class Meta(TypedDict):
    timestamp: str


class Success(TypedDict, Generic[T]):
    success: Literal[True]
    data: T
    meta: Meta


class Problem(TypedDict):
    code: str
    message: str
    sessionId: NotRequired[str]
    messageId: NotRequired[str]


class FailureBody(TypedDict):
    success: Literal[False]
    error: Problem
    meta: Meta


class Body(BaseModel):
    """Unknown fields are ignored."""

    model_config = ConfigDict(alias_generator=to_camel, strict=True, use_attribute_docstrings=True)


def iso(milliseconds: int) -> str:
    at = datetime.fromtimestamp(milliseconds / 1000, UTC)
    return at.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _enveloped(fields: dict[str, Any], status: int, headers: Mapping[str, str] | None) -> Response:
    body = to_json(fields | {"meta": {"timestamp": iso(now())}})
    return Response(body, status, headers, "application/json")


def success(data: object, status: int = 200) -> Response:
    return _enveloped({"success": True, "data": data}, status, None)


def failure(refusal: Refusal) -> Response:
    error = {"code": refusal.code, "message": jsonable(refusal.detail), **refusal.more}
    return _enveloped({"success": False, "error": error}, refusal.status_code, refusal.headers)


def gives(shape: Any, status: int = 200) -> dict[str, Any]:
    """Return the options that describe a route's reply."""
    return {"status_code": status, "response_model": Success[shape]}


class _StrictRequest(Request):
    async def json(self) -> Any:
        raw = await self.body()
        if raw.count(b"{") + raw.count(b"[") + raw.count(b",") > _MOST_VALUES:
            raise Refusal(413, "PAYLOAD_TOO_LARGE", "The body holds too many values.")
        try:
            check_row(value := json.loads(raw))
        except (InputError, RecursionError):
            raise invalid("The body can be nested 100 levels deep, and this is deeper.") from None
        except ValueError as error:
            raise invalid(
                f"The body is not valid JSON ({getattr(error, 'msg', 'bad text')})."
            ) from None
        return jsonable(value)


class _Route(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def strictly(request: Request) -> Response:
            """As in the original, a body is JSON whatever it is called."""
            others = [pair for pair in request.scope["headers"] if pair[0] != b"content-type"]
            request.scope["headers"] = [*others, (b"content-type", b"application/json")]
            return await handle(_StrictRequest(request.scope, request.receive))

        return strictly


def new_router(tag: str) -> APIRouter:
    errors: Any = {
        span: {"model": FailureBody, "description": "An error"} for span in ("4XX", "5XX")
    }
    return APIRouter(prefix="/api", tags=[tag], route_class=_Route, responses=errors)


async def _services(request: Request) -> Services:
    services: Services = request.app.state.services
    return services


async def _request_key(
    request: Request,
    idempotency_key: Annotated[
        str | None, Header(max_length=200, description="Send it again to get the same reply.")
    ] = None,
) -> str | None:
    if not idempotency_key:
        return None
    body = (await request.body()).decode(errors="replace")
    return digest(request.scope["caller_key"], request.url.path, idempotency_key, body)


Server = Annotated[Services, Depends(_services)]
RequestKey = Annotated[str | None, Depends(_request_key)]


def stored_id(name: str, what: str) -> str:
    """PostgreSQL cannot even look for a text with a NUL in it."""
    if "\0" in name:
        raise not_found(what)
    return name


def id_of(what: str, parameter: str = "id") -> Any:
    async def read(name: Annotated[str, Path(alias=parameter)]) -> str:
        return stored_id(name, what)

    return Depends(read)


def paging(limit: int, offset: int, most: int = 100) -> tuple[int, int]:
    return min(max(limit, 1), most), min(max(offset, 0), 2**30)


def download(content: Any, name: str, media_type: str) -> Response:
    headers = {"content-disposition": f'attachment; filename="{name}"'}
    return StreamingResponse(content, headers=headers, media_type=media_type)
