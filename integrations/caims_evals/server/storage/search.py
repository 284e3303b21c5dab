"""Finds stored verdicts, and sums them up."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, case, func, select

from caims_evals.server.storage.tables import KPIS, sessions, verdicts, words
from caims_evals.server.storage.verdicts import words_in

PAGE = 50
_Time = Annotated[int, Field(ge=0, le=10**14)]
_Name = Annotated[str, Field(pattern=r"^[^\x00]*$")]
_OWN = verdicts.c
_RESULTS = {
    "pass": _OWN.passed.is_(True),
    "fail": _OWN.passed.is_(False),
    "unscored": _OWN.passed.is_(None),
}
_FIGURES = (
    func.count().label("rows"),
    func.count(_OWN.passed).label("decided"),
    func.count(case((_OWN.passed, 1))).label("passed"),
    *(func.avg(_OWN[key]).label(key) for key in ("score", *KPIS)),
)


class Filter(BaseModel):
    """It stands in a page's address. An empty field asks for nothing."""

    source: Literal["", "session", "debate", "run"] = ""
    run: _Name = ""
    session: _Name = ""
    since: _Time = 0
    until: _Time = 0
    words: Annotated[str, Field(max_length=500)] = ""
    group: str = ""
    result: Literal["", "pass", "fail", "unscored"] = ""
    finding: _Name = ""
    band: _Name = ""
    alert: _Name = ""
    order: Literal["score", "newest", "file", "cost", "cq", "aq", "cfi", "eq", "sq"] = "score"
    page: Annotated[int, Field(ge=1, le=10**7)] = 1

    def scope(self) -> "Filter":
        """Return the rows that this filter narrows down."""
        return Filter(**self.model_dump(include={"source", "run", "session", "since", "until"}))

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = {"run_id": self.run, "session_id": self.session}
        equal |= {"row_group": self.group, "band": self.band}
        found = [_OWN[name] == value for name, value in equal.items() if value]
        tags = filter(None, (self.finding, self.alert))
        found += (_OWN.tags.contains(f" {tag} ", autoescape=True) for tag in tags)
        found += [_OWN[f"{self.source}_id"].is_not(None)] if self.source else []
        found += [_OWN.created_at >= self.since] if self.since else []
        found += [_OWN.created_at < self.until] if self.until else []
        found += [_RESULTS[self.result]] if self.result else []
        if typed := words_in(self.words):  # some scripts put no space between words
            starts = (words.c.words.contains(" " * one.isascii() + one) for one in typed)
            found.append(select(words.c.id).where(words.c.id == _OWN.id, *starts).exists())
        return found


def page_of(connection: Connection, wanted: Filter) -> tuple[list[str], int]:
    """Return the ids on one page, and the number of rows on all the pages."""
    orders = {"newest": _OWN.created_at.desc(), "file": _OWN.number, "cost": _OWN.cost.desc()}
    order = orders[wanted.order] if wanted.order in orders else _OWN[wanted.order].asc()
    order = order.nulls_first() if wanted.order == "score" else order.nulls_last()
    query = select(_OWN.id, func.count().over()).where(*wanted.conditions())
    query = query.order_by(order, _OWN.number).limit(PAGE).offset((wanted.page - 1) * PAGE)
    found = connection.execute(query).all()
    return [row[0] for row in found], found[0][1] if found else 0


def figures_of(connection: Connection, ids: Sequence[str]) -> dict[str, Row[Any]]:
    return {row.id: row for row in connection.execute(select(verdicts).where(_OWN.id.in_(ids)))}


@dataclass
class Counts:
    """Rows by tag, band and group, the commonest first."""

    tags: dict[str, int] = field(default_factory=dict)
    bands: dict[str, int] = field(default_factory=dict)
    groups: dict[str, int] = field(default_factory=dict)


def counts_of(connection: Connection, wanted: Filter) -> Counts:
    keys = _OWN.tags, _OWN.band, _OWN.row_group
    query = select(*keys, func.count()).where(*wanted.conditions()).group_by(*keys)
    tallies = tags, bands, groups = Counter[str](), Counter[str](), Counter[str]()
    for listed, band, group, rows in connection.execute(query):
        tags.update(dict.fromkeys(listed.split(), rows))
        bands[band] += rows
        groups.update({group: rows} if group else {})
    return Counts(*(dict(tally.most_common(200)) for tally in tallies))


def totals_of(connection: Connection, wanted: Filter) -> dict[str, Any]:
    query = select(
        *_FIGURES,
        func.sum(_OWN.cost).label("cost"),
        (func.count() - func.count(_OWN.cost)).label("unpriced"),
        func.count(case((_OWN.is_mock, 1))).label("mock"),
    )
    return dict(connection.execute(query.where(*wanted.conditions())).mappings().one())


def by_time(connection: Connection, wanted: Filter, step: int) -> Sequence[Row[Any]]:
    start = (_OWN.created_at - _OWN.created_at % step).label("start")
    query = select(start, *_FIGURES).where(*wanted.conditions())
    return connection.execute(query.group_by("start").order_by("start")).all()


def worst_sessions(connection: Connection, wanted: Filter, most: int) -> Sequence[Row[Any]]:
    own = select(_OWN.session_id, *_FIGURES).where(_OWN.session_id.is_not(None))
    means = own.where(*wanted.conditions()).group_by(_OWN.session_id).subquery()
    query = select(sessions.c.title, means).join(means, means.c.session_id == sessions.c.id)
    order = means.c.score.asc().nulls_first(), sessions.c.number.desc()
    return connection.execute(query.order_by(*order).limit(most)).all()
