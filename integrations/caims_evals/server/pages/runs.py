"""The pages for saved results: opening, reading, renaming and deleting them."""

from typing import Annotated

from anyio import open_file, to_thread
from fastapi import APIRouter, Request, Response
from pydantic import Field

from caims_core import ConfigError
from caims_core._base import one_line
from caims_core.report._internal import section_of
from caims_evals.readers.saved import analysis_of
from caims_evals.server import deleting
from caims_evals.server.api.envelope import Body, Server, id_of, success
from caims_evals.server.errors import invalid
from caims_evals.server.importing import id_of_file, open_run, scratch_file, sums_of
from caims_evals.server.pages.dashboard import Wanted, choices_of, listed_rows
from caims_evals.server.pages.rendering import page
from caims_evals.server.storage import runs, search

router = APIRouter(prefix="/runs", include_in_schema=False)
RunId = Annotated[str, id_of("run")]


@router.get("")
def all_runs(request: Request, server: Server) -> Response:
    return page(request, "runs", runs=server.database.read_now(runs.newest))


class Naming(Body):
    title: Annotated[str, Field(max_length=200, pattern=r"\S")]


@router.post("")
async def upload(request: Request, server: Server, name: str = "results") -> Response:
    """The body is the file itself."""
    title = one_line(name)[-200:].strip() or "results"
    with scratch_file() as path:
        async with await open_file(path, "wb") as file:
            async for chunk in request.stream():
                await file.write(chunk)
        run = await to_thread.run_sync(id_of_file, path)
        try:
            async with server.claims.hold("run", run):
                await to_thread.run_sync(open_run, server.database, path, run, title)
        except ConfigError as error:
            raise invalid(str(error).replace(str(path), title)) from None
    return success({"id": run}, 201)


@router.get("/{id}")
def one_run(request: Request, server: Server, name: RunId, asked: Wanted) -> Response:
    run = server.database.read_now(runs.get, name)
    if saved := run.summary.get("analysis"):
        section = section_of(run.name, analysis_of(saved))
        return page(request, "analysis", run=run, section=section, mock=section.mock)
    scopes, values = server.database.read_now(search.scopes_of, name), dict(run.summary)
    wanted = asked.model_copy(update={"run": name})
    if len(scopes) > 1:
        wanted = wanted.model_copy(update={"scope": asked.scope or scopes[0]})
        values |= server.database.read_now(sums_of, wanted.base())
        values["caveats"] = [one for one in values["caveats"] if "differ in the scope" not in one]
    values |= server.database.read_now(listed_rows, wanted)
    values |= {"scopes": scopes, "choices": choices_of(values["counts"])}
    return page(request, "run", **values, run=run, mock=run.summary["totals"]["mock"] == run.rows)


@router.patch("/{id}")
async def rename_run(server: Server, name: RunId, body: Naming) -> Response:
    await server.database.write(runs.rename, name, body.title.strip())
    return success({"id": name})


@router.delete("/{id}")
async def delete_run(server: Server, name: RunId) -> Response:
    await deleting.delete(server, "run", name)
    return success({"id": name})
