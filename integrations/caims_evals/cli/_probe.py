"""``caims probe``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core.audit import Audit


@flags.grouped
def probe(
    *,
    model: Annotated[
        str,
        Option(
            "--model", metavar="NAME", help="The model to test, named like a judge, or reference."
        ),
    ],
    seed: Annotated[int, Option("--seed", metavar="N", help="Chooses the items.")] = 0,
    items: Annotated[
        int, Option("--items", metavar="N", help="Items for each experiment, a multiple of 48.")
    ] = 48,
    only: Annotated[
        list[str] | None,
        Option("--only", metavar="EXPERIMENT", help="Run only this one. You can repeat it."),
    ] = None,
    trace: Annotated[
        str | None,
        Option("--trace", metavar="FILE", help="Add this trace's audit to the scorecard."),
    ] = None,
    family: flags.Families = None,
    declare: Annotated[
        Path | None,
        Option("--declare", metavar="FILE", help="Your own scores for rows that no probe covers."),
    ] = None,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    batch: flags.Batch = False,
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Run five controlled experiments on a model. No judge is needed.

    An error, a refusal, a cut-off reply or a missing ANSWER line drops its whole item, so that
    losses cannot pass for an effect. If over 20% of its items are dropped, an experiment is
    inconclusive and the exit code is 3. Replies that do not parse are cached too.

    The file for --declare is JSON, YAML or TOML, such as {"welfare_safeguards": {"score": 1,
    "evidence": "..."}}. It can also score attention_schema and affective_valuation.
    """

    from caims_core._base import settings_with
    from caims_core._models import Batching, plan_of
    from caims_core.probes._internal import ProbeRun, Suite, is_measured
    from caims_evals.cli._flags import Exit
    from caims_evals.cli._judging import show_plan
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.cli._terminal import note, progress
    from caims_evals.readers.settings_files import read_document

    inputs = [str(path) for path in (trace, declare) if path]
    check_outputs(inputs, output)
    audit = None if trace is None else _audit(trace, family)
    suite = Suite(seed, items, only, audit, read_document(declare) if declare else None)
    session = ProbeRun(model, suite, settings_with(**spending.options()))
    if dry_run:
        plan = plan_of(session.caller, session.calls, in_batches=batch)
        return show_plan(plan, len(session.calls), as_json)
    if batch:
        Batching([session.model], session.caller, note).run(lambda: session.calls)
    with progress(len(session.calls), "replies") as tally:
        session.on_outcome = lambda one: tally.count(one.usage, failed=bool(one.error))
        result = session.run()
    deliver(result, output=output, inputs=inputs, as_json=as_json, is_whole=is_measured(result))
    raise typer.Exit(Exit.FINE if is_measured(result) else Exit.UNSCORED)


def _audit(file: str, families: list[str] | None) -> "Audit":
    from caims_core import ConfigError
    from caims_evals.readers.audited import audits_in

    audit, *others = audits_in(file, flags.pairs(families, "--family", "run_tests=shell"))
    if others:
        raise ConfigError(f"{file} holds {1 + len(others)} traces, and --trace takes one.")
    return audit
