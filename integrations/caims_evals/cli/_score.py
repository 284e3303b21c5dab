"""``caims score``."""

from itertools import islice
from typing import Annotated, Any

import typer
from typer import Option

from caims_evals.cli import _flags as flags

_USAGE = "Give files, or both -q QUESTION and -r RESPONSE. See caims score --help."


@flags.grouped
def score(
    *,
    files: flags.Files = None,
    question: Annotated[
        str | None, Option("-q", "--question", metavar="TEXT", help="One question.")
    ] = None,
    response: Annotated[
        str | None, Option("-r", "--response", metavar="TEXT", help="Its answer.")
    ] = None,
    mappings: flags.Mappings = None,
    every_turn: Annotated[
        bool, Option("--every-turn", help="Score each assistant turn, not only the last.")
    ] = False,
    skip_invalid: flags.SkipInvalid = False,
    limit: flags.Limit = None,
    sample: Annotated[
        int | None,
        Option(metavar="N", min=1, help="Score a random N rows, keeping conversations whole."),
    ] = None,
    seed: flags.Seed = 0,
    judging: flags.Judging,
    tone: flags.Tone = None,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    show: Annotated[
        int, Option(metavar="N", min=0, help="With --dry-run, show N more rows after the first.")
    ] = 0,
    batch: flags.Batch = False,
    outputs: flags.Outputs,
    gates: flags.Gates,
) -> None:
    """Score the answers in files, on standard input, or in -q and -r.

    It reads spreadsheets, JSON, JSON Lines, YAML, Parquet, traces and the logs of eval frameworks.
    To resume a run after Ctrl-C or an outage, or to retry its failures, run it again. The replies
    that had arrived come from the cache.

    -o saves JSON Lines, which the other commands read. A name that ends in .csv or .tsv gives a
    table instead, in which text that starts like a formula gets an apostrophe. An existing file is
    replaced only by a run that finishes. One that is stopped by Ctrl-C, an outage or --max-cost
    keeps what it had scored, in NAME.partial.jsonl if the name is taken.

    The cost range of --dry-run runs from a cached prompt and a reply of 100 tokens to an uncached
    prompt and a reply of 2,000, or up to 8,000 for a judge that thinks harder, as the default does.
    """
    from caims_core import ConfigError, Interaction
    from caims_core._base import is_given
    from caims_core._judge import NOT_RUN
    from caims_core._models import plan_of
    from caims_evals.cli._gates import limits_of
    from caims_evals.cli._judging import (
        as_judged,
        cost_by_scope,
        files_read,
        score_rows,
        scorer_of,
        show_plan,
    )
    from caims_evals.cli._results import Results, check_destinations
    from caims_evals.cli._terminal import note
    from caims_evals.readers.columns import Columns
    from caims_evals.readers.inputs import Inputs
    from caims_evals.readers.saved import ENDED_EARLY

    is_pair = question is not None and response is not None and not files
    if not is_pair and (question is not None or response is not None):
        raise ConfigError(_USAGE)
    if show and not dry_run:
        raise ConfigError("--show goes with --dry-run.")
    sources = [] if is_pair else flags.files_or_stdin(files, _USAGE)
    check_destinations(outputs, read_files := files_read(judging, *sources))
    scorer = scorer_of(judging, spending, tone=tone)
    limits = limits_of(gates, scorer.scoring)
    columns = Columns.chosen(flags.pairs(mappings, "--map", "response=Reply"))
    with Inputs(scorer.settings) as inputs:
        if is_pair:
            inputs.add([Interaction(question=question, response=response)])
        else:
            inputs.read(
                sources,
                columns,
                every_turn=every_turn,
                skip_invalid=skip_invalid,
                limit=limit,
                sample=sample,
                seed=seed,
            )

        is_chosen = every_turn or is_given(scorer.settings, "scope") or scorer.settings.precedents
        if is_whole := inputs.are_conversations and not is_chosen:
            scorer = scorer_of(judging, spending, tone=tone, scope="conversation")
        if every_turn and (both := cost_by_scope(scorer, inputs, batch)):
            note(both)
        results, as_json = Results(outputs, limits, inputs.fields), outputs.as_json
        privacy: dict[str, Any] = {"no_text": outputs.no_text, "kept_metadata": results.kept}
        run = scorer.for_run(provenance=inputs.provenance(), **privacy)
        if dry_run:
            plan = plan_of(run.caller, run.calls(inputs), in_batches=batch)
            shown = (
                []
                if outputs.no_text
                else [as_judged(scorer, row) for row in islice(inputs, show + 1)]
            )
            return show_plan(
                plan,
                inputs.total,
                as_json,
                inputs.remarks(is_whole=is_whole),
                inputs.descriptions,
                shown,
            )
        with results.saving(read_files, inputs.total + len(inputs.not_run)):
            score_rows(run, inputs, inputs.total, results.add, batch=batch, printing=as_json)
            for name in inputs.not_run:
                lost = Interaction(question="", response="", id=name)
                results.add(run.unscored(lost, NOT_RUN, ENDED_EARLY))
        read = [] if as_json else list(map(str, inputs.descriptions))
        raise typer.Exit(
            results.finish([*read[:20], *inputs.remarks(with_skipped=False, is_whole=is_whole)])
        )
