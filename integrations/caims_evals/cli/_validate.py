"""``caims validate``."""

from typing import Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags


@flags.grouped
def validate(
    *,
    file: Annotated[str, Argument(metavar="FILE", show_default=False)],
    label: Annotated[
        str | None, Option("--label", metavar="COLUMN", help="The column with people's labels.")
    ] = None,
    good: Annotated[
        str | None, Option("--good", metavar="VALUE", help="The label that means a good answer.")
    ] = None,
    mappings: flags.Mappings = None,
    skip_invalid: flags.SkipInvalid = False,
    limit: flags.Limit = None,
    judging: flags.Judging,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    batch: flags.Batch = False,
    max_unscored: flags.MaxUnscored = "0",
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Measure the judge against people's ratings, good/bad labels or preferred pairs.

    FILE holds answers and their labels. Saved results are taken as they are, unless a flag says
    how to judge them again.
    """
    from dataclasses import replace
    from itertools import islice

    from caims_core import Verdict, trust
    from caims_core._engine.run import Run
    from caims_core.trust._labels import read_labels
    from caims_evals.cli._exit import Exit
    from caims_evals.cli._gates import allowance_of
    from caims_evals.cli._judging import panel_of, score_rows, show_plan
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.readers.columns import Columns, label_column
    from caims_evals.readers.inputs import Inputs
    from caims_evals.readers.saved import holds_verdicts, saved_verdicts

    allowance, remarks, verdicts = allowance_of(max_unscored), [], list[Verdict]()
    check_outputs([file], output)
    anew = any(value is not None for value in vars(judging).values())
    if not (anew or dry_run) and holds_verdicts(file):
        verdicts += islice(saved_verdicts(file), limit)
        label = label_column(
            label, (k for v in verdicts if v.interaction for k in v.interaction.metadata)
        )
    else:
        columns = Columns.chosen(flags.pairs(mappings, "--map", "response=Reply"))
        run = Run(panel_of(judging, spending))
        with Inputs(run.panel) as inputs:
            columns = replace(columns, pairs=True, unread=label)
            inputs.read([file], columns, skip_invalid=skip_invalid, limit=limit)
            label, remarks, rows = (
                label_column(label, inputs.fields),
                [*map(str, inputs.descriptions), *inputs.remarks()],
                list(inputs),
            )
        labels = read_labels(rows, label, good).values
        rows = [row for row, value in zip(rows, labels, strict=True) if value is not None]
        if left_out := labels.count(None):
            remarks.append(f"Answers with no label, which were not scored: {left_out:,}.")
        if dry_run:
            return show_plan(run.work(rows).plan(in_batches=batch), len(rows), as_json, remarks)
        score_rows(run, rows, len(rows), verdicts.append, batch=batch)
    result = trust.validate(verdicts, label=label, good=good)
    result = result.model_copy(update={"caveats": (*remarks, *result.caveats)})
    deliver(result, output=output, inputs=[file], as_json=as_json)
    raise typer.Exit(Exit.FINE if allowance.allows(result.unscored, result.rows) else Exit.UNSCORED)
