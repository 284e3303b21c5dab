"""The dashboard, and the rows to which its figures lead."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from sqlalchemy import Connection, Row

from caims_core._base import wilson
from caims_core._runs import is_alert, title_of
from caims_core.report._internal import Chart, over_time
from caims_evals.server.api.envelope import Server, id_of, success
from caims_evals.server.api.sessions import export
from caims_evals.server.catching_up import score_unscored
from caims_evals.server.errors import not_found
from caims_evals.server.models import Choice
from caims_evals.server.pages.rendering import page, reviewer_of
from caims_evals.server.storage import labels, search, verdicts
from caims_evals.server.storage.search import Filter
from caims_evals.server.storage.tables import KPIS, now

router = APIRouter(include_in_schema=False)
Wanted = Annotated[Filter, Query()]
_HOUR, _DAY, _SESSIONS = 3_600_000, 86_400_000, 20
_CATCHING_UP = "catching up"
_PERIODS = {"day": _DAY, "week": 7 * _DAY, "month": 30 * _DAY}


@router.get("/dashboard")
def dashboard(request: Request, server: Server, asked: Wanted) -> Response:
    period = asked.period or "month"
    since = now() - _PERIODS[period] if period in _PERIODS else 0
    wanted = asked.base().model_copy(update={"period": period, "since": since, "until": 0})
    step = _HOUR if period == "day" else _DAY

    def read(connection: Connection) -> dict[str, Any]:
        return {
            "totals": search.totals_of(connection, wanted),
            "counts": search.counts_of(connection, wanted),
            "groups": search.by_field(connection, wanted) if wanted.by else (),
            "fields": search.values_of(connection, wanted.model_copy(update={"where": ""})),
            "times": search.by_time(connection, wanted, step),
            "sessions": search.worst_sessions(connection, wanted, _SESSIONS),
        }

    values = server.database.read_now(read)
    totals = values["totals"]
    if decided := totals["decided"]:
        values["interval"] = wilson(totals["passed"] / decided, decided)
    values["charts"] = _charts(values["times"], hourly=step == _HOUR) if decided else []
    values["mock"] = 0 < totals["mock"] == totals["rows"]
    values["pairs"] = {f"{k}={v}": f"{k}: {v}" for k, own in values["fields"].items() for v in own}
    values["is_scoring"] = _CATCHING_UP in server.working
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


def choices_of(counts: Mapping[str, Mapping[str, int]]) -> dict[str, dict[str, str]]:
    """Return the values of each filter, with their titles."""
    bands = ("unscored", "minimal", "low", "moderate", "high")
    return {
        "group": {name: name for name in sorted(counts["groups"])},
        "finding": {tag: title_of(tag) for tag in counts["tags"] if not is_alert(tag)},
        "alert": {tag: title_of(tag) for tag in counts["tags"] if is_alert(tag)},
        "band": {name: name for name in bands if name in counts["bands"]},
    }


@router.get("/rows")
def rows(request: Request, server: Server, wanted: Wanted) -> Response:
    counts = asdict(server.database.read_now(search.counts_of, wanted.base()))
    listed = server.database.read_now(listed_rows, wanted)
    return page(request, "rows", **listed, choices=choices_of(counts))


@router.get("/rows/export")
def export_rows(server: Server, wanted: Wanted) -> Response:
    return export(server, wanted, "verdicts.jsonl")


@router.post("/rows/score")
async def score_rows(server: Server, wanted: Wanted) -> Response:
    server.models.scorer(Choice())
    server.start(_CATCHING_UP, partial(score_unscored, server, wanted))
    return success({})


@router.get("/rows/{id}")
def one_row(request: Request, server: Server, name: Annotated[str, id_of("row")]) -> Response:
    own = server.database.read_now(search.figures_of, [name]).get(name)
    verdict = server.database.read_now(verdicts.by_id, [name]).get(name)
    if own is None or verdict is None:
        raise not_found("row")
    given = server.database.read_now(labels.of_row, name)
    may_see = any(one.reviewer == reviewer_of(request) for one in given)
    values = {"own": own, "verdict": verdict, "labels": given, "may_see": may_see}
    return page(request, "row", **values, mock=verdict.provenance.mock)
