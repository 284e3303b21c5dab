"""Stores a verdict whole, and beside it the few figures that lists and totals need."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, delete, select

from caims_core import Verdict
from caims_core._judge import lacking
from caims_core._runs import Limits, tags_of
from caims_evals.server.storage.tables import KPIS, bodies, now, verdicts, words

Entry = tuple[dict[str, Any], Verdict]
"""A verdict, after its ``id``, its ``place`` and the id of what it belongs to."""


def words_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\W_]+", text.casefold())))


def add(connection: Connection, entries: Sequence[Entry]) -> None:
    connection.execute(verdicts.insert(), [_figures(verdict) | own for own, verdict in entries])
    texts = [{"id": own["id"], "verdict": verdict.model_dump_json()} for own, verdict in entries]
    connection.execute(bodies.insert(), texts)
    connection.execute(
        words.insert(), [{"id": own["id"], "words": _words(v)} for own, v in entries]
    )


def replace(connection: Connection, own: dict[str, Any], verdict: Verdict) -> tuple[Any, bool]:
    """Return the figures that were there, and whether this verdict took their place.

    A failure never replaces a score. What the earlier scoring cost stays on the record.
    """
    old = connection.execute(select(verdicts).where(verdicts.c.id == own["id"])).first()
    if old is not None:
        if old.score is not None and verdict.score is None:
            return old, False
        costs = old.cost, verdict.usage.cost_usd
        own = own | {"created_at": old.created_at, "cost": None if None in costs else sum(costs)}
        connection.execute(delete(verdicts).where(verdicts.c.id == own["id"]))
    add(connection, [(own, verdict)])
    return old, True


def by_id(connection: Connection, ids: Iterable[str]) -> dict[str, Verdict]:
    found = connection.execute(select(bodies).where(bodies.c.id.in_(list(ids))))
    return {row.id: Verdict.model_validate_json(row.verdict) for row in found}


def lines(connection: Connection, owner: str, name: str, after: int, most: int) -> Sequence[Any]:
    """Return the ``place`` and the JSON of the next verdicts of a session, a debate or a run."""
    own = select(verdicts.c.place, bodies.c.verdict).join(bodies, bodies.c.id == verdicts.c.id)
    later = own.where(verdicts.c[f"{owner}_id"] == name, verdicts.c.place > after)
    return connection.execute(later.order_by(verdicts.c.place).limit(most)).all()


def _figures(verdict: Verdict) -> dict[str, Any]:
    return {
        "created_at": now(),
        "score": verdict.score,
        "composite": verdict.composite,
        **{key: verdict.kpis.get(key) for key in KPIS},
        "cost": verdict.usage.cost_usd,
        "passed": None if lacking(verdict) else Limits().passes(verdict),
        "is_mock": verdict.provenance.mock,
        "band": verdict.band or "unscored",
        "tags": f" {' '.join(tags_of(verdict))} ",
    }


def _words(verdict: Verdict) -> str:
    asked = verdict.interaction
    texts = [verdict.id, *((asked.question, asked.response) if asked else ()), verdict.explanation]
    return f" {' '.join(words_in(' '.join(filter(None, texts))))}"
