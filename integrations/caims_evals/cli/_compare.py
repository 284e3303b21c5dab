"""``caims compare``."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags

if TYPE_CHECKING:
    from caims_core import Verdict


def compare(
    files: Annotated[
        list[str],
        Argument(metavar="FILE", help="Saved results: the base, then one or more others."),
    ],
    by: Annotated[
        str | None,
        Option(
            "--by",
            metavar="FIELD",
            help="Split one file into runs by this column. The first is the base.",
        ),
    ] = None,
    group_by: Annotated[
        list[str] | None,
        Option(metavar="FIELD", help="Test each group of this column too. You can repeat it."),
    ] = None,
    unpaired: Annotated[
        bool, Option("--unpaired", help="Compare samples with different rows, as of two weeks.")
    ] = False,
    fail_on_regression: Annotated[
        bool,
        Option(
            "--fail-on-regression",
            help="Exit 1 if the mean score, or a group's pass rate, fell by more than chance.",
        ),
    ] = False,
    margin: Annotated[
        list[float] | None,
        Option("--margin", metavar="N", help="Allow a regression of N points [0]."),
    ] = None,
    max_new_failures: Annotated[
        list[int] | None,
        Option(
            "--max-new-failures",
            metavar="N",
            min=0,
            help="Exit 1 if more rows than this newly fail.",
        ),
    ] = None,
    max_drop: Annotated[
        list[str] | None,
        Option(
            "--max-drop",
            metavar="KEY=N",
            help="Exit 1 if the mean of a KPI or sub-score falls by over N, as in eq=10.",
        ),
    ] = None,
    threshold: flags.Threshold = None,
    max_unscored: flags.MaxUnscored = "0",
    allow_mismatch: Annotated[
        bool,
        Option("--allow-mismatch", help="Compare although judge, prompt, scope or scoring differ."),
    ] = False,
    output: flags.Output = None,
    junit: flags.JUnit = None,
    markdown: flags.Markdown = False,
    as_json: flags.Json = False,
) -> None:
    """Tell whether runs differ by more than chance.

    Rows are paired by id. Rows without an id are paired when the user's turns are the same. Rows
    that are unmatched or unscored are listed, and left out of the figures. Each difference has a
    paired t interval, in which a conversation counts as one cluster.

    The mean score is tested at a one-sided 2.5%. The groups share another 2.5% by Holm's rule, with
    a sign test on pass and fail, or Fisher's test if --unpaired. A conversation counts once, and
    under --unpaired passes if all its rows do. Without --group-by, any group that fell in a field
    with 2 to 20 values is named, but does not change the exit code.

    Three runs or more make a leaderboard, on the rows that all of them scored, with intervals
    widened by Bonferroni's rule. Runs that cannot be told apart share a rank.
    """
    from caims_core import ConfigError
    from caims_core.report._internal import comparison_cases, slice_cases
    from caims_core.report._junit import JUnit, check_cases
    from caims_core.trust._internal import (
        RegressionLimits,
        comparison_of,
        runs_by_scope,
        together,
    )
    from caims_evals._common.pass_fail import on_scale
    from caims_evals.cli._gates import allowance_of, drops_of, exit_code
    from caims_evals.cli._page import check_outputs, deliver, save_junit

    if margin and not (fail_on_regression and all(abs(one) <= 100 for one in margin)):
        raise ConfigError("--margin takes up to 100 points, and goes with --fail-on-regression.")
    if unpaired and max_new_failures:
        raise ConfigError(
            "--max-new-failures needs the same rows in both runs. With --unpaired, use "
            "--fail-on-regression or --max-drop."
        )
    check_outputs(files, output, junit=junit)
    limits = RegressionLimits(
        min(map(abs, margin or [0.0])) if fail_on_regression else None,
        min(max_new_failures or (), default=None),
        drops_of(max_drop),
        allowance_of(max_unscored),
    )
    threshold = None if threshold is None else on_scale("--threshold", threshold)
    scopes = runs_by_scope(_runs(files, by, unpaired), limits.drops, group_by or (), unpaired)
    each = [(comparison_of(runs, threshold, allow_mismatch), runs) for runs in scopes]
    checks = [check for one, runs in each for check in limits.checks(one, runs)]
    result = together([one for one, _ in each])
    if junit:
        rows = (case for one, runs in each for case in comparison_cases(runs, one.threshold))
        groups = (case for one, _ in each for case in slice_cases(one))
        cases = chain(groups, check_cases(checks) if unpaired else rows)
        save_junit(JUnit(junit, cases), "compare", checks, result.caveats)
    deliver(result, output=output, inputs=files, checks=checks, as_json=as_json, markdown=markdown)
    raise typer.Exit(exit_code(checks))


def _runs(files: Sequence[str], by: str | None, unpaired: bool) -> dict[str, Iterable["Verdict"]]:
    from collections import Counter, defaultdict

    from caims_core import ConfigError
    from caims_core._runs import group_of
    from caims_core.trust._internal import paired_groups
    from caims_evals.readers.columns import field_named
    from caims_evals.readers.record import numbered
    from caims_evals.readers.saved import saved_verdicts

    if (len(files) == 1) != (by is not None):
        raise ConfigError("Give two or more files of results, or one file and --by FIELD.")
    if by is None:
        seen = Counter[str]()
        return {numbered(file, seen): saved_verdicts(file) for file in files}
    verdicts, groups = list(saved_verdicts(files[0])), defaultdict(list)
    fields = {name: None for v in verdicts if v.interaction for name in v.interaction.metadata}
    by = field_named(by, fields, "--by")
    for verdict in verdicts:
        groups[group_of(verdict, by)].append(verdict)
    if len(groups) < 2:
        raise ConfigError(f"Every row has the {by} {next(iter(groups))!r}: nothing to compare.")
    return dict(groups if unpaired else paired_groups(groups, by))
