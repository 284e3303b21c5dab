"""``caims sample``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from caims_evals.cli import _flags as flags


def sample(
    results: flags.Saved,
    size: Annotated[int, Option("-n", metavar="N", min=1, help="How many rows to draw.")] = 100,
    threshold: flags.Threshold = None,
    seed: flags.Seed = 0,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The CSV file to write.")
    ] = Path("labels.csv"),
) -> None:
    """Draw a random sample of scored rows for people to label.

    Half are rows that the judge passed, and half are rows that it failed. If one group is too
    small, the other makes up the number. A file that already holds labels is never overwritten.

    The sheet shows all that the judge saw, and not its verdict. Text that is too long for a cell
    goes on in further columns. An apostrophe stands before text that a spreadsheet would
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
    draws = draw(saved_verdicts(results), size, threshold, seed)
    with writing(output), replacing(output, [results]) as file:
        write_labels((row for drawn in draws for row in drawn.rows), file)
    unscored = sum(drawn.unscored for drawn in draws)
    lines = [
        *(
            f"Wrote {count(len(drawn.rows), 'row')}"
            + f" of the scope {drawn.scope}" * (len(draws) > 1)
            + f" to {output}: {drawn.drawn[True]:,} of the {drawn.among[True]:,} that the judge "
            f"passed at {drawn.threshold:g}, and {drawn.drawn[False]:,} of the "
            f"{drawn.among[False]:,} that it failed."
            for drawn in draws
        ),
        *[f"Unscored rows, which were left out: {unscored:,}."] * bool(unscored),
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
