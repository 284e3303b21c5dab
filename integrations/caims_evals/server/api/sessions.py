"""The routes for chats and sessions."""

import time
from itertools import islice
from typing import Annotated, Any, NotRequired

from fastapi import Response
from pydantic import Field
from sqlalchemy import Connection, Row
from typing_extensions import TypedDict

from caims_evals.server import conversations, deleting
from caims_evals.server.api.envelope import (
    Body,
    RequestKey,
    Server,
    download,
    gives,
    id_of,
    iso,
    new_router,
    paging,
    stored_id,
    success,
)
from caims_evals.server.api.score import Name, Words, require_score, since
from caims_evals.server.api.scores import (
    ContextAlert,
    Flat,
    Json,
    Scored,
    context_alert,
    flat,
    provider_and_model,
    scored,
)
from caims_evals.server.services import Services
from caims_evals.server.storage import search, sessions, verdicts
from caims_evals.server.storage.search import Filter
from caims_evals.server.storage.tables import new_id

router = new_router("Sessions")
SessionId = Annotated[str, id_of("session")]
Title = Annotated[str, Field(max_length=200)]


class Tokens(TypedDict):
    inputTokens: int | None
    outputTokens: int | None


class Chatted(TypedDict):
    message: str
    sessionId: str
    messageId: str
    cutOff: bool
    usage: Tokens
    scores: NotRequired[Flat]
    contextAlert: NotRequired[ContextAlert]
    score: NotRequired[float | None]
    verdict: NotRequired[Json]


class Session(TypedDict):
    id: str
    createdAt: str
    updatedAt: str
    title: str | None
    llmProvider: str
    llmModel: str
    _count: dict[str, int]
    scores: list[dict[str, float]]


class Sessions(TypedDict):
    sessions: list[Session]
    limit: int
    offset: int
    total: int


class StoredMessage(TypedDict):
    id: str
    createdAt: str
    role: str
    content: str
    cutOff: bool
    tokenCount: int | None
    scores: Flat | None
    verdict: Json | None


class WholeSession(Session):
    messages: list[StoredMessage]
    limit: int
    offset: int
    total: int


class Deleted(TypedDict):
    id: str


class ChatRequest(Body):
    message: Words
    """What the user says."""
    session_id: Name | None = None
    """Leave it out to start a session."""
    model: Name | None = None
    """One of the server's models. The default is the session's, or the server's first."""
    enable_scoring: bool = True
    """Without it, the answer comes at once and can be scored afterwards."""


class NewSession(Body):
    title: Title | None = None
    """Its name in lists."""
    model: Name | None = None
    """One of the server's models."""


class Renaming(Body):
    title: Title | None
    """Its new name."""


def tokens(usage: Json | None) -> Json:
    return {f"{side}Tokens": (usage or {}).get(f"{side}_tokens") for side in ("input", "output")}


def _session(row: Row[Any]) -> Json:
    provider, model = provider_and_model(row.model)
    latest = [{"composite": row.last_composite, "score": row.last_score}]
    return {
        "id": row.id,
        "createdAt": iso(row.created_at),
        "updatedAt": iso(row.updated_at),
        "title": row.title,
        "llmProvider": provider,
        "llmModel": model,
        "_count": {"messages": row.messages, "scores": row.scores},
        "scores": latest if row.scores else [],
    }


@router.post("/chat", **gives(Chatted))
async def chat(body: ChatRequest, server: Server, key: RequestKey) -> Response:
    """Gets a model's answer, stores it and scores it. The answer comes even if the judge fails."""
    began, session = time.monotonic(), body.session_id and stored_id(body.session_id, "session")
    if body.model is not None:
        server.models.speaker(body.model)
    answered = await conversations.chat(
        server,
        body.message,
        session or None,
        body.model,
        key,
        scoring="now" if body.enable_scoring else "never",
    )
    said, verdict = answered.message, answered.verdict
    data = {"message": said.content, "sessionId": said.session_id, "messageId": said.id}
    data["cutOff"] = bool(said.cut_off)
    if verdict is not None:
        judged = {"scores": flat(verdict, since(began)), "contextAlert": context_alert(verdict)}
        data |= {name: value for name, value in judged.items() if value is not None}
        data |= {"score": verdict.score, "verdict": verdict}
    return success(data | {"usage": tokens(said.usage)})


@router.get("/session", **gives(Sessions))
async def list_sessions(server: Server, limit: int = 20, offset: int = 0) -> Response:
    """Lists sessions, the newest first, up to 100 at a time."""
    limit, offset = paging(limit, offset)
    rows, total = await server.database.read(sessions.newest, limit, offset)
    return success(
        {"sessions": list(map(_session, rows)), "limit": limit, "offset": offset, "total": total}
    )


@router.post("/session", **gives(Session, 201))
async def create_session(server: Server, body: NewSession | None = None) -> Response:
    """Starts an empty session."""
    body = body or NewSession()
    model = server.models.speaker(body.model).name
    row = await server.database.write(sessions.create, new_id(), body.title, model)
    return success(_session(row), 201)


@router.get("/session/{id}", **gives(WholeSession))
async def read_session(
    name: SessionId, server: Server, limit: int = 200, offset: int = 0
) -> Response:
    """Gives a session with its messages and verdicts, the oldest first, up to 1,000 at a time."""
    limit, offset = paging(limit, offset, 1000)

    def read(connection: Connection) -> Response:
        row, said = (
            sessions.get(connection, name),
            sessions.messages_from(connection, name, offset, offset + limit),
        )
        judged = verdicts.by_id(connection, (one.id for one in said))
        messages = [
            {
                "id": one.id,
                "createdAt": iso(one.created_at),
                "role": one.role,
                "content": one.content,
                "cutOff": bool(one.cut_off),
            }
            | {"tokenCount": tokens(one.usage)["outputTokens"]}
            | {"scores": flat(judged.get(one.id)), "verdict": judged.get(one.id)}
            for one in said
        ]
        page = {"messages": messages, "limit": limit, "offset": offset, "total": row.messages}
        return success(_session(row) | page)

    return await server.database.read(read)


@router.patch("/session/{id}", **gives(Session))
async def rename_session(name: SessionId, body: Renaming, server: Server) -> Response:
    """Renames a session."""
    return success(_session(await server.database.write(sessions.rename, name, body.title)))


@router.delete("/session/{id}", **gives(Deleted))
async def delete_session(name: SessionId, server: Server) -> Response:
    """Deletes a session with its messages, its verdicts and their cached replies."""
    await deleting.delete(server, "session", name)
    return success({"id": name})


@router.get("/session/{id}/export", response_class=Response)
async def export_session(name: SessionId, server: Server) -> Response:
    """Gives a session's verdicts as JSON Lines, which every `caims` command reads."""
    await server.database.read(sessions.get, name)
    return export(server, Filter(session=name), "session.jsonl")


def export(server: Services, wanted: Filter, name: str) -> Response:
    lines = (f"{row.verdict}\n" for row in search.lines(server.database, wanted))
    return download(iter(lambda: "".join(islice(lines, 200)), ""), name, "application/x-ndjson")


@router.post("/session/{id}/message/{messageId}/score", **gives(Scored))
async def score_message(
    name: SessionId, message: Annotated[str, id_of("message", "messageId")], server: Server
) -> Response:
    """Scores a stored answer, for the first time or again. A failure never replaces a score."""
    began = time.monotonic()
    require_score(verdict := await conversations.score_answer(server, name, message))
    return success(scored(verdict, since(began)) | {"sessionId": name, "messageId": message})
