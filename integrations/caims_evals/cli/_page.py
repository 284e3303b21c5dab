"""A result as headings, sentences and tables, shown on a terminal or as Markdown."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel
from rich.text import Text

from caims_core._base.analysis import Analysis
from caims_core._base.statistics import Figure
from caims_core._scoring.analysis import Basis
from caims_core._scoring.wording import number
from caims_evals.cli._output import replacing
from caims_evals.cli._terminal import console, lines, note, one_line, table

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$#!&]|:(?=/|\w+:)|(?<=www)\.")
_WORD_STYLES = {
    "fail": "bold red",
    "unscored": "red",
    "marginal": "yellow",
    "pass": "green",
    "satisfied": "green",
    "not-assessable": "dim",
    "present": "green",
    "inconclusive": "yellow",
}


@dataclass(frozen=True)
class Line:
    text: str | None
    style: str = ""


@dataclass(frozen=True)
class Grid:
    title: str
    headers: Sequence[str]
    """One that starts with ">" is set to the right. Neither it nor one with "<" is wrapped."""
    rows: Sequence[Sequence[str]]


Page = Iterable[Line | Grid]
Limits = Sequence[tuple[bool, str]]


def deliver(
    result: BaseModel,
    page: Page,
    *,
    output: Path | None,
    inputs: Sequence[str] = (),
    as_json: bool,
    markdown: bool = False,
    limits: Limits = (),
) -> None:
    """Save a result, and print it in the form that was asked for."""
    if output is not None:
        with replacing(output, inputs) as file:
            file.write(result.model_dump_json(indent=1) + "\n")
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
        for _, sentence in limits:
            note(sentence)
    else:
        show([*page, *outcome_lines(limits)], markdown=markdown)


def outcome_lines(limits: Limits) -> Page:
    yield from [Line("")] * bool(limits)
    for met, sentence in limits:
        yield Line(f"{'Passed' if met else 'FAILED'}: {sentence}", "green" if met else "bold red")


def show(page: Page, *, markdown: bool = False) -> None:
    parts = [
        part for part in page if (part.rows if isinstance(part, Grid) else part.text is not None)
    ]
    if markdown:
        print("\n\n".join(filter(None, map(_markdown, parts))))
        return
    out = console()
    for part in parts:
        if isinstance(part, Line):
            lines(out, [part.text], part.style) if part.text else out.print()
            continue
        out.print()
        lines(out, [part.title], "bold")
        grid = table(*part.headers)
        for row in part.rows:
            grid.add_row(*(Text(one_line(cell), _WORD_STYLES.get(cell, "")) for cell in row))
        out.print(grid)


def _markdown(part: Line | Grid) -> str:
    if isinstance(part, Line):
        text = _escaped(part.text or "")
        return f"**{text}**" if text and "bold" in part.style else text
    headers = [_escaped(header.lstrip("<>")) for header in part.headers]
    rule = ["---:" if header.startswith(">") else "---" for header in part.headers]
    rows = [headers, rule, *([_escaped(cell) for cell in row] for row in part.rows)]
    title = f"**{_escaped(part.title)}**\n\n" if part.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    """Users' text makes no link, image or table cell, and mentions nobody."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("@", "@&#8203;")


def headline(text: str, *, mock: bool) -> Line:
    return Line(f"{'MOCK: ' * mock}{text}", "bold")


def footer(result: Analysis, basis: Basis | None = None, cost: str = "") -> Page:
    yield Line("")
    if basis is not None:
        judges = ", ".join("MOCK" if name == "mock" else name for name in basis.judges)
        yield Line(f"Judge {judges}, rubric {basis.rubric}{cost and ': '}{cost}.")
    yield from (Line(caveat, "yellow") for caveat in result.caveats)
    yield Line(result.disclaimer, "dim")


def shown(value: float | None, form: str = "") -> str:
    """Show a figure in a format such as ".2f", or by default as a score."""
    return "-" if value is None else format(value, form) if form else number(value)


def between(low: float | None, high: float | None, form: str = "") -> str:
    return "-" if low is None else f"{shown(low, form)} to {shown(high, form)}"


def with_interval(figure: Figure, form: str) -> str:
    if figure.value is None:
        return f"not known ({figure.reason})"
    return f"{shown(figure.value, form)} ({between(figure.ci_low, figure.ci_high, form)})"


def clipped(text: str | None, most: int) -> str:
    words = one_line(text or "")
    return words if len(words) <= most else f"{words[: most - 3].rstrip()}..."
