"""``caims rescore``."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core import Verdict


def rescore(
    files: flags.Files = None,
    rubric: Annotated[
        str | None,
        Option("--rubric", metavar="NAME", help="Take this rubric's weights and gate [as saved]."),
    ] = None,
    weights: flags.Weights = None,
    gate: Annotated[
        float | None, Option("--gate", metavar="N", help="Another gate; 0 is off [as saved].")
    ] = None,
    output: flags.Results = None,
    no_text: flags.NoText = False,
    as_json: flags.Json = False,
    group_by: flags.GroupBy = None,
    fail_under: flags.FailUnder = None,
    minimums: flags.Minimums = None,
    min_pass_rate: flags.MinPassRate = None,
    max_unscored: flags.MaxUnscored = "0",
) -> None:
    """Apply other weights, another gate or limits to saved results. No judge is called.

    It takes what `caims score -o` saved, or a host's own output with our verdicts in it.
    """
    from caims_evals.cli._gates import Gates
    from caims_evals.cli._inputs import Spool, files_or_stdin
    from caims_evals.cli._output import results_file
    from caims_evals.cli._results import Results, field_named

    sources = files_or_stdin(files, "Give a file of saved results. See caims rescore --help.")
    gates = Gates(fail_under, flags.pairs(minimums, "--min", "eq=60"), min_pass_rate, max_unscored)
    fields: dict[str, None] = {}
    with Spool["Verdict"]() as verdicts:
        for verdict in _alike(sources, _rules(rubric, weights, gate)):
            if not verdicts.total:
                gates.check_keys(verdict.provenance.scoring)
            fields.update(
                dict.fromkeys(verdict.interaction.metadata if verdict.interaction else ())
            )
            verdicts.keep(verdict)
        group_by = group_by and field_named(group_by, fields, "--group-by")
        shown = [name for name in fields if not no_text or name == group_by]
        with results_file(output, sources, shown) as file:
            results = Results(file, gates, group_by, as_json=as_json, no_text=no_text)
            for verdict in verdicts:
                results.add(verdict)
    raise typer.Exit(results.finish(["No judge was called: the calls and cost are as saved."]))


def _rules(
    rubric: str | None, weights: str | None, gate: float | None
) -> Callable[["Verdict"], "Verdict"]:
    """Only the flags count here. A variable that is set for scoring must not alter saved rules."""
    from caims_core import Rubric, Settings
    from caims_core._rubric.arithmetic import Scoring
    from caims_core._rubric.rubric import adjusted
    from caims_core._scoring.verdict import under_rules

    given = Settings(weights=weights, gate=gate)
    other = None if rubric is None else Rubric.load(rubric)
    known: dict[str, Scoring] = {}

    def apply(verdict: "Verdict") -> "Verdict":
        saved = verdict.provenance
        key = saved.model_dump_json(include={"prompt_hash", "scoring"})
        if key not in known:
            base = verdict if other is None else verdict.rescore(other)
            known[key] = adjusted(base.provenance.scoring, given.weights, given.gate)
        return under_rules(verdict, known[key], other.name if other else saved.rubric)

    return apply


def _alike(sources: Sequence[str], apply: Callable[["Verdict"], "Verdict"]) -> Iterator["Verdict"]:
    from caims_core._base.errors import InputError
    from caims_core._scoring.verdict import differences
    from caims_evals.readers.saved import saved_verdicts

    first = None
    for source in sources:
        for verdict in map(apply, saved_verdicts(source)):
            first = first or verdict
            if found := differences(first.provenance, verdict.provenance):
                raise InputError(
                    f"{source}: {verdict.id} differs from {first.id} in {' and '.join(found)}, so "
                    "a mean of both would mean nothing. Rescore each kind of result on its own."
                )
            if len(sources) > 1 and verdict.interaction is not None:
                verdict.interaction.metadata.setdefault("file", source)
            yield verdict
