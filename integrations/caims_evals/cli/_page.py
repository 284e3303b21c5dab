"""Saves a result, and prints its page on a terminal or as Markdown."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from caims_core._base.analysis import Analysis, page_of
from caims_core._base.files import replacing
from caims_core._base.page import OUTCOME_STYLES, Line, Page, Style, filled
from caims_core._base.words import one_line
from caims_core._scoring.limits import Check
from caims_core.report._markdown import as_markdown
from caims_evals.cli._terminal import console, lines, note, table

_STYLES = {
    "": "",
    "title": "bold",
    "aside": "dim",
    "warning": "yellow",
    "good": "green",
    "bad": "bold red",
}


def deliver(
    result: Analysis,
    *,
    output: Path | None,
    inputs: Sequence[str] = (),
    as_json: bool,
    markdown: bool = False,
    checks: Sequence[Check] = (),
) -> None:
    if output is not None:
        with replacing(output, inputs) as file:
            file.write(result.model_dump_json(indent=1) + "\n")
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
        for check in checks:
            note(check.sentence)
    else:
        show([*page_of(result), *outcome_lines(checks)], markdown=markdown)


def outcome_lines(checks: Sequence[Check]) -> Page:
    yield from [Line("")] * bool(checks)
    for check in checks:
        outcome: tuple[str, Style] = ("Passed", "good") if check.met else ("FAILED", "bad")
        yield Line(f"{outcome[0]}: {check.sentence}", outcome[1])


def show(page: Page, *, markdown: bool = False) -> None:
    if markdown:
        print(as_markdown(page))
        return
    out = console()
    for part in filled(page):
        if isinstance(part, Line):
            lines(out, [part.text], _STYLES[part.style]) if part.text else out.print()
            continue
        out.print()
        lines(out, [part.title], "bold")
        grid = table(*part.headers)
        for row in part.rows:
            grid.add_row(
                *(Text(one_line(cell), _STYLES[OUTCOME_STYLES.get(cell, "")]) for cell in row)
            )
        out.print(grid)
