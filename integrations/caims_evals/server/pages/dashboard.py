"""The dashboard, and the rows to which its figures lead."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection, Row

from caims_core._base import wilson
from caims_core.report._internal import Chart, over_time
from caims_evals.server.api.envelope import Server, id_of
from caims_evals.server.errors import not_found
from caims_evals.server.pages.rendering import page
from caims_evals.server.storage import search, verdicts
from caims_evals.server.storage.search import Filter
from caims_evals.server.storage.tables import KPIS, now

router = APIRouter(include_in_schema=False)
Wanted = Annotated[Filter, Query()]
_HOUR, _DAY, _SESSIONS = 3_600_000, 86_400_000, 20
_PERIODS = {"day": _DAY, "week": 7 * _DAY, "month": 30 * _DAY}


@router.get("/dashboard")
def dashboard(
    request: Request,
    server: Server,
    period: Literal["day", "week", "month", "all"] = "month",
    source: Literal["", "session", "debate", "run"] = "",
) -> Response:
    wanted = Filter(source=source, since=now() - _PERIODS[period] if period in _PERIODS else 0)
    step = _HOUR if period == "day" else _DAY

    def read(connection: Connection) -> dict[str, Any]:
        return {
            "totals": search.totals_of(connection, wanted),
            "counts": search.counts_of(connection, wanted),
            "times": search.by_time(connection, wanted, step),
            "sessions": search.worst_sessions(connection, wanted, _SESSIONS),
        }

    values = server.database.read_now(read)
    totals = values["totals"]
    if decided := totals["decided"]:
        values["interval"] = wilson(totals["passed"] / decided, decided)
    values["charts"] = _charts(values["times"], hourly=step == _HOUR) if decided else []
    values["mock"] = 0 < totals["mock"] == totals["rows"]
    return page(request, "dashboard", **values, wanted=wanted, period=period, step=step)


def _charts(times: Sequence[Row[Any]], *, hourly: bool) -> list[Chart]:
    rates = {one.start: 100 * one.passed / one.decided for one in times if one.decided}
    kpis = {
        key.upper(): {one.start: v for one in times if (v := getattr(one, key)) is not None}
        for key in KPIS
    }
    return [
        over_time("Pass rate, in percent", {"Pass rate": rates}, hourly=hourly),
        over_time("Mean of each KPI", kpis, hourly=hourly),
    ]


def listed_rows(connection: Connection, wanted: Filter) -> dict[str, Any]:
    ids, total = search.page_of(connection, wanted)
    figures, judged = search.figures_of(connection, ids), verdicts.by_id(connection, ids)
    rows = [(figures[name], judged[name]) for name in ids if name in judged]
    return {
        "rows": rows,
        "total": total,
        "wanted": wanted,
        "first": (wanted.page - 1) * search.PAGE,
    }


@router.get("/rows")
def rows(request: Request, server: Server, wanted: Wanted) -> Response:
    counts = server.database.read_now(search.counts_of, wanted.scope())
    return page(request, "rows", **server.database.read_now(listed_rows, wanted), counts=counts)


@router.get("/rows/{id}")
def one_row(request: Request, server: Server, name: Annotated[str, id_of("row")]) -> Response:
    own = server.database.read_now(search.figures_of, [name]).get(name)
    verdict = server.database.read_now(verdicts.by_id, [name]).get(name)
    if own is None or verdict is None:
        raise not_found("row")
    return page(request, "row", own=own, verdict=verdict, mock=verdict.provenance.mock)
