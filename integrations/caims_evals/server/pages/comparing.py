"""The page that compares two runs, and opens each worse row with both answers."""

from collections.abc import Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from caims_core import ConfigError, Verdict
from caims_core.report._internal import section_of
from caims_core.trust import Comparison, compare
from caims_evals.server.api.envelope import Server
from caims_evals.server.errors import not_found
from caims_evals.server.pages.rendering import page
from caims_evals.server.services import Services
from caims_evals.server.storage import runs, search, verdicts
from caims_evals.server.storage.search import PAGE, Filter

router = APIRouter(prefix="/compare", include_in_schema=False)
_Name = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class Pair(BaseModel):
    base: _Name = ""
    new: _Name = ""
    by: _Name = ""
    unpaired: bool = False
    unlike: bool = False
    page: Annotated[int, Field(ge=1, le=10**7)] = 1


class _Side:
    """Streams a run, and remembers where each row is stored."""

    def __init__(self, server: Services, run: str) -> None:
        self._rows, self.run = (
            search.stream(server.database, Filter(run=run)),
            server.database.read_now(runs.get, run),
        )
        self.stored: dict[tuple[str, str | int], str] = {}

    def __iter__(self) -> Iterator[Verdict]:
        for name, verdict in self._rows:
            for key in (verdict.id, _asked(verdict)):
                self.stored.setdefault((verdict.provenance.scope, key), name)
            yield verdict


def _asked(verdict: Verdict) -> int:
    """Rows with no id of their own are paired by their user's turns."""
    row = verdict.interaction
    return hash(row and (*(one.content for one in row.history if one.role == "user"), row.question))


@router.get("")
def comparison(request: Request, server: Server, pair: Annotated[Pair, Query()]) -> Response:
    listed = (run for run in server.database.read_now(runs.newest) if run.rows)
    values: dict[str, Any] = {
        "pair": pair,
        "runs": list(listed),
        "fields": [],
        "problem": None,
        "section": None,
    }
    if pair.base and pair.new:
        base, new = _Side(server, pair.base), _Side(server, pair.new)
        values["fields"] = list(server.database.read_now(search.values_of, Filter(run=pair.new)))
        try:
            values |= _compared(server, base, new, pair)
        except ConfigError as error:
            values["problem"] = str(error)
    return page(request, "compare", **values)


def _compared(server: Services, base: _Side, new: _Side, pair: Pair) -> dict[str, Any]:
    names = [base.run.name, new.run.name]
    result = compare(
        base,
        new,
        names=names if len(set(names)) > 1 else [f"{names[0]} (base)", f"{names[1]} (new)"],
        group_by=[pair.by] if pair.by else (),
        unpaired=pair.unpaired,
        allow_mismatch=pair.unlike,
    )
    scopes = [one for one in (result, result.other_scope) if one is not None]
    worse = [
        base.stored[one.runs[0].basis.scope, name]
        for one in scopes
        for name in one.comparisons[0].worse
    ]
    shown = worse[(pair.page - 1) * PAGE :][:PAGE]
    earlier, rows = server.database.read_now(verdicts.by_id, shown), []
    for name in shown:
        old, scope = earlier[name], earlier[name].provenance.scope
        later = new.stored.get((scope, old.id)) or new.stored[scope, _asked(old)]
        rows.append((name, later, old, server.database.read_now(verdicts.by_id, [later])[later]))
    section = section_of("", _without_rows(result))
    has_more = pair.page * PAGE < len(worse)
    return {
        "section": section,
        "mock": section.mock,
        "worse": len(worse),
        "rows": rows,
        "has_more": has_more,
    }


def _without_rows(result: Comparison) -> Comparison:
    """This page opens every worse row whole, so it needs no excerpts."""
    pairings = tuple(one.model_copy(update={"failed": ()}) for one in result.comparisons)
    other = result.other_scope and _without_rows(result.other_scope)
    return result.model_copy(update={"comparisons": pairings, "other_scope": other})


@router.get("/row")
def both_answers(request: Request, server: Server, pair: Annotated[Pair, Query()]) -> Response:
    found = server.database.read_now(verdicts.by_id, [pair.base, pair.new])
    if not found.keys() >= {pair.base, pair.new}:
        raise not_found("row")
    sides = {"Before": found[pair.base], "After": found[pair.new]}
    return page(
        request, "pair", sides=sides, mock=any(one.provenance.mock for one in sides.values())
    )
