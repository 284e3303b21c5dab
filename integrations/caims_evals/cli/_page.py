"""Saves a result, and prints its page on a terminal or as Markdown."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.padding import Padding
from rich.text import Text

from caims_core import ConfigError
from caims_core._base import (
    JSON,
    OUTCOME_STYLES,
    Analysis,
    Line,
    Page,
    Style,
    body_of,
    check_format,
    check_output,
    filled,
    footer_of,
    one_line,
    page_of,
    replacing,
    writing,
)
from caims_core._runs import Check
from caims_core.report._junit import JUnit
from caims_core.report._markdown import as_comment, as_markdown
from caims_evals.cli._terminal import console, lines, note, table

_STYLES = {
    "": "",
    "title": "bold",
    "aside": "dim",
    "warning": "yellow",
    "good": "green",
    "bad": "bold red",
    "item": "",
}


def deliver(
    result: Analysis,
    *,
    output: Path | None,
    inputs: Sequence[str] = (),
    as_json: bool,
    markdown: bool = False,
    checks: Sequence[Check] = (),
    is_whole: bool = True,
) -> None:
    """Save first, so that a closed pipe loses nothing."""
    if output is not None:
        indent = None if output.suffix.lower() in (".jsonl", ".ndjson") else 1
        with writing(output), replacing(output, inputs, is_whole=lambda: is_whole) as file:
            file.write(result.model_dump_json(indent=indent) + "\n")
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
        for check in checks:
            note(check.sentence)
    elif markdown:
        print(as_comment(checks, body_of(result, True), footer_of(result)))
    else:
        show([*page_of(result), *outcome_lines(checks)])


def check_outputs(
    inputs: Sequence[str], output: Path | None, formats: str = JSON, junit: Path | None = None
) -> None:
    """Refuse now, before anything is paid for, what could not be written later."""
    check_format(output, formats)
    check_format(junit, ".xml .junit", "--junit")
    if output and junit and output.resolve() == junit.resolve():
        raise ConfigError("-o and --junit name the same file. Give each its own.")
    for path in (output, junit):
        check_output(path, inputs)


def save_junit(junit: JUnit, name: str, checks: Sequence[Check], caveats: Iterable[str]) -> None:
    junit.save(f"caims {name}", [*(line.text or "" for line in outcome_lines(checks)), *caveats])


def outcome_lines(checks: Sequence[Check]) -> list[Line]:
    """While evidence is missing, no limit counts as passed."""
    is_decided = all(check.met for check in checks if check.is_evidence)
    lines = [Line("")] * bool(checks)
    for check in checks:
        outcome: tuple[str, Style] = ("Passed", "good") if check.met else ("FAILED", "bad")
        if check.is_remark:
            outcome = "Warning", "warning"
        elif check.met and not is_decided:
            outcome = "Not decided", "warning"
        lines.append(Line(f"{outcome[0]}: {check.sentence}", outcome[1]))
    return lines


def show(page: Page, *, markdown: bool = False) -> None:
    if markdown:
        print(as_markdown(page))
        return
    out = console()
    for part in filled(page):
        if isinstance(part, Line) and part.style == "item":
            out.print(Padding(Text(one_line(part.text or "")), (0, 0, 0, 2), expand=False))
            continue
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
