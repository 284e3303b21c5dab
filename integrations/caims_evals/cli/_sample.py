"""``caims sample``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from caims_evals.cli import _flags as flags


def sample(
    results: Annotated[str, Argument(metavar="RESULTS", help="Saved results.")],
    size: Annotated[int, Option("-n", metavar="N", min=1, help="How many rows to draw.")] = 100,
    threshold: flags.Threshold = None,
    seed: Annotated[int, Option(metavar="N", help="Another seed draws other rows.")] = 0,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The CSV file to write.")
    ] = Path("labels.csv"),
) -> None:
    """Draw a random sample of scored rows for people to label.

    Half are rows that the judge passed, and half are rows that it failed. If one group is too
    small, the other makes up the number. A file that already holds labels is never overwritten.

    The sheet leaves out the judge's verdict, the system prompt and the last turn's tool calls. A
    cell is cut at 32,000 characters, and an apostrophe stands before text that a spreadsheet would
    run as a formula or turn into a number.
    """
    from caims_core import ConfigError
    from caims_core._base import check_output, count, printable, replacing, write_labels, writing
    from caims_core.trust._internal import draw
    from caims_evals._common.pass_fail import on_scale
    from caims_evals.readers.saved import saved_verdicts

    if output.suffix.lower() not in (".csv", ".txt", ""):
        raise ConfigError(f"The sample is written as CSV. Name the file {output.stem}.csv.")
    check_output(output, [results])
    _refuse_to_lose_labels(output)
    threshold = None if threshold is None else on_scale("--threshold", threshold)
    drawn = draw(saved_verdicts(results), size, threshold, seed)
    with writing(output), replacing(output, [results]) as file:
        write_labels(drawn.rows, file)
    lines = [
        f"Wrote {count(len(drawn.rows), 'row')} to {output}: {drawn.drawn[True]:,} of the "
        f"{drawn.among[True]:,} that the judge passed at {drawn.threshold:g}, and "
        f"{drawn.drawn[False]:,} of the {drawn.among[False]:,} that it failed.",
        *[f"Unscored rows, which were left out: {drawn.unscored:,}."] * bool(drawn.unscored),
        "Write pass or fail in the label column, from the top down, and a note on why. Then run:",
        f"  caims validate {results} --labels {output}",
    ]
    print(printable("\n".join(lines)))


def _refuse_to_lose_labels(path: Path) -> None:
    from contextlib import suppress

    from caims_core import ConfigError
    from caims_core._base import read_label_file

    if not (path.is_file() and path.stat().st_size):
        return
    with suppress(ConfigError):
        if all(one.is_blank and not one.note for one in read_label_file(path)):
            return
    raise ConfigError(f"{path} may hold labels, which would be lost. Choose another name with -o.")
