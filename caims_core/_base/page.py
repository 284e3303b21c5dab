"""A result as sentences and tables. A terminal, Markdown, Jupyter and the report all show this."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import singledispatch
from html import escape
from typing import Literal

from caims_core._base.values import Saved, Text
from caims_core._base.words import one_line

Style = Literal["", "title", "aside", "warning", "good", "bad", "item"]
OUTCOME_STYLES: dict[str, Style] = {
    **dict.fromkeys(["pass", "satisfied", "present", "met"], "good"),
    **dict.fromkeys(["marginal", "inconclusive"], "warning"),
    **dict.fromkeys(["fail", "fell", "unscored"], "bad"),
    "not-assessable": "aside",
}
_ALIGNMENTS = {
    "right": "right;white-space:nowrap",
    "whole": "left;white-space:nowrap",
    "left": "left",
}


@dataclass(frozen=True)
class Line:
    text: str | None
    """None is left out, and an empty one is a gap."""
    style: Style = ""


@dataclass(frozen=True)
class Grid:
    title: str
    headers: Sequence[str]
    """One that starts with ">" is set to the right. Neither it nor one with "<" is wrapped."""
    rows: Sequence[Sequence[str]]


Page = Iterable[Line | Grid]


@singledispatch
def body_of(result: object, full: bool) -> Page:
    """Each kind of result registers its page here, so that results need not import their pages.

    ``full`` leaves out no row, as a page that scrolls can afford.
    """
    raise NotImplementedError


def headline(text: str, *, mock: bool) -> Line:
    return Line(f"{'MOCK: ' * mock}{text}", "title")


def filled(page: Page) -> list[Line | Grid]:
    return [
        part for part in page if (part.rows if isinstance(part, Grid) else part.text is not None)
    ]


def as_html(page: Page, has_style_sheet: bool = False) -> str:
    """Jupyter has no style sheet of ours, and the server's pages allow no other style."""
    parts = filled(page)
    return "".join(_grid(p, has_style_sheet) if isinstance(p, Grid) else _line(p) for p in parts)


def _text(text: str) -> str:
    return escape(one_line(text))


def _line(line: Line) -> str:
    text = _text(line.text or "")
    text = {"title": f"<strong>{text}</strong>", "aside": f"<small>{text}</small>"}.get(
        line.style, text
    )
    # Jupyter would typeset text between dollar signs.
    return (
        f'<p class="caims-{line.style} mathjax_ignore tex2jax_ignore">{text}</p>'
        if line.text
        else ""
    )


def _grid(grid: Grid, has_style_sheet: bool) -> str:
    def cell(tag: str, text: str, header: str) -> str:
        kind = {">": "right", "<": "whole"}.get(header[:1], "left")
        own = f'data-label="{_text(header.lstrip("<>"))}"'
        own = own if has_style_sheet else f'style="text-align:{_ALIGNMENTS[kind]}"'
        classes = f"caims-{kind} caims-{OUTCOME_STYLES.get(text, '')}"
        return f'<{tag} {own} class="{classes}">{_text(text)}</{tag}>'

    def row(tag: str, cells: Iterable[str]) -> str:
        return "".join(cell(tag, *pair) for pair in zip(cells, grid.headers, strict=False))

    head = row("th", (header.lstrip("<>") for header in grid.headers))
    body = "".join(f"<tr>{row('td', cells)}</tr>" for cells in grid.rows)
    caption = f"<caption>{_text(grid.title)}</caption>" if grid.title else ""
    table = f"<table>{caption}<thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    classes = f"caims-grid{' caims-wide' * (len(grid.headers) > 3)} mathjax_ignore tex2jax_ignore"
    return f'<div class="{classes}" tabindex="0">{table}</div>'


class Analysis(Saved):
    kind: str
    format: Literal[1] = 1
    caveats: tuple[Text, ...] = ()
    disclaimer: str

    def _repr_html_(self) -> str:
        return as_html(page_of(self))


def page_of(result: Analysis) -> Page:
    yield from body_of(result, False)
    yield from footer_of(result)


def footer_of(result: Analysis) -> Page:
    yield from (Line(caveat, "warning") for caveat in result.caveats)
    yield Line(result.disclaimer, "aside")
