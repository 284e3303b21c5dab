"""Saved results that were opened here, and the labels that people gave to their rows."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select, update

from caims_evals.server.errors import not_found
from caims_evals.server.storage.database import insert_into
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
    query = select(runs)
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


def _passes(threshold: float) -> ColumnElement[bool]:
    """As `judge_passes`. The threshold is the run's pass mark, by which ``passed`` was stored."""
    return func.coalesce(verdicts.c.passed, verdicts.c.score >= threshold - 5e-9)


def drawable(connection: Connection, name: str, threshold: float) -> dict[bool, int]:
    """Count the rows that can be labelled, by whether the judge passed them."""
    own = verdicts.c.run_id == name, verdicts.c.lot.is_not(None)
    query = select(func.count(), func.count().filter(_passes(threshold))).where(*own)
    rows, passed = connection.execute(query).one()
    return {True: passed, False: rows - passed}


def highest_lots(
    connection: Connection, name: str, threshold: float, passed: bool, most: int
) -> Sequence[int]:
    side = _passes(threshold) if passed else ~_passes(threshold)
    own = select(verdicts.c.place).where(verdicts.c.run_id == name, verdicts.c.lot.is_not(None))
    return connection.scalars(own.where(side).order_by(verdicts.c.lot.desc()).limit(most)).all()


def labels_of(connection: Connection, name: str, threshold: float) -> dict[int, Row[Any]]:
    """By the rows' places. Each has the label, the note, and whether the judge passed the row."""
    judged = _passes(threshold).label("judge_passed")
    query = select(labels, verdicts.c.place, verdicts.c.score, judged).join(verdicts)
    own = query.where(labels.c.id.startswith(f"{name}-")).order_by(verdicts.c.place)
    return {row.place: row for row in connection.execute(own)}


def set_label(
    connection: Connection, name: str, place: int, passed: bool | None, note: str
) -> None:
    row = row_id(name, place)
    can_be_drawn = select(verdicts.c.id).where(verdicts.c.id == row, verdicts.c.lot.is_not(None))
    if connection.execute(can_be_drawn).first() is None:
        raise not_found("row")
    if passed is None:
        connection.execute(delete(labels).where(labels.c.id == row))
        return
    fields = {"passed": passed, "note": note, "updated_at": now()}
    new = insert_into(connection, labels).values(id=row, **fields)
    connection.execute(new.on_conflict_do_update(index_elements=["id"], set_=fields))
