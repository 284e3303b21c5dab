"""``caims validate``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core import Verdict


@flags.grouped
def validate(
    *,
    file: Annotated[str, Argument(metavar="FILE", help="Answers, or saved results.")],
    labels: Annotated[
        Path | None,
        Option("--labels", metavar="FILE", help="Labels to join by id, as from `caims sample`."),
    ] = None,
    threshold: flags.Threshold = None,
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
    """Measure how well the judge agrees with people.

    FILE holds answers or saved results, with the labels in a column or in --labels. Saved results
    are taken as they are, unless a flag such as --precedents says how to judge them again. The
    judge never sees a row's label.

    More than two numbers are read as ratings, where higher is better. They give Spearman's rho with
    Bonett and Wright's interval, and need five rows. Two values, or words such as pass and fail,
    give the AUC with Newcombe's interval, and need three rows of each. In a column that is named
    for a fault, such as hallucination, "no" is the good answer.

    Preferred pairs are the columns chosen and rejected, or output_1 and output_2 (or response_a and
    response_b) with a label of 1, 2, A, B or tie. They give the accuracy with Wilson's interval, in
    which equal scores count half, and need five pairs. All intervals treat the rows as independent.
    """
    from dataclasses import replace
    from itertools import islice

    from caims_core import Scorer, Verdict
    from caims_core._base import read_label_file
    from caims_core._judge import is_unfinished
    from caims_core.trust._internal import LabelledRows, labelled, rows_of, validation_of
    from caims_evals.cli._flags import Exit
    from caims_evals.cli._gates import allowance_of
    from caims_evals.cli._judging import files_read, score_rows, scorer_of, show_plan
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.readers.columns import Columns, label_column
    from caims_evals.readers.inputs import Inputs
    from caims_evals.readers.saved import holds_verdicts, saved_verdicts

    allowance, remarks, unfinished = allowance_of(max_unscored), [], set[str]()
    check_outputs(sources := files_read(judging, file, labels), output)
    sheet = None if labels is None else read_label_file(labels, label := label or "label")
    saved = list(islice(saved_verdicts(file), limit)) if holds_verdicts(file) else None
    if saved and not (dry_run or any(value is not None for value in judging.values())):
        rows = rows_of(saved)
        if sheet is None:
            label = label_column(label, (name for row in rows for name in row.metadata))
        result = validation_of(
            saved, labelled(rows, sheet, str(label), good), str(label), threshold
        )
    else:
        columns = Columns.chosen(flags.pairs(mappings, "--map", "response=Reply"))
        scorer = scorer_of(_as_before(judging, saved[0]) if saved else judging, spending)
        with Inputs(scorer.settings) as inputs:
            columns = replace(columns, pairs=sheet is None, unread=label)
            inputs.read([file], columns, skip_invalid=skip_invalid, limit=limit)
            label = label_column(label, inputs.fields) if sheet is None else str(label)
            remarks, rows = [*map(str, inputs.descriptions), *inputs.remarks()], list(inputs)
        trial = LabelledRows(scorer, rows, labelled(rows, sheet, label, good))
        if left_out := len(rows) - len(trial.rows):
            remarks.append(f"Answers with no label, which were not scored: {left_out:,}.")
        if dry_run:
            return show_plan(trial.plan(in_batches=batch), len(trial.rows), as_json, remarks)

        def score(run: Scorer) -> list[Verdict]:
            verdicts: list[Verdict] = []
            score_rows(run, trial.rows, len(trial.rows), verdicts.append, batch=batch)
            unfinished.update(one.id for one in verdicts if is_unfinished(one))
            return verdicts

        earlier = saved if saved and len(saved) == len(rows) else None
        result = trial.validate(score, label, threshold, earlier)
    result = result.model_copy(update={"caveats": (*remarks, *result.caveats)})
    is_whole = allowance.allows(len(unfinished), result.rows)
    deliver(result, output=output, inputs=sources, as_json=as_json, is_whole=is_whole)
    is_fine = is_whole and allowance.allows(result.unscored, result.rows)
    raise typer.Exit(Exit.FINE if is_fine else Exit.UNSCORED)


def _as_before(judging: flags.Judging, saved: "Verdict") -> flags.Judging:
    """Precedents are tried on the judge that gave the saved results, unless another is named."""
    from caims_core._base import judge_variable
    from caims_core._judge import SHIPPED
    from caims_core._models import can_be_named

    if not judging["precedents"]:
        return judging
    origin = saved.provenance
    names = [judge.name for judge in origin.judges]
    is_known = all(map(can_be_named, names)) and not judge_variable()
    return flags.Judging(
        judging,
        judge=judging["judge"] or (names if is_known else None),
        effort=judging["effort"] or origin.effort,
        rubric=judging["rubric"] or (origin.rubric if origin.rubric in SHIPPED else None),
    )
