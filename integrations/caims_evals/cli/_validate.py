"""``caims validate`` and ``caims learn``."""

from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags
from caims_evals.cli._flags import Exit

if TYPE_CHECKING:
    from caims_core import Verdict
    from caims_core._base import Label
    from caims_core.trust._internal import LabelledRows


@flags.grouped
def validate(
    *,
    file: Annotated[str, Argument(metavar="FILE", help="Answers, or saved results.")],
    labels: flags.Labels = None,
    threshold: flags.Threshold = None,
    label: flags.LabelColumn = None,
    good: flags.Good = None,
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
    """Measure how well the judge agrees with people, and whether a change helps.

    FILE holds answers or saved results, with the labels in a column or in --labels. The judge
    never sees a row's label. Saved results are taken as they are. With a flag such as --judge or
    --rules, the labelled rows are judged again with that one change, and you get the figures
    before and after. Several judges get a line each. With no labels, they are compared with the
    saved verdicts.

    Two values, or words such as pass and fail, give the AUC with Newcombe's interval, and need
    three rows of each. More than two numbers, or yes, partly and no, are ratings. They give
    Spearman's rho with Bonett and Wright's interval, and need five rows. In a column that is named
    for a fault, such as hallucination, "no" and lower numbers are good. Of several raters, the
    majority or the mean counts.

    Preferred pairs are the columns chosen and rejected, or output_1 and output_2 (or response_a and
    response_b) with a label of 1, 2, A, B or tie. They give the accuracy with Wilson's interval, in
    which equal scores count half, and need five pairs. All intervals treat the rows as independent.
    """
    from caims_core._base import read_label_file
    from caims_core._judge import is_unfinished
    from caims_core._models import sum_of_plans
    from caims_core.trust._internal import labelled_scopes, together, validation_of
    from caims_evals.cli._gates import allowance_of
    from caims_evals.cli._judging import files_read, score_each, show_plan
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.readers.saved import holds_verdicts, saved_verdicts

    allowance, remarks, unfinished = allowance_of(max_unscored), list[str](), set[str]()
    check_outputs(sources := files_read(judging, file, labels), output)
    sheet = None if labels is None else read_label_file(labels, label)
    saved = list(islice(saved_verdicts(file), limit)) if holds_verdicts(file) else None
    if saved and not (dry_run or any(value is not None for value in judging.values())):
        parts = labelled_scopes(saved, sheet, label, good)
        results = [validation_of(*part, threshold) for part in parts]
    else:
        if saved:
            trials = _again(saved, sheet, label, good, threshold, judging, spending)
        else:
            reading = mappings, skip_invalid, limit
            trials = [_anew(file, reading, sheet, label, good, judging, spending, remarks)]
        if dry_run:
            plan = sum_of_plans(trial.plan(in_batches=batch) for trial, _ in trials)
            return show_plan(plan, sum(len(trial.rows) for trial, _ in trials), as_json, remarks)

        def score(*given: Any) -> list["Verdict"]:
            verdicts = score_each(*given, batch=batch)
            unfinished.update(one.id for one in verdicts if is_unfinished(one))
            return verdicts

        results = [trial.validate(score, column, threshold) for trial, column in trials]
    result = together(results)
    result = result.model_copy(update={"caveats": (*remarks, *result.caveats)})
    rows, unscored = sum(one.rows for one in results), sum(one.unscored for one in results)
    is_whole = allowance.allows(len(unfinished), rows)
    deliver(result, output=output, inputs=sources, as_json=as_json, is_whole=is_whole)
    raise typer.Exit(Exit.FINE if is_whole and allowance.allows(unscored, rows) else Exit.UNSCORED)


def _again(
    saved: list["Verdict"],
    sheet: list["Label"] | None,
    label: str | None,
    good: str | None,
    threshold: float | None,
    judging: flags.Judging,
    spending: flags.Spending,
) -> list[tuple["LabelledRows", str]]:
    from caims_core.trust._internal import (
        LabelledRows,
        NoLabels,
        by_scope,
        labelled_scopes,
        rows_again,
        saved_as_labels,
    )
    from caims_evals.cli._judging import scorer_again

    try:
        parts = labelled_scopes(saved, sheet, label, good)
    except NoLabels:
        if label is not None:
            raise
        parts = [(own, saved_as_labels(own, threshold), "saved") for own in by_scope(saved)]
    trials, quota = [], None
    for own, joined, column in parts:
        scorer = scorer_again(own, judging, spending).for_run(quota)
        rows, quota = rows_again(own, keep_criteria=not judging["criteria"]), scorer.quota
        trials.append((LabelledRows(scorer, rows, joined, own), column))
    return trials


def _anew(
    file: str,
    reading: tuple[list[str] | None, bool, int | None],
    sheet: list["Label"] | None,
    label: str | None,
    good: str | None,
    judging: flags.Judging,
    spending: flags.Spending,
    remarks: list[str],
) -> tuple["LabelledRows", str]:
    from dataclasses import replace

    from caims_core.trust._internal import LabelledRows, labelled
    from caims_evals.cli._judging import scorer_of
    from caims_evals.readers.columns import Columns
    from caims_evals.readers.inputs import Inputs

    mappings, skip_invalid, limit = reading
    columns = Columns.chosen(flags.pairs(mappings, "--map", "response=Reply"))
    scorer = scorer_of(judging, spending)
    with Inputs(scorer.settings) as inputs:
        columns = replace(columns, pairs=sheet is None, unread=label)
        inputs.read([file], columns, skip_invalid=skip_invalid, limit=limit, warn_of_repeats=False)
        remarks += [*map(str, inputs.descriptions), *inputs.remarks()]
        joined, column = labelled(rows := list(inputs), sheet, label, good)
    if left_out := joined.labels.values.count(None):
        remarks.append(f"Answers with no label, which were not scored: {left_out:,}.")
    return LabelledRows(scorer, joined.distinct(rows), joined), column


@flags.grouped
def learn(
    *,
    results: flags.Saved,
    labels: flags.Labels = None,
    label: flags.LabelColumn = None,
    good: flags.Good = None,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The rules file to write.")
    ] = Path("rules.toml"),
    keep: Annotated[
        bool, Option("--keep", help="Save rules that failed their test, marked as unproven.")
    ] = False,
    seed: flags.Seed = 0,
    judging: flags.Judging,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    markdown: flags.Markdown = False,
    as_json: flags.Json = False,
) -> None:
    """Learn rules from your labels, and test whether they help.

    The labelled rows are split in two, with each test case or conversation on one side. One call
    writes rules from the first half. The second half is then judged with them, and afresh without
    them, by the run's own judge, rubric, scope, policy and criteria unless a flag changes those.

    The rules are saved only if they mend more test cases than they spoil, and do not let more
    faulty ones through, each by a one-sided sign test at p under 0.1. Otherwise the exit code is 1.
    Use the file with --rules.
    """
    from caims_core import ModelError
    from caims_core._base import read_label_file
    from caims_core.trust._internal import Lesson, most_labelled
    from caims_evals.cli._judging import files_read, score_each, scorer_again, show_plan
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.cli._terminal import note
    from caims_evals.readers.saved import saved_verdicts

    check_outputs(files_read(judging, results, labels), output, ".toml")
    sheet = None if labels is None else read_label_file(labels, label)
    saved, joined, _ = most_labelled(list(saved_verdicts(results)), sheet, label, good)
    scorer = scorer_again(saved, judging, spending)
    lesson = Lesson(scorer, saved, joined, seed, keep_criteria=not judging["criteria"])
    if dry_run:
        return show_plan(lesson.plan(), len(joined.notes), as_json)
    try:
        result = lesson.run(partial(score_each, batch=False))
    except ModelError as error:
        note(f"Error: {error}")
        raise typer.Exit(Exit.UNSCORED) from None
    is_proven = result.conclusion == "proven"
    if is_saved := is_proven or (keep and result.conclusion in ("harmful", "unproven")):
        result.save(output)
    deliver(result, output=None, as_json=as_json, markdown=markdown)
    if is_saved:
        note(f"Wrote {output}{', marked as unproven' * (not is_proven)}. Use it with --rules.")
    elif result.change:
        note("Nothing was saved. To save the rules anyway, pass --keep.")
    is_unfinished = result.conclusion == "unfinished"
    raise typer.Exit(Exit.FINE if is_saved else Exit.UNSCORED if is_unfinished else Exit.MISSED)
