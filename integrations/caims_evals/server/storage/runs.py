"""Saved results that were opened here."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, func, select, update

from caims_evals.server.errors import not_found
from caims_evals.server.storage.tables import labels, now, runs, verdicts


def row_id(run: str, place: int) -> str:
    return f"{run}-{place}"


def find(connection: Connection, name: str) -> Row[Any] | None:
    """One that is still being read, or whose reading was cut off, is not found."""
    return connection.execute(select(runs).where(runs.c.id == name, runs.c.is_whole)).first()


def get(connection: Connection, name: str) -> Row[Any]:
    if (found := find(connection, name)) is None:
        raise not_found("run")
    return found


def newest(connection: Connection) -> Sequence[Row[Any]]:
    own = (
        select(func.count())
        .select_from(labels.join(verdicts))
        .where(verdicts.c.run_id == runs.c.id)
    )
    query = select(runs, own.scalar_subquery().label("labels"))
    return connection.execute(query.where(runs.c.is_whole).order_by(runs.c.number.desc())).all()


def begin(connection: Connection, name: str, title: str) -> None:
    connection.execute(delete(runs).where(runs.c.id == name, ~runs.c.is_whole))
    fields = {"id": name, "created_at": now(), "name": title, "rows": 0, "is_whole": False}
    connection.execute(runs.insert(), fields)


def finish(connection: Connection, name: str, rows: int, summary: dict[str, Any]) -> None:
    whole = update(runs).values(rows=rows, summary=summary, is_whole=True)
    connection.execute(whole.where(runs.c.id == name))


def remove(connection: Connection, name: str) -> None:
    connection.execute(delete(runs).where(runs.c.id == name))


def rename(connection: Connection, name: str, title: str) -> None:
    connection.execute(update(runs).where(runs.c.id == get(connection, name).id).values(name=title))


def unfinished(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(runs.c.id).where(~runs.c.is_whole)).all()
