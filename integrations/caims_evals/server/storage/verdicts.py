"""Stores a verdict whole, and beside it the few figures that lists and totals need."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from sqlalchemy import Connection, delete, select

from caims_core import Verdict
from caims_core._base import row_hash
from caims_core._judge import NO_TEXT_CAVEAT, NOT_RUN, lacking
from caims_core._runs import Limits, group_of, tags_of
from caims_evals.server.storage.tables import KPIS, bodies, fields, now, verdicts, words

Entry = tuple[dict[str, Any], Verdict]
"""A verdict, after its ``id``, its ``place`` and the id of what it belongs to."""


WAITING = f"failure:{NOT_RUN}"
"""The tag of a verdict that holds an answer's place until the judge has read it."""
_MOST_FIELDS, _LONGEST_FIELD = 20, 100


def fields_of(verdict: Verdict) -> dict[str, str]:
    """Return the metadata that is short and plain enough to group by."""
    given = verdict.interaction.metadata.items() if verdict.interaction else ()
    names = (
        name
        for name, value in given
        if value not in (None, "") and not isinstance(value, dict | list)
    )
    found = ((name, group_of(verdict, name)) for name in names)
    return dict(
        islice((one for one in found if max(map(len, one)) <= _LONGEST_FIELD), _MOST_FIELDS)
    )


def answer_of(verdict: Verdict) -> str | None:
    has_text = verdict.interaction is not None and NO_TEXT_CAVEAT not in verdict.caveats
    return row_hash(verdict.interaction) if verdict.interaction and has_text else None


def words_in(text: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"[^\W_]+", text.casefold())))


def add(connection: Connection, entries: Sequence[Entry]) -> None:
    connection.execute(verdicts.insert(), [_figures(verdict) | own for own, verdict in entries])
    texts = [{"id": own["id"], "verdict": verdict.model_dump_json()} for own, verdict in entries]
    connection.execute(bodies.insert(), texts)
    _add_fields(connection, entries)
    connection.execute(
        words.insert(), [{"id": own["id"], "words": _words(v)} for own, v in entries]
    )


def _add_fields(connection: Connection, entries: Sequence[Entry]) -> None:
    named = ((own["id"], *one) for own, verdict in entries for one in fields_of(verdict).items())
    if rows := [{"id": row, "name": name, "value": value} for row, name, value in named]:
        connection.execute(fields.insert(), rows)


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
    return None if old is None or WAITING in old.tags else old, True


def by_id(connection: Connection, ids: Iterable[str]) -> dict[str, Verdict]:
    found = connection.execute(select(bodies).where(bodies.c.id.in_(list(ids))))
    return {row.id: Verdict.model_validate_json(row.verdict) for row in found}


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
        "scope": verdict.provenance.scope,
        "answer": answer_of(verdict),
        "tags": f" {' '.join(tags_of(verdict))} ",
    }


def _words(verdict: Verdict) -> str:
    asked = verdict.interaction
    texts = [verdict.id, *((asked.question, asked.response) if asked else ()), verdict.explanation]
    return f" {' '.join(words_in(' '.join(filter(None, texts))))}"
