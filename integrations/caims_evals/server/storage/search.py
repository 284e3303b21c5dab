"""Finds stored verdicts, and sums them up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import ColumnElement, Connection, Row, case, func, select

from caims_core import Verdict
from caims_evals.server.storage.database import Database
from caims_evals.server.storage.tables import KPIS, bodies, fields, runs, sessions, verdicts, words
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
    func.count(_OWN.score).label("scored"),
    func.count(_OWN.passed).label("decided"),
    func.count(case((_OWN.passed, 1))).label("passed"),
    *(func.avg(_OWN[key]).label(key) for key in ("score", *KPIS)),
)


_BASE = {"source", "run", "session", "scope", "where", "by", "period", "since", "until"}
_MOST_VALUES = 50


class Filter(BaseModel):
    """It stands in a page's address. An empty field asks for nothing."""

    source: Literal["", "session", "debate", "run"] = ""
    """With none, and with no run, it is the traffic: the sessions and the debates."""
    run: _Name = ""
    session: _Name = ""
    debate: _Name = ""
    scope: Literal["", "turn", "conversation"] = ""
    where: Annotated[str, Field(max_length=500)] = ""
    """Metadata, as FIELD=VALUE."""
    by: Annotated[str, Field(max_length=500)] = ""
    period: Literal["", "day", "week", "month", "all"] = ""
    """The dashboard's, to go back to. ``since`` is what limits the rows."""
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

    def base(self) -> "Filter":
        """Return the rows that this filter narrows down."""
        return Filter(**self.model_dump(include=_BASE))

    def conditions(self) -> list[ColumnElement[bool]]:
        equal = {"run_id": self.run, "session_id": self.session, "debate_id": self.debate}
        equal |= {"row_group": self.group, "band": self.band, "scope": self.scope}
        found = [_OWN[name] == value for name, value in equal.items() if value]
        tags = filter(None, (self.finding, self.alert))
        found += (_OWN.tags.contains(f" {tag} ", autoescape=True) for tag in tags)
        if self.source == "run":
            found.append(_OWN.run_id.in_(select(runs.c.id).where(runs.c.is_whole)))
        elif not self.run:
            found.append(
                _OWN[f"{self.source}_id"].is_not(None) if self.source else _OWN.run_id.is_(None)
            )
        if self.where:
            name, _, value = self.where.partition("=")
            own = fields.c.id == _OWN.id, fields.c.name == name, fields.c.value == value
            found.append(select(fields.c.id).where(*own).correlate(verdicts).exists())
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
    order = order.nulls_last()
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
    is_failing = case((means.c.passed < means.c.decided, 0), else_=1)
    order = is_failing, means.c.score.asc().nulls_last(), sessions.c.number.desc()
    return connection.execute(query.order_by(*order).limit(most)).all()


def values_of(connection: Connection, wanted: Filter) -> dict[str, list[str]]:
    """Return the metadata fields, each with its commonest values. One like an id is left out."""
    own = select(fields.c.name, fields.c.value, func.count().label("rows")).join(verdicts)
    counted = own.where(*wanted.conditions()).group_by(fields.c.name, fields.c.value).subquery()
    among: dict[str, Any] = {"partition_by": counted.c.name}
    rank = func.row_number().over(**among, order_by=counted.c.rows.desc()).label("rank")
    sizes = (
        func.count().over(**among).label("size"),
        func.max(counted.c.rows).over(**among).label("most"),
    )
    ranked = select(counted, rank, *sizes).subquery()
    is_useful = (ranked.c.size <= _MOST_VALUES) | (ranked.c.most > 1)
    query = select(ranked).where(ranked.c.rank <= _MOST_VALUES, is_useful).limit(2000)
    found: dict[str, list[str]] = {}
    for name, value in sorted((row.name, row.value) for row in connection.execute(query)):
        found.setdefault(name, []).append(value)
    return found


def by_field(connection: Connection, wanted: Filter) -> Sequence[Row[Any]]:
    """The largest groups come first. Rows that lack the field have the value None."""
    own = (fields.c.id == _OWN.id) & (fields.c.name == wanted.by)
    query = select(fields.c.value, *_FIGURES).select_from(verdicts.outerjoin(fields, own))
    query = query.where(*wanted.conditions()).group_by(fields.c.value)
    return connection.execute(query.order_by(func.count().desc()).limit(_MOST_VALUES)).all()


def scopes_of(connection: Connection, run: str) -> list[str]:
    found = connection.scalars(select(_OWN.scope).where(_OWN.run_id == run).distinct())
    return sorted(found, reverse=True)


def without_score(connection: Connection, wanted: Filter) -> Sequence[Any]:
    own = select(_OWN.id, _OWN.session_id, _OWN.debate_id, _OWN.place)
    unscored = own.where(_OWN.score.is_(None), _OWN.run_id.is_(None), *wanted.conditions())
    return connection.execute(unscored.order_by(_OWN.number)).all()


def lines(database: Database, wanted: Filter) -> Iterator[Row[Any]]:
    """Yield each verdict's ``id`` and JSON, in short transactions. A session's are in its order."""
    key = _OWN.place if wanted.session or wanted.debate or wanted.run else _OWN.number
    query = select(_OWN.id, key.label("key"), bodies.c.verdict).join(bodies, bodies.c.id == _OWN.id)
    query = query.where(*wanted.conditions()).order_by(key).limit(500)

    def page(connection: Connection, after: int) -> Sequence[Any]:
        return connection.execute(query.where(key > after)).all()

    last = -1
    while rows := database.read_now(page, last):
        yield from rows
        last = rows[-1].key


def stream(database: Database, wanted: Filter) -> Iterator[tuple[str, Verdict]]:
    return ((row.id, Verdict.model_validate_json(row.verdict)) for row in lines(database, wanted))
