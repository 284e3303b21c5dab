"""``caims validate``."""

from collections.abc import Iterable
from typing import Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags

_USUAL = (
    "label, human label, human score, human rating, rating, winner, preferred, preference, human, "
    "grade, hallucination"
)


def validate(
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
    judge: flags.Judges = None,
    samples: flags.Samples = None,
    rubric: flags.Rubric = None,
    weights: flags.Weights = None,
    gate: flags.Gate = None,
    check_citations: flags.CheckCitations = None,
    strict_citations: flags.StrictCitations = None,
    concurrency: flags.Concurrency = None,
    rpm: flags.Rpm = None,
    dry_run: flags.DryRun = False,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    no_cache: flags.NoCache = False,
    max_unscored: flags.MaxUnscored = "0",
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Measure the judge against people's ratings, good/bad labels or preferred pairs.

    FILE holds answers and their labels. Saved results are taken as they are, unless a flag says
    how to judge them again.
    """
    given = locals().copy()
    from dataclasses import replace
    from itertools import islice

    from caims_core import Verdict, trust
    from caims_core._base.files import check_output
    from caims_core.trust._labels import read_labels
    from caims_evals._common.options import OPTIONS
    from caims_evals.cli._exit import Exit
    from caims_evals.cli._gates import Allowance
    from caims_evals.cli._inputs import Inputs
    from caims_evals.cli._judging import Judging
    from caims_evals.cli._page import deliver
    from caims_evals.readers.columns import Columns
    from caims_evals.readers.saved import holds_verdicts, saved_verdicts

    allowance, remarks, verdicts = Allowance(max_unscored), [], list[Verdict]()
    check_output(output, [file])
    anew = any(given.get(name) is not None for name in OPTIONS)
    if not (anew or dry_run) and holds_verdicts(file):
        verdicts += islice(saved_verdicts(file), limit)
        label = _column(
            label, (k for v in verdicts if v.interaction for k in v.interaction.metadata)
        )
    else:
        columns = Columns.chosen(flags.pairs(mappings, "--map", "response=Reply"))
        with Inputs() as inputs:
            columns = replace(columns, pairs=True, unread=label)
            inputs.read([file], columns, skip_invalid=skip_invalid, limit=limit)
            label, remarks, rows = _column(label, inputs.fields), inputs.remarks(), list(inputs)
        labels = read_labels(rows, label, good).values
        rows = [row for row, value in zip(rows, labels, strict=True) if value is not None]
        if left_out := labels.count(None):
            remarks.append(f"Answers with no label, which were not scored: {left_out:,}.")
        if dry_run:
            return Judging(given).dry_run(rows, len(rows), as_json, remarks)
        Judging(given).run(rows, len(rows), verdicts.append)
    result = trust.validate(verdicts, label=label, good=good)
    result = result.model_copy(update={"caveats": (*remarks, *result.caveats)})
    deliver(result, output=output, inputs=[file], as_json=as_json)
    raise typer.Exit(Exit.FINE if allowance.allows(result.unscored, result.rows) else Exit.UNSCORED)


def _column(named: str | None, fields: Iterable[str]) -> str:
    from caims_core import ConfigError
    from caims_evals.cli._results import field_named
    from caims_evals.readers.columns import listed, plain

    known = list(dict.fromkeys(fields))
    if named is not None:
        return field_named(named, known, "--label")
    found = [name for name in known if plain(name) in map(plain, _USUAL.split(","))]
    if len(found := [name for name in found if plain(name) == "label"] or found) != 1:
        raise ConfigError(f"Name the labels' column with --label. The rows have: {listed(known)}.")
    return found[0]
