"""``caims probe``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core.audit import Audit


def probe(
    model: Annotated[
        str,
        Option(
            "--model", metavar="NAME", help="The subject: a judge's kind of name, or reference."
        ),
    ],
    seed: Annotated[int, Option("--seed", metavar="N", help="Chooses the items.")] = 0,
    items: Annotated[
        int, Option("--items", metavar="N", help="For each experiment: a multiple of 48.")
    ] = 48,
    only: Annotated[
        list[str] | None, Option("--only", metavar="EXPERIMENT", help="Repeat it for several.")
    ] = None,
    trace: Annotated[
        str | None,
        Option("--trace", metavar="FILE", help="Add this trace's audit to the scorecard."),
    ] = None,
    family: flags.Families = None,
    declare: Annotated[
        Path | None,
        Option("--declare", metavar="FILE", help="Scores, with evidence, for unprobed rows."),
    ] = None,
    concurrency: flags.Concurrency = None,
    rpm: flags.Rpm = None,
    dry_run: flags.DryRun = False,
    max_cost: flags.MaxCost = None,
    batch: flags.Batch = False,
    no_cache: flags.NoCache = False,
    output: flags.Output = None,
    as_json: flags.Json = False,
) -> None:
    """Run five experiments with matched controls on a model. Needs no judge."""
    from functools import partial

    from caims_core._base.bridge import run_sync
    from caims_core._base.files import check_output
    from caims_core.probes._run import Session
    from caims_core.probes._suite import Suite, is_measured
    from caims_evals._common.options import settings_with
    from caims_evals.cli._exit import Exit
    from caims_evals.cli._page import deliver
    from caims_evals.cli._progress import progress
    from caims_evals.cli._spending import Spending

    inputs = [str(path) for path in (trace, declare) if path]
    check_output(output, inputs)
    audit = None if trace is None else _audit(trace, family)
    suite = Suite(seed, items, only, audit, _declared(declare) if declare else None)
    settings = settings_with(concurrency=concurrency, cache=False if no_cache else None)
    session = Session(model, suite, settings)
    spending = Spending([session.model], session.caller, settings, rpm, max_cost, batch)
    if dry_run:
        return spending.dry_run(lambda: session.calls, len(session.calls), [], as_json)
    control = spending.control(lambda: session.calls)
    with progress(len(session.calls), "replies") as tally:
        result = run_sync(
            partial(
                session.run, control, lambda one: tally.count(one.usage, failed=bool(one.error))
            )
        )
    deliver(result, output=output, inputs=inputs, as_json=as_json)
    raise typer.Exit(Exit.FINE if is_measured(result) else Exit.UNSCORED)


def _audit(file: str, families: list[str] | None) -> "Audit":
    from caims_core import ConfigError
    from caims_evals.readers.audited import audits_in

    audit, *others = audits_in(file, flags.pairs(families, "--family", "run_tests=shell"))
    if others:
        raise ConfigError(f"{file} holds {1 + len(others)} traces, and --trace takes one.")
    return audit


def _declared(file: Path) -> Any:
    import json
    import tomllib

    from caims_core import ConfigError
    from caims_evals.readers.files import log_warning
    from caims_evals.readers.source import open_source
    from caims_evals.readers.yaml_text import yaml_documents

    with open_source(file, log_warning) as source:
        if not source.has_suffix(".toml", ".json"):
            return next((row.value for row in yaml_documents(source)), [])
        try:
            return (tomllib.loads if source.has_suffix(".toml") else json.loads)(source.text())
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{file} cannot be read: {error}.") from None
