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
    outputs: flags.Outputs,
    gates: flags.Gates,
) -> None:
    """Apply other weights or limits to saved results. No judge is called.

    Like every command that takes saved results, it also reads an Inspect log, promptfoo's results,
    a DeepEval test run, lm-eval's samples or a debate, if they hold our verdicts. A row whose
    verdict was lost there is unscored, and of several verdicts on one row, the first is read.

    It ignores the CAIMS_* variables. It refuses a rubric with other questions, and files whose
    judges differ.
    """
    from caims_core import Verdict
    from caims_core._base import Spool
    from caims_core._judge import read_rubric, without_text
    from caims_core._runs import rescored
    from caims_evals.cli._gates import limits_of
    from caims_evals.cli._results import Results, check_destinations
    from caims_evals.readers.saved import saved_verdicts

    sources = flags.files_or_stdin(files, "Give a file of saved results. See caims rescore --help.")
    read_files = [*sources, *map(str, read_rubric(rubric)[1] if rubric else ())]
    check_destinations(outputs, read_files)
    fields = dict[str, None]()
    with Spool[Verdict]() as verdicts:
        for verdict in rescored(
            {one: saved_verdicts(one) for one in sources}, rubric, weights, gate
        ):
            if not verdicts.total:
                limits = limits_of(gates, verdict.provenance.scoring)
            fields.update(dict.fromkeys(getattr(verdict.interaction, "metadata", ())))
            verdicts.keep(verdict)
        results = Results(outputs, limits, fields)
        with results.saving(read_files, verdicts.total):
            for one in verdicts:
                results.add(without_text(one, metadata=results.kept) if outputs.no_text else one)
    raise typer.Exit(results.finish(["No judge was called: the calls and cost are as saved."]))
