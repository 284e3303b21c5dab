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
    on: Annotated[On, Option("--on", help="The figure to check against the bounds.")] = On.SCORE,
    limit: flags.Limit = None,
    judging: flags.Judging,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    batch: flags.Batch = False,
    output: flags.Output = None,
    junit: flags.JUnit = None,
    markdown: flags.Markdown = False,
    as_json: flags.Json = False,
) -> None:
    """Test your judge on answers that are known to be good or bad.

    An answer passes if all its scores are within its bounds. It is marginal if the mean is within
    them, but at least one score is outside. It fails if the mean is outside, which gives the exit
    code 1. If the judge fails, the answer is unscored, and is never counted as caught.

    With two judges or more, it also measures how well they agree. Pearson's r says whether they put
    the answers in the same order, and the offset says how far apart their scores are.
    Krippendorff's alpha and the ICC fall with either. These coefficients need three answers.
    """
    from caims_core import Verdict
    from caims_core._judge import is_unfinished
    from caims_core._models import plan_of
    from caims_core.report._internal import control_cases
    from caims_core.report._junit import JUnit
    from caims_core.trust._internal import checks_of, interactions_in, result_of
    from caims_evals.cli._gates import exit_code
    from caims_evals.cli._judging import files_read, score_rows, scorer_of, show_plan
    from caims_evals.cli._page import check_outputs, deliver, save_junit
    from caims_evals.readers.controls import load_controls

    scorer = scorer_of(judging, spending)
    loaded, inputs = load_controls(suite), files_read(judging, suite)
    check_outputs(inputs, output, junit=junit)
    loaded = loaded.model_copy(update={"items": loaded.items[:limit]})
    rows, verdicts = interactions_in(loaded), list[Verdict]()
    if dry_run:
        plan = plan_of(scorer.caller, scorer.calls(rows), in_batches=batch)
        return show_plan(plan, len(rows), as_json)
    score_rows(scorer, rows, len(rows), verdicts.append, batch=batch)
    result = result_of(loaded, verdicts, on.value)
    checks = checks_of(result)
    if junit:
        save_junit(JUnit(junit, control_cases(result)), "controls", checks, result.caveats)
    told = checks if markdown and not as_json else ()  # the usual page has them in its headline
    deliver(
        result,
        output=output,
        inputs=inputs,
        as_json=as_json,
        markdown=markdown,
        checks=told,
        is_whole=not any(map(is_unfinished, verdicts)),
    )
    raise typer.Exit(exit_code(checks))
