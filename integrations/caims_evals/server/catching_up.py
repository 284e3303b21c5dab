"""Scores the stored answers and turns that have no score, after an outage or a restart."""

from contextlib import suppress

import anyio

from caims_evals.server.conversations import score_answer
from caims_evals.server.debating import score_turn
from caims_evals.server.errors import Refusal
from caims_evals.server.services import Services
from caims_evals.server.storage import search
from caims_evals.server.storage.search import Filter
from caims_evals.server.storage.verdicts import WAITING

_AT_ONCE, _FAILURES = 8, 20


async def score_waiting(services: Services) -> None:
    """Finish what a stopped server had left for the judge."""
    await score_unscored(services, Filter(alert=WAITING))


async def score_unscored(services: Services, wanted: Filter) -> None:
    """It gives up after many failures in a row, since the judge is then still down."""
    rows, failures = iter(await services.database.read(search.without_score, wanted)), 0

    async def work() -> None:
        nonlocal failures
        while failures < _FAILURES and (row := next(rows, None)):
            with suppress(Refusal):  # it was deleted meanwhile
                verdict = await (
                    score_answer(services, row.session_id, row.id, again=False)
                    if row.session_id
                    else score_turn(services, row.debate_id, row.place)
                )
                failures = failures + 1 if verdict.score is None else 0

    async with anyio.create_task_group() as workers:
        for _ in range(_AT_ONCE):
            workers.start_soon(work)
