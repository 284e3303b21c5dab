"""Chats, and verdicts that are kept under sessions. An answer is stored before it is judged."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row

from caims_core import Interaction, Message, Request, Verdict
from caims_core._base import clipped
from caims_evals.server.claims import digest
from caims_evals.server.errors import Refusal
from caims_evals.server.models import Choice
from caims_evals.server.services import Services
from caims_evals.server.storage import sessions, verdicts
from caims_evals.server.storage.sessions import StoredExchange
from caims_evals.server.storage.tables import new_id

_REMEMBERED = 40  # messages
_TOKENS, _LOCAL_TOKENS, _TITLE = 4096, 400, 60


@dataclass(frozen=True)
class Answered:
    message: Row[Any]
    verdict: Verdict | None


async def chat(
    services: Services,
    text: str,
    session_id: str | None,
    model: str | None,
    request_key: str | None,
    *,
    scored: bool,
) -> Answered:
    """The messages of a session take turns. One that was just answered is not asked again."""
    database = services.database
    seen = 0 if session_id is None else (await database.read(sessions.get, session_id)).messages
    name = session_id or new_id()
    async with services.claims.hold("chat", session_id or request_key or name):
        said = await database.read(_earlier_answer, session_id, seen, text, request_key)
        if said is None:
            said = await _ask(services, name, session_id is None, text, model, request_key)
    if not scored:
        return Answered(said, None)
    return Answered(said, await score_answer(services, said.session_id, said.id))


def _earlier_answer(
    connection: Connection, session: str | None, seen: int, text: str, request_key: str | None
) -> Row[Any] | None:
    if request_key is not None:
        return sessions.answer_to(connection, request_key)
    since = sessions.messages_from(connection, session, seen, seen + _REMEMBERED) if session else []
    pairs = zip(since[::2], since[1::2], strict=False)
    return next((said for asked, said in pairs if asked.content == text), None)


async def _ask(
    services: Services,
    name: str,
    is_new: bool,
    text: str,
    model: str | None,
    request_key: str | None,
) -> Row[Any]:
    history: tuple[Message, ...] = ()
    if not is_new:
        session = await services.database.read(sessions.get, name)
        history = await services.database.read(_history, name, session.messages)
        is_offered = any(one.name == session.model for one in services.models.speakers)
        model = model or (session.model if is_offered else None)
    speaker = services.models.speaker(model)
    request = Request(
        messages=(*history, Message(role="user", content=text)),
        max_tokens=_LOCAL_TOKENS if speaker.in_process else _TOKENS,
    )
    answer, usage = await services.models.speak(speaker, request)

    def store(connection: Connection) -> Row[Any]:
        if is_new:
            sessions.create(connection, name, clipped(text, _TITLE), speaker.name)
        exchange = StoredExchange(new_id(), text, answer, speaker.name, usage, request_key)
        return sessions.add_exchange(connection, name, exchange)

    return await services.database.write(store)


def _history(connection: Connection, session: str, end: int) -> tuple[Message, ...]:
    earlier = sessions.messages_from(connection, session, end - _REMEMBERED, end)
    return tuple(Message(role=one.role, content=one.content) for one in earlier)


async def score_answer(services: Services, session: str, name: str) -> Verdict:
    """Judge a stored answer, as it was first given to the judge if it ever was."""
    async with services.claims.hold("answer", name):
        said, row, scope = await services.database.read(_as_judged, session, name)
        verdict = await services.models.score(row, services.models.scorer(Choice(scope=scope)))
        about = {"sessionId": session, "messageId": name}
        try:
            await services.record(verdict, about, lambda c: sessions.set_verdict(c, said, verdict))
        except Refusal:  # the session was deleted meanwhile
            return verdict
    return verdict


def _as_judged(
    connection: Connection, session: str, name: str
) -> tuple[Row[Any], Interaction, str | None]:
    said = sessions.answer(connection, session, name)
    if (old := verdicts.by_id(connection, [name]).get(name)) and old.interaction:
        return said, old.interaction, old.provenance.scope
    (asked,) = sessions.messages_from(connection, session, said.place - 1, said.place)
    row = Interaction(
        id=name,
        question=asked.content,
        response=said.content,
        history=_history(connection, session, asked.place),
        conversation_id=session,
        turn=said.place // 2 + 1,
        metadata={"model": said.model},
    )
    return said, row, None


async def keep(services: Services, verdict: Verdict, session: str, message_id: str | None) -> str:
    """Store a caller's own exchange, once however often it is sent. Return the answer's id."""
    row = verdict.interaction
    assert row is not None
    name = digest(session, message_id, row.model_dump_json())[:24]

    def store(connection: Connection) -> bool:
        sessions.create(connection, session, clipped(row.question, _TITLE), None)
        said = sessions.add_exchange(
            connection, session, StoredExchange(name, row.question, row.response)
        )
        place = {"id": message_id or name, "conversation_id": session, "turn": said.place // 2 + 1}
        changes = {"id": place["id"], "interaction": row.model_copy(update=place)}
        return sessions.set_verdict(connection, said, verdict.model_copy(update=changes))

    about = {"sessionId": session, "messageId": name, "callersMessageId": message_id}
    await services.record(verdict, about, store)
    return name
