"""``caims audit``."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from caims_evals.cli import _flags as flags

_SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj", ".eval", ".zstd", ".zst", ".gz")


def audit(
    paths: Annotated[
        list[str] | None, Argument(metavar="FILE_OR_FOLDER", help="Traces, or folders of them.")
    ] = None,
    family: flags.Families = None,
    output: flags.Output = None,
    markdown: flags.Markdown = False,
    as_json: flags.Json = False,
) -> None:
    """Look for 14 structural indicators in an agent's tool calls. No model is needed.

    One trace gives its indicators, the calls behind them and its level. Several traces give a line
    each and a summary. If a file cannot be read, the others are still audited, and the exit code is
    2.
    """
    from caims_core import ConfigError
    from caims_core._base import page_of, replacing, writing
    from caims_core.audit import Audit
    from caims_core.audit._internal import Audits, Roles
    from caims_evals.cli._flags import Exit
    from caims_evals.cli._page import check_outputs, show
    from caims_evals.cli._terminal import note
    from caims_evals.readers.audited import audits_in

    Roles(families := flags.pairs(family, "--family", "run_tests=shell"))
    files = list(
        _files(flags.files_or_stdin(paths, "Give trace files or folders. See caims audit --help."))
    )
    check_outputs(files, output)
    audits, errors = list[Audit](), list[str]()
    for file in files:
        try:
            audits += (found := audits_in(file, families))
        except ConfigError as error:
            errors.append(str(error))
            note(f"Error: {error}")
            continue
        for one in found if as_json else ():
            print(one.model_dump_json(ensure_ascii=True), flush=True)
    if not audits:
        raise typer.Exit(Exit.BAD_SETUP)
    together, is_alone = (
        Audits(audits=tuple(audits), errors=tuple(errors)),
        len(audits) + len(errors) == 1,
    )
    if output is not None:
        with writing(output), replacing(output, files) as saved:
            for result in (
                audits if is_alone or output.suffix in (".jsonl", ".ndjson") else [together]
            ):
                saved.write(result.model_dump_json() + "\n")
    if not as_json:
        show(page_of(audits[0] if is_alone else together), markdown=markdown)
    raise typer.Exit(Exit.BAD_SETUP if errors else Exit.FINE)


def _files(paths: Sequence[str]) -> Iterator[str]:
    from caims_core import ConfigError

    for path in paths:
        if not Path(path).is_dir():
            yield path
            continue
        found = sorted(
            str(Path(folder, name))
            for folder, _, names in os.walk(path)
            for name in names
            if name.lower().endswith(_SUFFIXES) and not name.startswith(".")
            if Path(folder, name).is_file()
        )
        if not found:
            raise ConfigError(f"{path} holds no file that ends in {', '.join(_SUFFIXES)}.")
        yield from found
