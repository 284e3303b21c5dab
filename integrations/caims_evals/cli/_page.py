"""Saves a result, and prints its page on a terminal or as Markdown."""

import re
from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from caims_core._base.analysis import Analysis
from caims_core._base.files import replacing
from caims_core._base.page import OUTCOME_STYLES, Grid, Line, Page, filled
from caims_core._base.words import one_line
from caims_evals.cli._terminal import console, lines, note, table

Limits = Sequence[tuple[bool, str]]
_MARKUP = re.compile(r"[\\`*_\[\]<>|~$#!&]|:(?=/|\w+:)|(?<=www)\.")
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
    limits: Limits = (),
) -> None:
    if output is not None:
        with replacing(output, inputs) as file:
            file.write(result.model_dump_json(indent=1) + "\n")
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
        for _, sentence in limits:
            note(sentence)
    else:
        show([*result._page(), *outcome_lines(limits)], markdown=markdown)


def outcome_lines(limits: Limits) -> Page:
    yield from [Line("")] * bool(limits)
    for met, sentence in limits:
        yield Line(f"Passed: {sentence}", "good") if met else Line(f"FAILED: {sentence}", "bad")


def show(page: Page, *, markdown: bool = False) -> None:
    if markdown:
        print("\n\n".join(filter(None, map(_markdown, filled(page)))))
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


def _markdown(part: Line | Grid) -> str:
    if isinstance(part, Line):
        text = _escaped(part.text or "")
        return f"**{text}**" if text and part.style in ("title", "bad") else text
    headers = [_escaped(header.lstrip("<>")) for header in part.headers]
    rule = ["---:" if header.startswith(">") else "---" for header in part.headers]
    rows = [headers, rule, *([_escaped(cell) for cell in row] for row in part.rows)]
    title = f"**{_escaped(part.title)}**\n\n" if part.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    """Users' text makes no link, image or table cell, and mentions nobody."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("@", "@&#8203;")
