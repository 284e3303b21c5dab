"""Reviewers' labels on a run's rows, and the rows that can be drawn for them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, delete, func, select

from caims_evals.server.errors import not_found
from caims_evals.server.storage.database import insert_into
from caims_evals.server.storage.tables import labels, now, verdicts

_OWN = verdicts.c
_PASSED = func.coalesce(_OWN.passed, False)


def _drawable(run: str, scope: str) -> list[ColumnElement[bool]]:
    return [_OWN.run_id == run, _OWN.scope == scope, _OWN.lot.is_not(None)]


def drawable(connection: Connection, run: str, scope: str) -> dict[bool, int]:
    """Count the rows that can be labelled, by whether the judge passed them."""
    query = select(func.count(), func.count().filter(_PASSED)).where(*_drawable(run, scope))
    rows, passed = connection.execute(query).one()
    return {True: passed, False: rows - passed}


def highest_lots(
    connection: Connection, run: str, scope: str, passed: bool, most: int
) -> Sequence[int]:
    own = select(_OWN.place).where(*_drawable(run, scope), _PASSED if passed else ~_PASSED)
    return connection.scalars(own.order_by(_OWN.lot.desc()).limit(most)).all()


def of_run(connection: Connection, run: str, scope: str | None = None) -> Sequence[Row[Any]]:
    """Each has its row's place, and whether the judge passed that row."""
    query = select(labels, _OWN.place, _OWN.scope, _PASSED.label("judge_passed")).join(verdicts)
    own = query.where(_OWN.run_id == run, *[_OWN.scope == scope] * bool(scope))
    return connection.execute(own.order_by(_OWN.place, labels.c.reviewer)).all()


def of_row(connection: Connection, name: str) -> Sequence[Row[Any]]:
    own = select(labels).where(labels.c.id == name)
    return connection.execute(own.order_by(labels.c.reviewer)).all()


def set_label(
    connection: Connection, name: str, reviewer: str, passed: bool | None, note: str
) -> None:
    """Also set it on the same answer in other runs, unless the reviewer labelled that there."""
    row = connection.execute(select(verdicts).where(_OWN.id == name, _OWN.lot.is_not(None))).first()
    if row is None:
        raise not_found("row")
    alike = _OWN.answer == row.answer, _OWN.scope == row.scope, _OWN.run_id != row.run_id
    others = select(_OWN.id).where(*alike, _OWN.lot.is_not(None))
    is_copy = labels.c.followed & labels.c.id.in_(others)
    connection.execute(
        delete(labels).where(labels.c.reviewer == reviewer, (labels.c.id == name) | is_copy)
    )
    if passed is not None:
        own = {"reviewer": reviewer, "passed": passed, "note": note, "updated_at": now()}
        places = [name, *connection.scalars(others)]
        _add(connection, [own | {"id": one, "followed": one != name} for one in places])


def follow(connection: Connection, run: str) -> None:
    """Give a new run's unchanged answers each reviewer's latest label from the earlier runs."""
    new = verdicts.alias()
    same = (new.c.answer == _OWN.answer) & (new.c.scope == _OWN.scope)
    query = select(labels, new.c.id.label("target")).select_from(
        labels.join(verdicts).join(new, same)
    )
    query = query.where(new.c.run_id == run, new.c.lot.is_not(None))
    found = connection.execute(query.order_by(labels.c.updated_at.desc())).mappings()
    kept = ("reviewer", "passed", "note", "updated_at")
    _add(
        connection,
        [{k: one[k] for k in kept} | {"id": one["target"], "followed": True} for one in found],
    )


def _add(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(insert_into(connection, labels).on_conflict_do_nothing(), rows)
