"""The scorer that a command's flags describe, and a run of it under the spending flags."""

from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from typing import Any

from caims_core import Interaction, Scorer, Verdict
from caims_evals._common.options import SCORING_OPTIONS, configure, judge_list
from caims_evals.cli._progress import progress
from caims_evals.cli._spending import Spending


class Judging:
    """Takes the flags by their parameters' names, which are the same in every command."""

    def __init__(self, flags: dict[str, Any]) -> None:
        options = {name: flags.get(name) for name in (*SCORING_OPTIONS, "concurrency")}
        settings, rubric = configure(cache=False if flags["no_cache"] else None, **options)
        self.scorer = Scorer(judge_list(flags["judge"]) or None, rubric=rubric, settings=settings)
        limits = {name: flags[name] for name in ("rpm", "max_cost", "batch")}
        self.spending = Spending(self.scorer._models, self.scorer._caller, settings, **limits)

    def dry_run(
        self, rows: Iterable[Interaction], total: int, as_json: bool, remarks: Iterable[str] = ()
    ) -> None:
        self.spending.dry_run(partial(self.scorer._calls, rows), total, list(remarks), as_json)

    def run(
        self,
        rows: Iterable[Interaction],
        total: int,
        keep: Callable[[Verdict], None],
        *,
        keep_text: bool = True,
        printing: bool = False,
    ) -> None:
        """Give each verdict to ``keep``, in order. ``rows`` is gone through more than once."""
        control = self.spending.control(partial(self.scorer._calls, rows), keep_text=keep_text)
        with progress(total, printing=printing) as tally:
            stream = self.scorer._stream(rows, control, on_done=tally.add, rescue=keep)
            with closing(stream) as verdicts:
                for verdict in verdicts:
                    keep(verdict)
