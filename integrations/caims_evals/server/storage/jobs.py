"""Analyses that cost money. One with neither a result nor an error is still running."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from caims_evals.server.errors import not_found
from caims_evals.server.storage.search import Filter
from caims_evals.server.storage.tables import jobs, new_id, now, verdicts

_IS_RUNNING = jobs.c.result.is_(None) & jobs.c.error.is_(None)


def create(connection: Connection, run: str | None, request: dict[str, Any]) -> tuple[str, bool]:
    """Return its id, and whether it is new. The same request is not run twice at once."""
    same = select(jobs.c.id).where(_IS_RUNNING, jobs.c.request == request)
    if name := connection.scalar(same):
        return name, False
    own = {"id": (name := new_id()), "created_at": now(), "run_id": run, "request": request}
    connection.execute(jobs.insert(), own)
    return name, True


def get(connection: Connection, name: str) -> Row[Any]:
    if (found := connection.execute(select(jobs).where(jobs.c.id == name)).first()) is None:
        raise not_found("analysis")
    return found


def newest(connection: Connection, run: str | None) -> Sequence[Any]:
    listed = select(
        jobs.c.id, jobs.c.created_at, jobs.c.request, jobs.c.error, _IS_RUNNING.label("is_running")
    )
    own = listed.where(jobs.c.run_id == run).order_by(jobs.c.number.desc())
    return connection.execute(own.limit(20)).all()


def running(connection: Connection) -> Sequence[str]:
    return connection.scalars(select(jobs.c.id).where(_IS_RUNNING)).all()


def finish(connection: Connection, name: str, /, **outcome: Any) -> None:
    connection.execute(update(jobs).where(jobs.c.id == name, _IS_RUNNING).values(**outcome))


def remove_about(connection: Connection, rows: Filter) -> None:
    """An analysis of a period quotes its rows, so it goes when one with a fault is deleted."""
    for job in connection.execute(
        select(jobs.c.id, jobs.c.request).where(jobs.c.run_id.is_(None))
    ).all():
        both = *rows.conditions(), *Filter(**job.request["rows"]).conditions()
        has_finding = verdicts.c.tags.contains("fault:") | verdicts.c.tags.contains("minor:")
        if connection.execute(select(verdicts.c.id).where(*both, has_finding).limit(1)).first():
            connection.execute(delete(jobs).where(jobs.c.id == job.id))
