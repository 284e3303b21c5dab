"""``caims report``."""

from pathlib import Path
from typing import Annotated

from typer import Option

from caims_evals.cli import _flags as flags


def report(
    files: flags.Files = None,
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The page to write.")
    ] = Path("report.html"),
    group_by: flags.GroupBy = None,
    no_text: flags.NoText = False,
    open_it: Annotated[bool, Option("--open", help="Open it in a browser.")] = False,
) -> None:
    """Turn any saved results into one HTML page, which works offline.

    The page holds the judged text, unless you pass --no-text. That flag keeps ids and the names of
    files, tools and groups. Rows are grouped by model or provider, unless --group-by names another
    field.
    """
    import webbrowser

    from caims_core import ConfigError
    from caims_core._base import check_output, printable
    from caims_core.report import write
    from caims_evals.cli._terminal import note
    from caims_evals.readers.saved import saved_result

    sources = flags.files_or_stdin(files, "Give files of saved results. See caims report --help.")
    check_output(output, sources)
    if output.suffix.lower() not in (".html", ".htm"):
        raise ConfigError(f"A report is HTML. Name the file {output.stem}.html.")
    results = {source: saved_result(source) for source in sources}
    write(results, output, group_by=group_by, no_text=no_text)
    print(printable(f"Wrote {output}"))
    if open_it and not webbrowser.open(output.resolve().as_uri()):
        note("No browser was found. Open the file yourself.")
