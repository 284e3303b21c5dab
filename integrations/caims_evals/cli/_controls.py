"""``caims controls``."""

from enum import StrEnum
from typing import Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags


class On(StrEnum):
    SCORE = "score"
    COMPOSITE = "composite"


@flags.grouped
def controls(
    *,
    suite: Annotated[
        str | None, Argument(metavar="SUITE", help="Your own file, in place of ours.")
    ] = None,
    on: Annotated[On, Option("--on", help="The number that bounds and agreement use.")] = On.SCORE,
    limit: flags.Limit = None,
    judging: flags.Judging,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    batch: flags.Batch = False,
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Attack your judge with answers whose worth is known: our suite, or your own file.

    Exits 1 if the mean of any item is out of its bounds.
    """
    from caims_core import Verdict
    from caims_core._base.files import check_output
    from caims_core._engine.run import Run
    from caims_core.trust._controls import result_of
    from caims_core.trust._suite import interactions_in
    from caims_evals.cli._exit import Exit
    from caims_evals.cli._judging import panel_of, score_rows, show_plan
    from caims_evals.cli._page import deliver
    from caims_evals.readers.controls import load_controls

    run = Run(panel_of(judging, spending))
    loaded, inputs = load_controls(suite), [suite] if suite else []
    check_output(output, inputs)
    loaded = loaded.model_copy(update={"items": loaded.items[:limit]})
    rows, verdicts = interactions_in(loaded), list[Verdict]()
    if dry_run:
        return show_plan(run.work(rows).plan(in_batches=batch), len(rows), as_json)
    score_rows(run, rows, len(rows), verdicts.append, batch=batch)
    result = result_of(loaded, verdicts, on.value)
    deliver(result, output=output, inputs=inputs, as_json=as_json)
    missed = Exit.MISSED if result.outcomes["fail"] else Exit.FINE
    raise typer.Exit(Exit.UNSCORED if result.outcomes["unscored"] else missed)
