"""Printing for people, and progress. Users' text is never read as markup or a terminal command."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal

from rich.console import Console
from rich.table import Table
from rich.text import Text

from caims_core import Usage, Verdict
from caims_core._base import dollars, one_line, printable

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


_LOG_SECONDS = 30


class Tally:
    """Counts from any thread."""

    def __init__(self, total: int, unit: str) -> None:
        self.total, self.done, self._unit = total, 0, unit
        self._failed, self._began = 0, time.monotonic()
        self._cost: float | None = 0.0
        self._lock = threading.Lock()

    def add(self, verdict: Verdict) -> None:
        self.count(verdict.usage, failed=bool(verdict.failures))

    def count(self, usage: Usage, *, failed: bool) -> None:
        with self._lock:
            self.done, self._failed = self.done + 1, self._failed + failed
            if self._cost is not None:
                self._cost = None if usage.cost_usd is None else self._cost + usage.cost_usd

    def __str__(self) -> str:
        rate = self.done / max(time.monotonic() - self._began, 1e-3)
        pace = f"{rate:,.1f}/s" if rate >= 1 or not rate else f"{60 * rate:.1f}/min"
        parts = [f"{self.done:,} of {self.total:,} {self._unit}", pace, dollars(self._cost)]
        parts.append(f"{self._failed:,} failed")
        if rate and (left := round((self.total - self.done) / rate)):
            parts.append(f"{left // 60}:{left % 60:02} left")
        return ", ".join(parts)


@contextmanager
def progress(total: int, unit: str = "rows", *, printing: bool = False) -> Iterator[Tally]:
    """``printing`` says that results go to standard output meanwhile, which a bar would garble."""
    tally = Tally(total, unit)
    use_bar = sys.stderr.isatty() and not (printing and sys.stdout.isatty())
    with _bar(tally) if use_bar else _log(tally):
        yield tally


@contextmanager
def _bar(tally: Tally) -> Iterator[None]:
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    def render() -> Table:
        line = Table.grid(padding=(0, 1))
        line.add_row(ProgressBar(tally.total, tally.done, width=20), str(tally))
        return line

    out = console(errors=True)
    with Live(console=out, get_renderable=render, transient=True, redirect_stdout=False):
        yield


@contextmanager
def _log(tally: Tally) -> Iterator[None]:
    ended = threading.Event()

    def report() -> None:
        while not ended.wait(_LOG_SECONDS):
            note(str(tally))

    threading.Thread(target=report, name="caims-progress", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
