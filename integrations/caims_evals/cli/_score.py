"""``caims score``."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags


def score(
    file: Annotated[Path | None, Argument(metavar="[FILE]", show_default=False)] = None,
    question: Annotated[str | None, Option("-q", "--question", help="One question.")] = None,
    response: Annotated[str | None, Option("-r", "--response", help="Its answer.")] = None,
    judge: flags.Judges = None,
    samples: flags.Samples = None,
    rubric: flags.Rubric = None,
    weights: flags.Weights = None,
    gate: flags.Gate = None,
    concurrency: flags.Concurrency = None,
    no_cache: flags.NoCache = False,
    output: Annotated[Path | None, Option("-o", "--output", help="Save the verdicts.")] = None,
    as_json: flags.Json = False,
) -> None:
    """Score one answer, or a JSON Lines file of them."""
    from contextlib import closing

    from caims_core import ConfigError, Interaction, Scorer, Verdict
    from caims_core._scoring.summary import Summary
    from caims_evals._common.options import configure, judge_list
    from caims_evals.cli._exit import Exit
    from caims_evals.cli._output import results_file
    from caims_evals.cli._show import show_run
    from caims_evals.cli._terminal import console
    from caims_evals.readers.rows import read_records

    settings, chosen = configure(
        samples=samples,
        rubric=rubric,
        weights=weights,
        gate=gate,
        concurrency=concurrency,
        cache=False if no_cache else None,
    )
    scorer = Scorer(judge_list(judge) or None, rubric=chosen, settings=settings)
    if file is not None and question is None and response is None:
        interactions = [record.interaction() for record in read_records(file)]
    elif file is None and question is not None and response is not None:
        interactions = [Interaction(question=question, response=response)]
    else:
        raise ConfigError("Give a file, or both -q QUESTION and -r RESPONSE.")
    summary = Summary()
    with results_file(output, [file] if file else []) as results:

        def keep(verdict: Verdict) -> None:
            summary.add(verdict)
            if results:
                results.write(verdict)
            if as_json:
                print(verdict.model_dump_json(ensure_ascii=True), flush=True)

        with closing(scorer._stream(interactions, rescue=keep)) as verdicts:
            for verdict in verdicts:
                keep(verdict)
    if not as_json:
        show_run(summary, console())
    raise typer.Exit(Exit.UNSCORED if summary.unscored else Exit.FINE)
