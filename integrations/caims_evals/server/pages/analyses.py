"""The pages for themes and for learned rules. Each shows its cost before it spends anything."""

import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from sqlalchemy import Row

from caims_core import ConfigError
from caims_core._runs import as_tests
from caims_core.report._internal import section_of
from caims_core.trust import Learning
from caims_core.trust._internal import rules_file
from caims_evals.readers.saved import analysis_of
from caims_evals.server import analysing
from caims_evals.server.analysing import JobRequest
from caims_evals.server.api.envelope import Server, download, id_of, success
from caims_evals.server.errors import Refusal, not_found
from caims_evals.server.pages.dashboard import Wanted
from caims_evals.server.pages.rendering import page
from caims_evals.server.services import Services
from caims_evals.server.storage import jobs, runs, search, verdicts
from caims_evals.server.storage.search import PAGE
from caims_evals.server.storage.tables import now

router = APIRouter(include_in_schema=False)
JobId = Annotated[str, id_of("analysis")]
Number = Annotated[int, Path(ge=1)]
_TITLES = {"themes": "Themes", "learning": "Learned rules"}


@router.get("/new/{kind}")
def offer(
    request: Request, server: Server, kind: Literal["themes", "learning"], asked: Wanted
) -> Response:
    wanted = asked.base().model_copy(update={} if asked.run else {"until": asked.until or now()})
    job, read = JobRequest(kind=kind, rows=wanted), server.database.read_now
    values: dict[str, Any] = {
        "run": read(runs.get, wanted.run) if wanted.run or kind == "learning" else None
    }
    values["earlier"] = [
        one for one in read(jobs.newest, wanted.run or None) if one.request["kind"] == kind
    ]
    values["fields"] = list(read(search.values_of, wanted)) if kind == "themes" else []
    try:
        plan, what = analysing.estimate(server, job)
        values |= {"plan": plan, "what": what, "problem": None}
    except (ConfigError, Refusal) as error:
        values["problem"] = getattr(error, "detail", str(error))
    values |= {"job": job.model_dump_json(), "budget": server.config.settings.max_cost}
    return page(request, "offer", **values, kind=kind, title=_TITLES[kind], wanted=wanted)


@router.post("/jobs")
async def start(server: Server, body: JobRequest) -> Response:
    return success({"next": f"/jobs/{await analysing.start(server, body)}"}, 201)


@router.get("/jobs/{id}")
def one_job(request: Request, server: Server, name: JobId) -> Response:
    job = server.database.read_now(jobs.get, name)
    asked = JobRequest.model_validate(job.request)
    result = job.result and analysis_of(job.result)
    section = result and section_of("", result)
    values = {
        "job": job,
        "asked": asked,
        "title": _TITLES[asked.kind],
        "result": result,
        "section": section,
    }
    values["run"] = job.run_id and server.database.read_now(runs.get, job.run_id)
    return page(
        request,
        "job",
        **values,
        progress=server.working.get(name, ""),
        mock=bool(section and section.mock),
    )


@router.get("/jobs/{id}/file")
def result_file(server: Server, name: JobId) -> Response:
    result = analysis_of(_finished(server, name).result)
    if isinstance(result, Learning):
        return download([rules_file(result)], "rules.toml", "application/toml")
    return download([result.model_dump_json(indent=1)], "themes.json", "application/json")


@router.get("/jobs/{id}/themes/{number}")
def theme_rows(
    request: Request,
    server: Server,
    name: JobId,
    number: Number,
    at: Annotated[int, Query(ge=1, le=10**7, alias="page")] = 1,
) -> Response:
    job = _finished(server, name)
    every = _rows_of(job, number)
    ids = every[(at - 1) * PAGE :][:PAGE]
    figures = server.database.read_now(search.figures_of, ids)
    judged = server.database.read_now(verdicts.by_id, ids)
    rows = [(figures[key], judged[key]) for key in ids if key in judged]
    values = {"job": job, "number": number, "theme": job.result["themes"][number - 1], "rows": rows}
    return page(
        request, "theme", **values, at=at, has_more=at * PAGE < len(every), mock=job.result["mock"]
    )


@router.get("/jobs/{id}/themes/{number}/tests")
def theme_tests(server: Server, name: JobId, number: Number) -> Response:
    ids = _rows_of(_finished(server, name), number)
    chosen = (
        one for key in ids for one in server.database.read_now(verdicts.by_id, [key]).values()
    )
    lines = "".join(f"{json.dumps(test)}\n" for test in as_tests(chosen))
    return download([lines], "tests.jsonl", "application/x-ndjson")


def _finished(server: Services, name: str) -> Row[Any]:
    if (job := server.database.read_now(jobs.get, name)).result is None:
        raise not_found("result")
    return job


def _rows_of(job: Row[Any], number: int) -> list[str]:
    if number > len(job.theme_rows or ()):
        raise not_found("theme")
    return list(job.theme_rows[number - 1])
