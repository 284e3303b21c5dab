"""``caims rescore``."""

from typing import Annotated

import typer
from typer import Option

from caims_evals.cli import _flags as flags


@flags.grouped
def rescore(
    *,
    files: flags.Files = None,
    rubric: Annotated[
        str | None,
        Option(
            "--rubric",
            metavar="NAME",
            help="Take this rubric's weights, gate and factors [as saved].",
        ),
    ] = None,
    weights: flags.Weights = None,
    gate: Annotated[
        float | None, Option("--gate", metavar="N", help="Another gate; 0 is off [as saved].")
    ] = None,
    output: flags.Results = None,
    no_text: flags.NoText = False,
    as_json: flags.Json = False,
    group_by: flags.GroupBy = None,
    gates: flags.Gates,
) -> None:
    """Apply other weights, another gate or limits to saved results. No judge is called.

    It takes what `caims score -o` saved, or a host's own output with our verdicts in it.
    """
    from caims_core import Verdict
    from caims_core._scoring.redaction import without_text
    from caims_core._scoring.rescoring import rescored
    from caims_core.report._results_file import results_file
    from caims_evals.cli._gates import limits_of
    from caims_evals.cli._results import Results
    from caims_evals.readers.columns import field_named
    from caims_evals.readers.inputs import Spool
    from caims_evals.readers.saved import saved_verdicts

    sources = flags.files_or_stdin(files, "Give a file of saved results. See caims rescore --help.")
    limits, fields = limits_of(gates), dict[str, None]()
    with Spool[Verdict]() as verdicts:
        for verdict in rescored(
            {one: saved_verdicts(one) for one in sources}, rubric, weights, gate
        ):
            if not verdicts.total:
                limits.check_keys(verdict.provenance.scoring, "--min: unknown")
            fields.update(dict.fromkeys(getattr(verdict.interaction, "metadata", ())))
            verdicts.keep(verdict)
        group_by = group_by and field_named(group_by, fields, "--group-by")
        kept = [group_by] if group_by else []
        with results_file(output, sources, kept if no_text else fields) as file:
            results = Results(file, limits, group_by, as_json=as_json)
            for verdict in verdicts:
                results.add(without_text(verdict, metadata=kept) if no_text else verdict)
    raise typer.Exit(results.finish(["No judge was called: the calls and cost are as saved."]))
