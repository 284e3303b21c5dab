"""Whether a change is real or noise, and for several runs, a leaderboard."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import comb
from typing import Literal

from caims_core._base.errors import ConfigError, InputError
from caims_core._base.statistics import FEWEST
from caims_core._base.values import Saved
from caims_core._judge.verdict import Verdict, differences
from caims_core._runs.analysis import Basis, JudgedAnalysis
from caims_core._runs.groups import no_such_field
from caims_core.trust._again import together
from caims_core.trust._differences import Pairing, clustered, difference, pairing_of, rows_of_run
from caims_core.trust._runs import Run, runs_by_scope


class Standing(Saved):
    """One run, over the rows that every run scored."""

    name: str
    rows: int
    scored: int
    mean: float
    ci_low: float | None
    """With ``ci_high``, the 95% interval of this mean alone. Paired differences are far tighter."""
    ci_high: float | None
    rank: int
    """Runs that cannot be told apart share one, and so do runs that a third links."""
    ahead_of: tuple[str, ...]
    basis: Basis


class Comparison(JudgedAnalysis):
    """Differences between behavioural proxy scores, which run from 0 to 100."""

    kind: Literal["comparison"] = "comparison"
    n: int
    """The rows that every run scored, or without pairs, those of the smallest run."""
    level: float
    """Each difference's confidence: 0.95, raised by Bonferroni's rule for more than two runs."""
    threshold: float
    runs: tuple[Standing, ...]
    """In the order given, the base first."""
    comparisons: tuple[Pairing, ...]
    """Each later run against the base."""
    other_scope: "Comparison | None" = None
    """Of files with both scopes, the result for the second."""


def compare(
    base: Iterable[Verdict],
    new: Iterable[Verdict],
    *more: Iterable[Verdict],
    names: Sequence[str] | None = None,
    threshold: float | None = None,
    allow_mismatch: bool = False,
    group_by: str | Sequence[str] = (),
    unpaired: bool = False,
) -> Comparison:
    """Pair runs by id and estimate their differences. No judge is called.

    Rows that were given no id also pair when their user's turns are the same.

    Args:
        names: One for each run.
        threshold: The lowest score that passes. None is the pass mark of the base's rubric.
        allow_mismatch: Compare runs whose judge, prompt or scoring differ, under a caveat.
        group_by: Metadata fields, each of whose groups is tested for a fall in its pass rate.
        unpaired: Compare samples with different rows, such as two weeks of traffic.

    Raises:
        ConfigError: A run is empty or repeats an id, the runs share no row, or they are unlike.
    """
    given = [base, new, *more]
    names = names or ["base", "new", *(f"run {number}" for number in range(3, len(given) + 1))]
    if not len(set(names)) == len(names) == len(given):
        raise ConfigError(f"The {len(given)} runs need {len(given)} different names.")
    fields = [group_by] if isinstance(group_by, str) else group_by
    scopes = runs_by_scope(dict(zip(names, given, strict=True)), (), fields, unpaired)
    return together([comparison_of(runs, threshold, allow_mismatch) for runs in scopes])


def comparison_of(runs: Sequence[Run], threshold: float | None, allow_mismatch: bool) -> Comparison:
    if (unlike := list(_mismatches(runs))) and not allow_mismatch:
        fix = "Score the runs alike (`caims rescore` aligns weights), or pass --allow-mismatch."
        if len({run.provenance.prompt_hash for run in runs}) > 1:
            fix = (
                "Score the base again with the options of the new run, and compare with that: "
                f"caims score {shlex.quote(runs[0].name)} -o base-again.jsonl"
            )
        raise InputError(
            f"{unlike[0]} A difference in score would not be one in the answers. {fix}"
        )
    if threshold is None:
        threshold = runs[0].provenance.scoring.pass_mark
    by_turns = sum(run.pair_with(runs[0]) for run in runs[1:] if not run.unpaired)
    paired = [f"Rows with no id that were paired by their user's turns: {by_turns:,}."]
    ids = None if runs[0].unpaired else _shared_ids(runs)
    if empty := next((run.name for run in runs if not run.scored), None):
        raise InputError(f"No row of {empty} was scored. Score the rows again.")
    for field in runs[0].group_by:
        if not any(field in row.groups for run in runs for row in run.scored.values()):
            raise no_such_field("--group-by", field, {n: None for run in runs for n in run.fields})
    level = 1 - 0.05 / comb(len(runs), 2)
    return Comparison(
        n=min(len(run.scored) for run in runs) if ids is None else len(ids),
        level=level,
        threshold=threshold,
        runs=_standings(runs, ids, level),
        comparisons=tuple(pairing_of(runs[0], run, ids, level, threshold) for run in runs[1:]),
        caveats=tuple(
            dict.fromkeys([*unlike, *paired * bool(by_turns), *_caveats(runs, ids or ())])
        ),
    )


def _mismatches(runs: Sequence[Run]) -> Iterator[str]:
    for run in runs:
        if found := differences(runs[0].provenance, run.provenance):
            yield f"{runs[0].name} and {run.name} differ in {' and '.join(found)}."
        if run.mixed:
            yield run.mixed


def _shared_ids(runs: Sequence[Run]) -> list[str]:
    if ids := [name for name in runs[0].scored if all(name in run.scored for run in runs)]:
        return ids
    if any(all(name in run.ids for run in runs) for name in runs[0].ids):
        raise InputError("No row was scored in every run. Score the unscored rows again.")
    starts = "; ".join(f"{run.name} starts with {next(iter(run.ids))!r}" for run in runs)
    raise InputError(
        f"The runs have no id in common ({starts}). Use the same ids or questions, or to compare "
        "two samples of traffic, pass --unpaired."
    )


def _standings(
    runs: Sequence[Run], ids: Sequence[str] | None, level: float
) -> tuple[Standing, ...]:
    rows = {run: rows_of_run(run, ids) for run in runs}
    moments = {run: clustered((r.figures["score"] for r in own), own) for run, own in rows.items()}
    ordered = sorted(runs, key=lambda run: -moments[run].mean())
    ahead = {
        (better, worse)
        for better, worse in combinations(ordered, 2)
        if (difference(worse, better, ids, "score", level).ci_low or 0) > 0
    }
    standings, rank = {}, 1
    for place, run in enumerate(ordered):
        if all((a, b) in ahead for a in ordered[:place] for b in ordered[place:]):
            rank = place + 1
        estimate, enough = moments[run].estimate(), moments[run].clusters >= FEWEST
        standings[run] = Standing(
            name=run.name,
            rows=len(run.ids) + run.unsaved,
            scored=len(run.scored),
            mean=estimate.mean,
            ci_low=estimate.low if enough else None,
            ci_high=estimate.high if enough else None,
            rank=rank,
            ahead_of=tuple(other.name for other in ordered if (run, other) in ahead),
            basis=run.basis,
        )
    return tuple(standings[run] for run in runs)


def _caveats(runs: Sequence[Run], ids: Sequence[str]) -> Iterator[str]:
    if len(runs) > 2 and len(judges := {j for run in runs for j in run.basis.judges}) == 1:
        yield f"This ranking rests on one judge, {judges.pop()}. Another may not agree."
    served = [run.served for run in runs if run.served]
    if served and any(models != served[0] for models in served):
        yield f"Different models answered as the judge: {', '.join(sorted(set().union(*served)))}."
    if unlike := sum(len({r.scored[n].question for r in runs} - {""}) > 1 for n in ids):
        yield f"Paired rows whose questions differ: {unlike:,}. Check that the ids mean the same."
    for run in runs:
        yield from run.caveats
        if run.skipped.rows:
            yield f"Invalid rows that {run.name} skipped: {run.skipped.rows:,}."
        if run.truncated:
            yield f"Rows of {run.name} cut for length: {run.truncated:,}."
