"""Printing for people. Users' text is never read as markup or as a terminal command."""

import sys
from collections.abc import Iterable
from typing import Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from caims_core._base.words import one_line, printable

_BAR_WIDTH = 25
_WIDEST = 100


def console(*, errors: bool = False) -> Console:
    made = Console(stderr=errors, markup=False, emoji=False, highlight=False)
    made.width = min(made.width, _WIDEST) if made.is_terminal else _WIDEST
    return made


def note(message: str) -> None:
    print(printable(message), file=sys.stderr)


def lines(out: Console, texts: Iterable[str | None], style: str = "") -> None:
    for text in filter(None, texts):
        out.print(Text(one_line(text), style), soft_wrap=not out.is_terminal)


def table(*headers: str) -> Table:
    """Return a table with no rules. A header's "<" or ">" aligns a column that never wraps."""
    made = Table(box=None, padding=(0, 0, 0, 2), header_style="bold")
    for header in headers:
        justify: Literal["left", "right"] = "right" if header.startswith(">") else "left"
        name = one_line(header.lstrip("<>"))
        made.add_column(
            name, justify=justify, no_wrap=header.startswith(("<", ">")), overflow="fold"
        )
    return made


def colour(value: float) -> str:
    return "green" if value >= 75 else "yellow" if value >= 50 else "red"


def bar(value: float, out: Console) -> Text:
    full, empty = ("#", ".") if out.options.ascii_only else ("█", "░")
    filled = round(value * _BAR_WIDTH / 100)
    return Text.assemble((full * filled, colour(value)), (empty * (_BAR_WIDTH - filled), "dim"))
