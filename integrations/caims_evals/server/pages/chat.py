"""The chat page. Its script calls the API, and then asks for this page again."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection

from caims_core._base import Estimate
from caims_core.report._internal import gauges, radar, timeline, turn_point
from caims_evals.server.api.envelope import Server
from caims_evals.server.api.sessions import SessionId
from caims_evals.server.pages.rendering import page
from caims_evals.server.storage import sessions, verdicts

router = APIRouter(include_in_schema=False)
Count = Annotated[int, Query(ge=1, le=10**6)]


@router.get("/chat")
def new_chat(request: Request, server: Server, listed: Count = 30) -> Response:
    return _chat(request, server, listed, {"session": None, "messages": [], "scorer": None})


@router.get("/chat/{id}")
def old_chat(
    request: Request, server: Server, name: SessionId, listed: Count = 30, last: Count = 100
) -> Response:
    values = server.database.read_now(_conversation, name, last)
    scored = [one for one in values["judged"].values() if one.score is not None]
    values["mock"] = any(one.provenance.mock for one in values["judged"].values())
    return _chat(request, server, listed, values | {"scorer": _scorer(values) if scored else None})


def _chat(request: Request, server: Server, listed: int, values: dict[str, Any]) -> Response:
    rows, total = server.database.read_now(sessions.newest, listed, 0)
    models = [one.name for one in server.models.speakers]
    return page(request, "chat", **values, sessions=rows, total=total, models=models)


def _conversation(connection: Connection, name: str, last: int) -> dict[str, Any]:
    session = sessions.get(connection, name)
    said = sessions.messages_from(connection, name, session.messages - last, session.messages)
    judged = verdicts.by_id(connection, (one.id for one in said if one.role == "assistant"))
    return {"session": session, "messages": said, "judged": judged}


def _scorer(values: dict[str, Any]) -> dict[str, Any]:
    judged = values["judged"]
    turns = {one.place // 2 + 1: judged[one.id] for one in values["messages"] if one.id in judged}
    turn = max(number for number, one in turns.items() if one.score is not None)
    kpis = turns[turn].kpis
    drawn = [radar({key.upper(): kpis[key] for key in kpis})] if len(kpis) >= 3 else []
    drawn.append(timeline("Timeline", [turn_point(*one) for one in turns.items()]))
    means = {key: Estimate(value, None, None) for key, value in kpis.items()}
    return {"turn": turn, "gauges": gauges(turns[turn].provenance.scoring, means), "charts": drawn}
