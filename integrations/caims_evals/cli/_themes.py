"""``caims themes`` and ``caims select``."""

import json
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from caims_evals.cli import _flags as flags
from caims_evals.cli._flags import Exit

if TYPE_CHECKING:
    from collections.abc import Iterable

    from caims_core import Scorer


@flags.grouped
def themes(
    *,
    files: Annotated[
        list[str], Argument(metavar="[EARLIER] RESULTS", help="Saved results: one run, or two.")
    ],
    known: Annotated[
        Path | None, Option("--themes", metavar="FILE", help="Sort into these saved themes.")
    ] = None,
    group_by: Annotated[
        str | None, Option(metavar="FIELD", help="Show where each theme concentrates.")
    ] = None,
    seed: flags.Seed = 0,
    judge: flags.Judges = None,
    effort: flags.Effort = None,
    max_tokens: flags.MaxTokens = None,
    spending: flags.Spending,
    dry_run: flags.DryRun = False,
    output: flags.Output = None,
    markdown: flags.Markdown = False,
    as_json: flags.Json = False,
) -> None:
    """Name the causes behind a run's faults, and count the rows of each.

    One call names up to 12 themes, from a random 200 of the major and critical findings. One more
    call sorts each 100 findings. The run's own judge makes them, unless you name another.

    With two runs, it shows which themes grew and which are gone. So does one run with --themes,
    against the counts in that file. You can edit the file's themes first. If a call fails, its
    findings stay unsorted and the exit code is 3.
    """
    from caims_core import ConfigError, ModelError
    from caims_core._base import settings_with
    from caims_core.trust._internal import Sorting, read_themes, sorter_like
    from caims_evals._common.options import judge_list
    from caims_evals.cli._judging import show_plan
    from caims_evals.cli._page import check_outputs, deliver
    from caims_evals.cli._terminal import note, progress
    from caims_evals.readers.saved import saved_verdicts

    if files[2:]:
        raise ConfigError("Give one run, or an earlier run and then a later one.")
    check_outputs(sources := [*files, *map(str, filter(None, [known]))], output)
    settings = settings_with(effort=effort, max_tokens=max_tokens, **spending.options())
    given = read_themes(known) if known else None
    with Sorting([saved_verdicts(one) for one in files], given, group_by, seed) as sorting:

        def scorer() -> "Scorer":
            return sorter_like(sorting.provenance, settings, judge_list(judge))

        if dry_run:
            return show_plan(sorting.plan(scorer), sorting.rows, as_json)
        try:
            with progress(sorting.calls_to_make(), "calls") as tally:
                result = sorting.run(
                    scorer, lambda one: tally.count(one.usage, failed=bool(one.error))
                )
        except ModelError as error:
            note(f"Error: {error}")
            raise typer.Exit(Exit.UNSCORED) from None
    is_whole = not (result.unsorted or result.unsorted_before)
    deliver(
        result, output=output, inputs=sources, as_json=as_json, markdown=markdown, is_whole=is_whole
    )
    if output and result.themes and is_whole and not (as_json or markdown):
        command = f"caims select {files[-1]} --themes {output} --theme 1 --as-tests -o tests.jsonl"
        note(f"To turn the first theme into tests, run: {command}")
    raise typer.Exit(Exit.FINE if is_whole else Exit.UNSCORED)


def select(
    results: flags.Saved,
    failed: Annotated[bool, Option("--failed", help="Rows that were scored, and fail.")] = False,
    threshold: flags.Threshold = None,
    kinds: Annotated[
        list[str] | None, Option("--kind", metavar="KIND", help="Rows with a fault of this kind.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(metavar="FIELD=VALUE", help="Rows with this in their metadata.")
    ] = None,
    known: Annotated[
        Path | None, Option("--themes", metavar="FILE", help="What `caims themes` saved.")
    ] = None,
    numbers: Annotated[
        list[int] | None,
        Option("--theme", metavar="N", help="Rows of this theme, counting from 1."),
    ] = None,
    size: Annotated[
        int | None, Option("-n", metavar="N", min=1, help="A random N of those.")
    ] = None,
    seed: flags.Seed = 0,
    tests: Annotated[bool, Option("--as-tests", help="Write test cases, not verdicts.")] = False,
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="FILE", help="JSON Lines [standard output].")
    ] = None,
) -> None:
    """Pick out some of a run's rows, or turn them into tests. No judge is called.

    A row must fit every flag. If you repeat --kind, --theme or one field of --where, any of them
    will do. If no row fits, nothing is written and the exit code is 1.

    A test has a row's question, history, context, tools and metadata, no response, and a criterion
    that each fault must not recur. Rows that ask the same become one test, with up to three such
    criteria. A fault in an earlier turn of a conversation gives a test of that turn.
    """
    from itertools import chain

    from caims_core._base import Reservoir, count, replacing, writing
    from caims_core._runs import Selection, as_tests, marked
    from caims_evals.cli._page import check_outputs
    from caims_evals.cli._terminal import note
    from caims_evals.readers.saved import saved_verdicts

    check_outputs(
        sources := [results, *map(str, filter(None, [known]))], output, ".jsonl .ndjson .json"
    )
    selection = Selection(failed, kinds or (), _values(where), _ids(known, numbers), threshold)
    how = ", ".join(filter(None, [str(selection), f"a random {size:,}" if size else ""]))
    chosen: Iterable[Any] = selection.of(saved_verdicts(results))
    chosen = as_tests(chosen, kinds or ()) if tests else chosen
    if size:
        urn = Reservoir[Any](size, seed)
        for one in chosen:
            urn.add(one)
        chosen = urn.items()

    def line_of(one: Any) -> str:
        return json.dumps(
            one if tests else (marked(one, how) if how else one).model_dump(mode="json")
        )

    lines = map(line_of, chosen)
    if (first := next(lines, None)) is None:
        note("No row fits, so nothing was written.")
        raise typer.Exit(Exit.MISSED)
    total = 0
    with replacing(output, sources) if output else nullcontext(sys.stdout) as file:
        for line in chain([first], lines):
            with writing(output or Path("-")):
                total += bool(file.write(line + "\n"))
    note(f"Wrote {count(total, 'test' if tests else 'verdict')}{f' to {output}' * bool(output)}.")


def _values(where: list[str] | None) -> dict[str, list[str]]:
    from caims_core import ConfigError

    values: dict[str, list[str]] = {}
    for entry in where or ():
        name, equals, value = entry.partition("=")
        if not (equals and name.strip()):
            raise ConfigError(f"--where takes FIELD=VALUE, as in intent=refund, not {entry!r}.")
        values.setdefault(name.strip(), []).append(value)
    return values


def _ids(path: Path | None, numbers: list[int] | None) -> set[str] | None:
    from caims_core import ConfigError
    from caims_core._base import count
    from caims_core.trust._internal import read_themes

    if path is None and not numbers:
        return None
    if path is None or not numbers:
        raise ConfigError("--themes FILE and --theme N go together.")
    found = read_themes(path).themes
    for number in numbers:
        if not 1 <= number <= len(found):
            raise ConfigError(
                f"{path} has {count(len(found), 'theme')}, counting from 1, so no {number}."
            )
    return {row for number in numbers for row in found[number - 1].rows}
