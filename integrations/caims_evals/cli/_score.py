"""``caims score``."""

from typing import Annotated

import typer
from typer import Option

from caims_evals.cli import _flags as flags

_USAGE = "Give files, or both -q QUESTION and -r RESPONSE. See caims score --help."


def score(
    files: flags.Files = None,
    question: Annotated[str | None, Option("-q", "--question", help="One question.")] = None,
    response: Annotated[str | None, Option("-r", "--response", help="Its answer.")] = None,
    mappings: flags.Mappings = None,
    every_turn: Annotated[
        bool, Option("--every-turn", help="Score each assistant turn, not only the last.")
    ] = False,
    skip_invalid: flags.SkipInvalid = False,
    limit: flags.Limit = None,
    judge: flags.Judges = None,
    samples: flags.Samples = None,
    rubric: flags.Rubric = None,
    weights: flags.Weights = None,
    gate: flags.Gate = None,
    check_citations: flags.CheckCitations = None,
    strict_citations: flags.StrictCitations = None,
    tone: flags.Tone = None,
    concurrency: flags.Concurrency = None,
    rpm: flags.Rpm = None,
    dry_run: flags.DryRun = False,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    no_cache: flags.NoCache = False,
    output: flags.Results = None,
    no_text: flags.NoText = False,
    as_json: flags.Json = False,
    group_by: flags.GroupBy = None,
    fail_under: flags.FailUnder = None,
    minimums: flags.Minimums = None,
    min_pass_rate: flags.MinPassRate = None,
    max_unscored: flags.MaxUnscored = "0",
) -> None:
    """Score the answers in files, on standard input, or in -q and -r.

    It reads JSON Lines, JSON, CSV, TSV, xlsx, YAML and the hosts' own output. To resume a run, or
    to retry its failures, run it again: only the rest is paid for.
    """
    given = locals().copy()
    from caims_core import ConfigError, Interaction, Verdict
    from caims_core._scoring.self_judging import flag_self_judging
    from caims_evals.cli._gates import Gates
    from caims_evals.cli._inputs import Inputs, files_or_stdin
    from caims_evals.cli._judging import Judging
    from caims_evals.cli._output import results_file
    from caims_evals.cli._results import Results, field_named
    from caims_evals.readers.columns import Columns

    is_pair = question is not None and response is not None and not files
    if not is_pair and (question is not None or response is not None):
        raise ConfigError(_USAGE)
    sources = [] if is_pair else files_or_stdin(files, _USAGE)
    judging = Judging(given)
    gates = Gates(fail_under, flags.pairs(minimums, "--min", "eq=60"), min_pass_rate, max_unscored)
    gates.check_keys(judging.scorer._assembler.scoring)
    columns = Columns.chosen(flags.pairs(mappings, "--map", "response=Reply"))
    with Inputs() as inputs:
        if is_pair:
            inputs.add([Interaction(question=question, response=response)])
        else:
            inputs.read(
                sources, columns, every_turn=every_turn, skip_invalid=skip_invalid, limit=limit
            )
        group_by = group_by and field_named(group_by, inputs.fields, "--group-by")
        if dry_run:
            return judging.dry_run(inputs, inputs.total, as_json, inputs.remarks())
        fields = [name for name in inputs.fields if not no_text or name == group_by]
        with results_file(output, sources, fields) as file:
            results = Results(file, gates, group_by, as_json=as_json, no_text=no_text)

            def keep(verdict: Verdict) -> None:
                model = verdict.interaction and verdict.interaction.metadata.get("model")
                results.add(flag_self_judging(verdict, model if isinstance(model, str) else None))

            judging.run(inputs, inputs.total, keep, keep_text=not no_text, printing=as_json)
        raise typer.Exit(results.finish(inputs.remarks()))
