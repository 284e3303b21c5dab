"""Finds themes and learns rules in the background, with the same functions as the command."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal

from pydantic import BaseModel

from caims_core import CaimsError, Interaction, Scorer, Verdict
from caims_core._base import InputError, count, in_thread
from caims_core._models import Plan
from caims_core.trust._internal import Lesson, Sorting, most_labelled, scorer_like
from caims_evals.readers.record import numbered
from caims_evals.server.errors import Refusal, logged
from caims_evals.server.reviewing import labelled_rows
from caims_evals.server.services import Services
from caims_evals.server.storage import jobs, runs, search
from caims_evals.server.storage.search import Filter

_LOST = "The server stopped before this was finished. Start it again."


class JobRequest(BaseModel):
    kind: Literal["themes", "learning"]
    rows: Filter
    """Themes are shown by the field in its ``by``."""


class _Themes:
    def __init__(self, services: Services, wanted: Filter) -> None:
        self._services, self._stored = services, dict[str, str]()
        self.sorting = Sorting([self._verdicts(wanted)], group_by=wanted.by or None)

    def scorer(self) -> Scorer:
        models, saved = self._services.models, self.sorting.provenance
        judges = models.offered(saved)[:1]
        is_own = judges[0].name in {one.name for one in saved.judges}
        settings = models.settings.model_copy(update={"effort": saved.effort} if is_own else {})
        return Scorer(judges, settings=settings).for_run(models.job_quota)

    def plan(self) -> tuple[Plan, str]:
        found = count(self.sorting.findings, "major or critical finding")
        found += f" in {count(self.sorting.rows, 'row')}"
        if self.sorting.is_empty:
            raise InputError(f"A theme needs at least three findings. These rows have {found}.")
        return self.sorting.plan(self.scorer), f"{self.scorer().models[0].name} will sort {found}."

    def run(self, on_call: Callable[[], None]) -> dict[str, Any]:
        result = self.sorting.run(self.scorer, lambda _: on_call())
        rows = [[self._stored[name] for name in theme.rows] for theme in result.themes]
        return {"result": result.model_dump(mode="json"), "theme_rows": rows}

    def _verdicts(self, wanted: Filter) -> Iterator[Verdict]:
        """Two sessions can use the same id."""
        seen = Counter[str]()
        for stored, verdict in search.stream(self._services.database, wanted):
            if verdict.findings:
                self._stored[name := numbered(verdict.id, seen)] = stored
                verdict = verdict.model_copy(update={"id": name})
            yield verdict


class _Learning:
    def __init__(self, services: Services, wanted: Filter) -> None:
        judged, sheet = services.database.read_now(labelled_rows, wanted.run)
        if not sheet:
            raise InputError("This run has no label yet. Review some rows first.")
        saved, self._joined, _ = most_labelled(
            [_trusted(services, one) for one in judged], sheet, None, None
        )
        models, origin = services.models, saved[0].provenance
        judges = models.offered(origin)
        is_own = {one.name for one in judges} == {one.name for one in origin.judges}
        scorer = scorer_like(saved, models.settings, () if is_own else ["effort"], judges)
        self._judges = ", ".join(
            one.name for one in judges
        ) + ", which is not the run's own judge," * (not is_own)
        self._lesson = Lesson(scorer.for_run(models.job_quota), saved, self._joined)

    def plan(self) -> tuple[Plan, str]:
        rows = count(len(self._joined.notes), "labelled row")
        return (
            self._lesson.plan(),
            f"{self._judges} will write rules from half of {rows}, and test them on the rest.",
        )

    def run(self, on_call: Callable[[], None]) -> dict[str, Any]:
        def score(scorer: Scorer, rows: Sequence[Interaction]) -> list[Verdict]:
            verdicts: list[Verdict] = []
            scorer.score_all(rows, verdicts.append, lambda _: on_call())
            return verdicts

        return {"result": self._lesson.run(score).model_dump(mode="json")}


def _trusted(services: Services, verdict: Verdict) -> Verdict:
    """An upload must not choose a file for the server to read."""
    own = verdict.provenance.model_copy(update={"rubric_file": services.config.settings.rubric})
    return verdict.model_copy(update={"provenance": own})


@contextmanager
def _prepared(services: Services, request: JobRequest) -> Iterator[_Themes | _Learning]:
    if request.kind == "learning":
        yield _Learning(services, request.rows)
    else:
        with (themes := _Themes(services, request.rows)).sorting:
            yield themes


def estimate(services: Services, request: JobRequest) -> tuple[Plan, str]:
    """Also say in a sentence what would be done. No call is made."""
    with _prepared(services, request) as work:
        return work.plan()


async def start(services: Services, request: JobRequest) -> str:
    saved = request.model_dump(exclude_defaults=True)
    if request.rows.run:
        await services.database.read(runs.get, request.rows.run)
    name, is_new = await services.database.write(jobs.create, request.rows.run or None, saved)
    if is_new:
        services.start(name, partial(_run, services, name, request))
    return name


async def _run(services: Services, name: str, request: JobRequest) -> None:
    done = itertools.count(1)

    def on_call() -> None:
        if name in services.working:
            services.working[name] = f"{count(next(done), 'call')} so far."

    def work() -> dict[str, Any]:
        with _prepared(services, request) as prepared:
            return prepared.run(on_call)

    async with services.claims.hold("job", name):
        try:
            outcome = await in_thread(work)
        except (CaimsError, Refusal) as error:
            outcome = {"error": getattr(error, "detail", str(error))}
        except Exception as error:
            outcome = {"error": logged(error).detail}
        await services.database.write(jobs.finish, name, **outcome)


async def end_lost_jobs(services: Services) -> None:
    for name in await services.database.read(jobs.running):
        if name not in services.working:
            async with services.claims.hold("job", name):  # another process may still be at it
                await services.database.write(jobs.finish, name, error=_LOST)
