"""One job of scoring, from a single row to a whole file."""

from collections.abc import Awaitable, Callable, Collection, Generator, Iterable, Mapping
from contextlib import closing
from functools import partial
from itertools import islice, takewhile
from typing import Any

from caims_core._base.bridge import gather, in_thread
from caims_core._base.errors import InputError
from caims_core._base.interaction import IdMaker, Interaction
from caims_core._engine.panel import Job, Panel
from caims_core._engine.pipeline import in_order
from caims_core._engine.work import Work
from caims_core._models.caller import Caller, Deadline
from caims_core._models.quota import Quota
from caims_core._scoring.missing import not_run
from caims_core._scoring.redaction import without_text
from caims_core._scoring.self_judging import flag_self_judging
from caims_core._scoring.verdict import Verdict

_STOPPED = "The run stopped before this row. Run it again: finished rows come from the cache."


class Run:
    """After a fatal error, such as a refused key, a run sends no further call.

    Args:
        quota: The concurrency, rate and budget, where other runs share them.
        deadline: When the host will stop waiting.
        subject: The model whose answers these are. None reads each row's ``model`` metadata.
        no_text: Keep users' text out of the verdicts and the cache, except for ``kept_metadata``.
        provenance: Fields to set in every verdict's provenance.
        hide_own_labels: Show no row a precedent that has its own answer, as a fair test needs.
    """

    def __init__(
        self,
        panel: Panel,
        quota: Quota | None = None,
        *,
        deadline: Deadline | None = None,
        subject: str | None = None,
        no_text: bool = False,
        kept_metadata: Collection[str] = (),
        provenance: Mapping[str, Any] | None = None,
        hide_own_labels: bool = False,
    ) -> None:
        self._provenance, self._job_for = (
            provenance,
            partial(panel.job, hide_own_label=hide_own_labels),
        )
        self.panel, self._subject, self._kept_metadata = panel, subject, kept_metadata
        self.caller = Caller(
            panel.settings, panel.runtime, quota, keep_text=not no_text, deadline=deadline
        )
        self.on_progress: Callable[[Verdict], None] = lambda verdict: None
        """Is given each verdict as it is made, in any thread."""
        self._rows_at_once = 2 * panel.settings.concurrency

    async def preflight(self) -> None:
        """Try each server and load each local model, before anything else is paid for."""
        await gather([model.probe for model in self.panel.models])

    def work(self, rows: Iterable[Interaction]) -> Work:
        """Return the calls that these rows need, to be planned or sent in batches."""
        return Work(
            self.caller,
            self.panel.models,
            lambda: (call for row in rows for call in self._job_for(row).calls),
        )

    async def score(self, interaction: Interaction) -> Verdict:
        return await self._ask(self._job(interaction, IdMaker()))

    async def stream(self, rows: Iterable[Interaction], keep: Callable[[Verdict], None]) -> None:
        """Score rows on the caller's event loop, and give ``keep`` each verdict in input order."""
        ids, numbered, waiting, due = IdMaker(), enumerate(rows), dict[int, Verdict](), 0

        async def work() -> None:
            nonlocal due
            for number, row in numbered:
                waiting[number] = await self._ask(self._job(row, ids))
                while due in waiting:
                    keep(waiting.pop(due))
                    due += 1

        await gather([work] * self._rows_at_once)

    def score_many(
        self, rows: Iterable[Interaction], rescue: Callable[[int, Verdict], None] | None = None
    ) -> Generator[Verdict, None, None]:
        """As `stream`, for a sync caller, in whose thread the rows are read.

        If the run ends early, ``rescue`` is given the verdicts that stood behind an unfinished row.
        """
        ids = IdMaker()

        def start(row: Interaction) -> Verdict | Callable[[], Awaitable[Verdict]]:
            """A row that needs no call is finished here, sparing it the trip to the loop."""
            job = self._job(row, ids)
            if self.panel.checker is None:
                outcomes = list(takewhile(bool, map(self.caller.peek, job.calls)))
                if len(outcomes) == len(job.calls):
                    return self._finish(job, outcomes, None)
            return partial(self._ask, job)

        return in_order(map(start, rows), running=self._rows_at_once, rescue=rescue)

    def score_all(self, rows: Iterable[Interaction], keep: Callable[[Verdict], None]) -> None:
        """Give ``keep`` a verdict for every row, even if the run stops after scoring only some.

        The rest are then ``not_run``, so that nothing takes the run for whole. That needs ``rows``
        that can be gone through twice, each with its id.
        """
        kept, behind, is_keeping = 0, dict[int, Verdict](), False
        try:
            with closing(self.score_many(rows, behind.__setitem__)) as verdicts:
                for verdict in verdicts:
                    is_keeping = True
                    keep(verdict)
                    kept, is_keeping = kept + 1, False
        except BaseException as error:
            if (kept or behind) and not (is_keeping and isinstance(error, Exception)):
                for place, row in enumerate(islice(rows, kept, None), kept):
                    keep(behind.get(place) or self.not_run(row, _STOPPED))
            raise

    def not_run(self, row: Interaction, why: str) -> Verdict:
        return self._stamped(not_run(IdMaker().identify(row), self.panel.provenance(), why))

    def _job(self, row: Interaction, ids: IdMaker) -> Job:
        if not isinstance(row, Interaction):
            raise InputError(
                f"Cannot score a {type(row).__name__}. Pass "
                "Interaction(question=..., response=...)."
            )
        return self._job_for(ids.identify(row))

    async def _ask(self, job: Job) -> Verdict:
        work: list[Callable[[], Awaitable[Any]]] = [partial(self.caller.ask, c) for c in job.calls]
        if self.panel.checker is None:
            return self._finish(job, await gather(work), None)
        checking = partial(self.panel.checker.check, job.interaction, keep=self.caller.keep_text)
        work.append(partial(in_thread, checking))
        *outcomes, check = await gather(work)
        return self._finish(job, outcomes, check)

    def _finish(self, job: Job, outcomes: list[Any], check: Any) -> Verdict:
        verdict = self.panel.verdict(job, outcomes, check)
        verdict = flag_self_judging(verdict, self._subject or job.interaction.metadata.get("model"))
        self.on_progress(verdict := self._stamped(verdict))
        return verdict

    def _stamped(self, verdict: Verdict) -> Verdict:
        if self._provenance:
            provenance = verdict.provenance.model_copy(update=self._provenance)
            verdict = verdict.model_copy(update={"provenance": provenance})
        if not self.caller.keep_text:
            verdict = without_text(verdict, metadata=self._kept_metadata)
        return verdict
