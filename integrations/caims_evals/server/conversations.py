"""Chats, and verdicts that are kept under sessions. An answer is stored before it is judged."""

from contextlib import nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from sqlalchemy import Connection, Row

from caims_core import Interaction, Message, Request, Scorer, Verdict
from caims_core._base import clipped
from caims_core._judge import differences
from caims_evals.server.claims import digest
from caims_evals.server.errors import Refusal
from caims_evals.server.models import CUT_OFF, Choice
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
    scoring: Literal["now", "soon", "never"],
) -> Answered:
    """The messages of a session take turns. One that was just answered is not asked again."""
    database = services.database
    seen = 0 if session_id is None else (await database.read(sessions.get, session_id)).messages
    name = session_id or new_id()
    async with services.claims.hold("chat", session_id or request_key or name):
        said = await database.read(_earlier_answer, session_id, seen, text, request_key)
        if said is None:
            is_new, is_scored = session_id is None, scoring != "never"
            said = await _ask(services, name, is_new, text, model, request_key, is_scored)
    score = partial(score_answer, services, said.session_id, said.id, again=False)
    if scoring == "soon":
        services.start(said.id, score)
    return Answered(said, await score() if scoring == "now" else None)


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
    is_scored: bool,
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
    answer, usage, cut_off = await services.models.speak(speaker, request)

    def store(connection: Connection) -> Row[Any]:
        if is_new:
            sessions.create(connection, name, clipped(text, _TITLE), speaker.name)
        exchange = StoredExchange(new_id(), text, answer, speaker.name, usage, request_key, cut_off)
        said = sessions.add_exchange(connection, name, exchange)
        if is_scored and (waiting := services.models.waiting(_row_of(connection, said))):
            sessions.set_verdict(connection, said, waiting)
        return said

    return await services.database.write(store)


def _history(connection: Connection, session: str, end: int) -> tuple[Message, ...]:
    earlier = sessions.messages_from(connection, session, end - _REMEMBERED, end)
    return tuple(Message(role=one.role, content=one.content) for one in earlier)


async def score_answer(
    services: Services, session: str, name: str, *, again: bool = True
) -> Verdict:
    """Judge a stored answer, as it was first given to the judge if it ever was."""
    async with services.claims.hold("answer", name):
        said, row, old = await services.database.read(_as_judged, session, name)
        if old is not None and old.score is not None and not again:
            return old
        scorer = services.models.scorer(Choice(scope=old.provenance.scope if old else None))
        verdict = await services.models.score(row, scorer)
        about = {"sessionId": session, "messageId": name}
        with suppress(Refusal):  # the session was deleted meanwhile
            await services.record(verdict, about, lambda c: sessions.set_verdict(c, said, verdict))
    return verdict


def _as_judged(
    connection: Connection, session: str, name: str
) -> tuple[Row[Any], Interaction, Verdict | None]:
    said, old = (
        sessions.answer(connection, session, name),
        verdicts.by_id(connection, [name]).get(name),
    )
    return said, (old and old.interaction) or _row_of(connection, said), old


def _row_of(connection: Connection, said: Row[Any]) -> Interaction:
    (asked,) = sessions.messages_from(connection, said.session_id, said.place - 1, said.place)
    return Interaction(
        id=said.id,
        question=asked.content,
        response=said.content,
        history=_history(connection, said.session_id, asked.place),
        conversation_id=said.session_id,
        turn=said.place // 2 + 1,
        metadata={"model": said.model},
        caveats=(CUT_OFF,) * bool(said.cut_off),
    )


async def score_and_keep(
    services: Services,
    row: Interaction,
    scorer: Scorer,
    session: str,
    message_id: str | None,
    key: str | None,
) -> tuple[Verdict, str]:
    """Store a caller's own exchange, and return the verdict with the answer's id.

    Sent again with its ``message_id`` or its idempotency key, it is stored and paid for once.
    """
    is_named = message_id or key
    name = digest(session, is_named, row.model_dump_json())[:24] if is_named else new_id()

    def store(connection: Connection) -> bool:
        sessions.create(connection, session, clipped(row.question, _TITLE), None)
        exchange = StoredExchange(name, row.question, row.response)
        said = sessions.add_exchange(connection, session, exchange)
        place = {"id": message_id or name, "conversation_id": session, "turn": said.place // 2 + 1}
        changes = {"id": place["id"], "interaction": row.model_copy(update=place)}
        return sessions.set_verdict(connection, said, verdict.model_copy(update=changes))

    is_shared = is_named and services.database.is_shared  # one process shares its calls anyway
    async with services.claims.hold("answer", name) if is_shared else nullcontext():
        old = (
            (await services.database.read(verdicts.by_id, [name])).get(name) if is_shared else None
        )
        if old is not None and _is_enough(old, scorer):
            return old, name
        verdict = await services.models.score(row, scorer)
        about = {"sessionId": session, "messageId": name, "callersMessageId": message_id}
        await services.record(verdict, about, store)
    return verdict, name


def _is_enough(old: Verdict, scorer: Scorer) -> bool:
    is_whole = len(old.readings) == len(scorer.models) * scorer.settings.samples
    lacks_check = scorer.settings.check_citations and old.citations is None
    return is_whole and not (lacks_check or differences(old.provenance, scorer.provenance))
