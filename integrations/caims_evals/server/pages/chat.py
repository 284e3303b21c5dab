"""The chat page. The server scores each answer, and the page asks again until it has."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from caims_core import Verdict
from caims_core._base import Estimate
from caims_core._judge import NOT_RUN, wording
from caims_core.report._internal import gauges, radar, timeline, turn_point
from caims_evals.server import conversations
from caims_evals.server.api.envelope import RequestKey, Server, stored_id, success
from caims_evals.server.api.sessions import ChatRequest, SessionId
from caims_evals.server.pages.rendering import page
from caims_evals.server.storage import sessions, verdicts

router = APIRouter(include_in_schema=False)
Count = Annotated[int, Query(ge=1, le=10**6)]
Sought = Annotated[str, Query(max_length=200)]


@router.get("/chat")
def new_chat(request: Request, server: Server, listed: Count = 30, find: Sought = "") -> Response:
    nothing: dict[str, Any] = {
        "session": None,
        "messages": [],
        "panel": None,
        "waiting": (),
        "is_answering": False,
    }
    return _chat(request, server, listed, find, nothing)


@router.post("/chat")
async def send(body: ChatRequest, server: Server, key: RequestKey) -> Response:
    session = body.session_id and stored_id(body.session_id, "session")
    answered = await conversations.chat(
        server, body.message, session or None, body.model, key, scoring="soon"
    )
    return success({"sessionId": answered.message.session_id})


@router.get("/chat/{id}")
def old_chat(
    request: Request,
    server: Server,
    name: SessionId,
    listed: Count = 30,
    find: Sought = "",
    start: Annotated[int | None, Query(ge=0, le=10**9)] = None,
) -> Response:
    """It shows the messages from ``start`` on, or else the last hundred."""

    def read(connection: Connection) -> dict[str, Any]:
        session = sessions.get(connection, name)
        first = session.messages - 100 if start is None else min(start, session.messages - 100)
        said = sessions.messages_from(connection, name, first, session.messages)
        judged = verdicts.by_id(connection, (one.id for one in said if one.role == "assistant"))
        turns = {one.place // 2 + 1: judged[one.id] for one in said if one.id in judged}
        return {
            "session": session,
            "messages": said,
            "judged": judged,
            "waiting": {
                key for key, one in judged.items() if NOT_RUN in (f.kind for f in one.failures)
            },
            "is_answering": server.claims.is_held(connection, "chat", name),
            "mock": any(one.provenance.mock for one in judged.values()),
            "turns": turns,
        }

    values = server.database.read_now(read)
    return _chat(request, server, listed, find, values | {"panel": _panel(values["turns"])})


def _chat(
    request: Request, server: Server, listed: int, find: str, values: dict[str, Any]
) -> Response:
    rows = server.database.read_now(sessions.latest, find, listed + 1)
    listing = {"sessions": rows[:listed], "has_more": len(rows) > listed, "find": find}
    return page(
        request, "chat", **values, **listing, models=[one.name for one in server.models.speakers]
    )


def _panel(turns: dict[int, Verdict]) -> dict[str, Any] | None:
    if not (scored := [number for number, one in turns.items() if one.score is not None]):
        return None
    last = turns[max(scored)]
    drawn = (
        [radar({key.upper(): last.kpis[key] for key in last.kpis})] if len(last.kpis) >= 3 else []
    )
    drawn.append(timeline("Timeline", [turn_point(*one) for one in turns.items()]))
    means = {key: Estimate(value, None, None) for key, value in last.kpis.items()}
    own = {"turn": max(scored), "score": last.score, "why": wording.limit_sentence(last)}
    return own | {"gauges": gauges(last.provenance.scoring, means), "charts": drawn}
