"""Debates and their turns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from caims_core import Usage, Verdict
from caims_core.debate import Turn
from caims_core.debate._internal import metrics_of
from caims_evals.server.errors import not_found
from caims_evals.server.storage import verdicts
from caims_evals.server.storage.tables import debates, new_id, now, turns


@dataclass(frozen=True)
class Stored:
    debate: Row[Any]
    records: Sequence[Row[Any]]
    turns: list[Turn]
    """One for each record, with its verdict."""


def create(connection: Connection, /, **fields: Any) -> Row[Any]:
    fixed = {"id": new_id(), "created_at": now(), "updated_at": now(), "turns": 0}
    connection.execute(debates.insert(), fixed | fields | {"is_concluded": False})
    return get(connection, str(fixed["id"]))


def get(connection: Connection, name: str, *, locked: bool = False) -> Row[Any]:
    query = select(debates).where(debates.c.id == name)
    if (found := connection.execute(query.with_for_update() if locked else query).first()) is None:
        raise not_found("debate")
    return found


def whole(connection: Connection, name: str) -> Stored:
    debate = get(connection, name)
    own = select(turns).where(turns.c.debate_id == name, turns.c.place < debate.turns)
    records = connection.execute(own.order_by(turns.c.place)).all()
    judged = verdicts.by_id(connection, (record.id for record in records))
    return Stored(
        debate, records, [Turn(**one.turn, verdict=judged.get(one.id)) for one in records]
    )


def newest(connection: Connection, limit: int, offset: int) -> tuple[Sequence[Row[Any]], int]:
    page = select(debates).order_by(debates.c.number.desc()).limit(limit).offset(offset)
    total = connection.execute(select(func.count()).select_from(debates)).scalar_one()
    return connection.execute(page).all(), total


def remove(connection: Connection, name: str) -> None:
    if not connection.execute(delete(debates).where(debates.c.id == name)).rowcount:
        raise not_found("debate")


def add_turn(
    connection: Connection,
    /,
    name: str,
    turn: Turn,
    usage: Usage,
    request_key: str | None,
    waiting: Verdict | None,
    **changes: Any,
) -> None:
    place = get(connection, name, locked=True).turns
    fields = {"turn": turn.model_dump(exclude={"verdict"}), "usage": usage.model_dump()}
    own = {"id": new_id(), "debate_id": name, "place": place, "request_key": request_key}
    connection.execute(turns.insert(), own | fields | {"created_at": now()})
    if waiting is not None:
        verdicts.add(connection, [({"id": own["id"], "debate_id": name, "place": place}, waiting)])
    _change(connection, name, turns=place + 1, **changes)
    _update_metrics(connection, name)


def set_verdict(connection: Connection, record: Row[Any], verdict: Verdict) -> bool:
    """Return whether this tells something new about the turn."""
    get(connection, record.debate_id, locked=True)
    own = {"id": record.id, "debate_id": record.debate_id, "place": record.place}
    old, is_kept = verdicts.replace(connection, own, verdict)
    _update_metrics(connection, record.debate_id)
    return is_kept and (old is None or old.score != verdict.score)


def _update_metrics(connection: Connection, name: str) -> None:
    if get(connection, name).is_concluded:
        _change(connection, name, metrics=metrics_of(whole(connection, name).turns).model_dump())


def _change(connection: Connection, name: str, **changes: Any) -> None:
    connection.execute(
        update(debates).where(debates.c.id == name).values(updated_at=now(), **changes)
    )
