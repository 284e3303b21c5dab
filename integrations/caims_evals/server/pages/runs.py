"""The pages for saved results: opening them, reading them and labelling their rows."""

import re
import tempfile
from pathlib import Path
from typing import Annotated, Any

from anyio import open_file, to_thread
from fastapi import APIRouter, Query, Request, Response
from fastapi import Path as InPath
from pydantic import Field
from sqlalchemy import Connection

from caims_core import ConfigError
from caims_core.report._internal import parts_of, section_of, shown_part
from caims_evals.readers.saved import analysis_of
from caims_evals.server.api.envelope import Body, Server, download, id_of, success
from caims_evals.server.errors import invalid
from caims_evals.server.importing import id_of_file, open_run
from caims_evals.server.pages.dashboard import Wanted, listed_rows
from caims_evals.server.pages.rendering import page
from caims_evals.server.reviewing import Review
from caims_evals.server.storage import runs, verdicts

router = APIRouter(prefix="/runs", include_in_schema=False)
RunId = Annotated[str, id_of("run")]
_SAMPLE = 100


class Labelling(Body):
    passed: bool | None
    """None takes the label away."""
    note: Annotated[str, Field(max_length=5000)] = ""


@router.get("")
def all_runs(request: Request, server: Server) -> Response:
    return page(request, "runs", runs=server.database.read_now(runs.newest))


@router.post("")
async def upload(request: Request, server: Server, name: str = "results") -> Response:
    """The body is the file itself."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, re.sub(r"[^\w. ()+-]", "_", name)[-60:].strip(". ") or "results")
        async with await open_file(path, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        run = await to_thread.run_sync(id_of_file, path)
        try:
            async with server.claims.hold("run", run):
                await to_thread.run_sync(open_run, server.database, path, run)
        except ConfigError as error:
            raise invalid(str(error).replace(str(path), path.name)) from None
    return success({"id": run}, 201)


@router.get("/{id}")
def one_run(request: Request, server: Server, name: RunId, wanted: Wanted) -> Response:
    run = server.database.read_now(runs.get, name)
    if saved := run.summary.get("analysis"):
        section = section_of(run.name, analysis_of(saved))
        return page(request, "analysis", run=run, section=section, mock=section.mock)
    values = server.database.read_now(listed_rows, wanted.model_copy(update={"run": name}))
    mock = run.summary["totals"]["mock"] == run.rows
    return page(request, "run", **values, **run.summary, run=run, mock=mock)


@router.delete("/{id}")
async def delete_run(server: Server, name: RunId) -> Response:
    await server.database.write(runs.remove, name)
    return success({"id": name})


@router.get("/{id}/review")
def review(
    request: Request,
    server: Server,
    name: RunId,
    size: Annotated[int, Query(ge=1, le=100_000)] = _SAMPLE,
    row: int | None = None,
) -> Response:
    """Without ``row``, it shows the first that has no label. One past the last is the end."""

    def read(connection: Connection) -> dict[str, Any]:
        state = Review.of(connection, name)
        order = state.sample(connection, size)
        left = [n for n, place in enumerate(order, 1) if place not in state.labels]
        number = min(max(row or next(iter(left), len(order) + 1), 1), len(order) + 1)
        values = {"state": state, "number": number, "rows": len(order), "left": left, "size": size}
        if number > len(order):
            return values | {"place": None}
        place = order[number - 1]
        (verdict,) = verdicts.by_id(connection, [runs.row_id(name, place)]).values()
        blind = [p for p in parts_of(verdict.interaction, None) if p.label != "Tags"]
        own = {"place": place, "label": state.labels.get(place), "verdict": verdict}
        return (
            values | own | {"blind": list(map(shown_part, blind)), "mock": verdict.provenance.mock}
        )

    return page(request, "review", **server.database.read_now(read))


@router.put("/{id}/labels/{place}")
async def set_label(
    server: Server, name: RunId, place: Annotated[int, InPath(ge=0, lt=2**31)], body: Labelling
) -> Response:
    await server.database.write(runs.set_label, name, place, body.passed, body.note.strip())
    return success({"passed": body.passed})


@router.get("/{id}/labels")
def labels_file(server: Server, name: RunId) -> Response:
    text = server.database.read_now(lambda c: Review.of(c, name).as_file(c))
    return download([text], "labels.csv", "text/csv")
