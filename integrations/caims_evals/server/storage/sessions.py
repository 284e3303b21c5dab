"""Sessions and their messages. A session keeps its own counts, so listing reads no verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Text, delete, func, or_, select, type_coerce, update

from caims_core import Usage, Verdict
from caims_evals.server.errors import not_found
from caims_evals.server.storage import verdicts
from caims_evals.server.storage.database import insert_into
from caims_evals.server.storage.search import Filter
from caims_evals.server.storage.tables import messages, new_id, now, sessions
from caims_evals.server.storage.tables import verdicts as verdict_table


@dataclass(frozen=True)
class StoredExchange:
    """A question and its answer."""

    id: str
    """The answer's."""
    question: str
    answer: str
    model: str | None = None
    usage: Usage | None = None
    request_key: str | None = None
    cut_off: bool = False


def create(connection: Connection, name: str, title: str | None, model: str | None) -> Row[Any]:
    """One that exists is left as it is."""
    fields = {"id": name, "created_at": now(), "updated_at": now(), "title": title, "model": model}
    new = insert_into(connection, sessions).values(**fields, messages=0, scores=0)
    connection.execute(new.on_conflict_do_nothing())
    return get(connection, name)


def get(connection: Connection, name: str, *, locked: bool = False) -> Row[Any]:
    query = select(sessions).where(sessions.c.id == name)
    if (found := connection.execute(query.with_for_update() if locked else query).first()) is None:
        raise not_found("session")
    return found


def newest(connection: Connection, limit: int, offset: int) -> tuple[Sequence[Row[Any]], int]:
    page = select(sessions).order_by(sessions.c.number.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(sessions)).scalar_one()
    return connection.execute(page).all(), total


def latest(connection: Connection, words: str, most: int) -> Sequence[Row[Any]]:
    """The latest activity comes first. ``words`` are looked for in titles, ids and answers."""
    query = select(sessions).order_by(sessions.c.updated_at.desc(), sessions.c.number.desc())
    if words := words.replace("\0", "").strip():
        title = type_coerce(sessions.c.title, Text)
        named = (one.icontains(words, autoescape=True) for one in (title, sessions.c.id))
        said = select(verdict_table.c.session_id).where(*Filter(words=words).conditions())
        query = query.where(
            or_(*named, *[sessions.c.id.in_(said)] * bool(verdicts.words_in(words)))
        )
    return connection.execute(query.limit(most)).all()


def rename(connection: Connection, name: str, title: str | None) -> Row[Any]:
    _change(connection, name, title=(title or "").strip() or None)
    return get(connection, name)


def remove(connection: Connection, name: str) -> None:
    if not connection.execute(delete(sessions).where(sessions.c.id == name)).rowcount:
        raise not_found("session")


def messages_from(connection: Connection, name: str, start: int, end: int) -> Sequence[Row[Any]]:
    own = messages.c.session_id == name, messages.c.place >= start, messages.c.place < end
    return connection.execute(select(messages).where(*own).order_by(messages.c.place)).all()


def answer(connection: Connection, session: str, name: str) -> Row[Any]:
    own = messages.c.session_id == session, messages.c.id == name, messages.c.role == "assistant"
    if (found := connection.execute(select(messages).where(*own)).first()) is None:
        get(connection, session)
        raise not_found("message")
    return found


def answer_to(connection: Connection, request_key: str) -> Row[Any] | None:
    return connection.execute(select(messages).where(messages.c.request_key == request_key)).first()


def add_exchange(connection: Connection, name: str, exchange: StoredExchange) -> Row[Any]:
    """Return the answer's record. One that is stored already is not stored twice."""
    session = get(connection, name, locked=True)
    if not connection.execute(select(messages.c.id).where(messages.c.id == exchange.id)).first():
        both: dict[str, Any] = {"session_id": name, "created_at": now()}
        asked: dict[str, Any] = {"id": new_id(), "role": "user", "content": exchange.question}
        said: dict[str, Any] = {"id": exchange.id, "role": "assistant", "content": exchange.answer}
        usage = exchange.usage and exchange.usage.model_dump()
        said_by: dict[str, Any] = {
            "model": exchange.model,
            "usage": usage,
            "request_key": exchange.request_key,
            "cut_off": exchange.cut_off,
        }
        for place, fields in enumerate((asked, said | said_by), session.messages):
            connection.execute(messages.insert(), both | fields | {"place": place})
        _change(
            connection, name, messages=session.messages + 2, model=exchange.model or session.model
        )
    return answer(connection, name, exchange.id)


def set_verdict(connection: Connection, said: Row[Any], verdict: Verdict) -> bool:
    """Return whether this tells something new about the answer."""
    session = get(connection, said.session_id, locked=True)
    own = {"id": said.id, "session_id": session.id, "place": said.place}
    old, is_kept = verdicts.replace(connection, own, verdict)
    if is_kept and verdict.score is not None:
        changes: dict[str, Any] = {"scores": session.scores + (old is None or old.score is None)}
        if session.last_score is None or not _has_later_score(connection, said):
            changes |= {"last_composite": verdict.composite, "last_score": verdict.score}
        _change(connection, session.id, **changes)
    return is_kept and (old is None or old.score != verdict.score)


def _has_later_score(connection: Connection, said: Row[Any]) -> bool:
    table = verdict_table.c
    later = table.session_id == said.session_id, table.place > said.place, table.score.is_not(None)
    return connection.execute(select(table.id).where(*later).limit(1)).first() is not None


def _change(connection: Connection, name: str, **changes: Any) -> None:
    connection.execute(
        update(sessions).where(sessions.c.id == name).values(updated_at=now(), **changes)
    )
