"""The one reader of tables: it finds the header under any title, in a grid or in separated text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from operator import eq
from typing import Protocol

from caims_core._base.errors import InputError
from caims_core._base.source import ROW_CHARS, Cells, Row, Source, too_large
from caims_core._base.text_files import check_decoded
from caims_core._base.words import plain

HEADER_WITHIN = 50
GridLine = tuple[int, list[str]]


class Header(Protocol):
    """The columns that a table needs."""

    def is_header(self, cells: Iterable[str]) -> bool: ...

    def fields(self, headers: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        """Return the columns of each field that has any, or raise if that is in doubt."""

    def lacking(self, headers: Sequence[str]) -> InputError:
        """Say why these are no header."""


def listed(headers: Iterable[str]) -> str:
    names = [repr(name[:60]) for name in headers]
    return ", ".join([*names[:40], *(["..."] if names[40:] else [])]) or "nothing"


def find_header(top: Sequence[GridLine], columns: Header) -> GridLine | None:
    """Return the header. A title of one cell, such as "Conversations", does not outrank one."""
    found = [line for line in top if columns.is_header(line[1])]
    return next((line for line in found if _width(line) > 1), found[0] if found else None)


def no_header(source: Source, top: Sequence[GridLine], columns: Header, unit: str) -> InputError:
    """Describe the row that looks most like a header, and what it lacks."""
    if not (filled := [line for line in top if _width(line)]):
        return InputError(f"{source.name} is empty.")
    usual = Counter(map(_width, filled)).most_common(1)[0][0]
    number, cells = next(line for line in filled if _width(line) >= usual)
    names = [cell.strip() for cell in cells if cell.strip()]
    return source.error(f"{unit} {number}", columns.lacking(names))


def table_rows(
    source: Source, lines: Iterable[GridLine], header: GridLine, columns: Header, unit: str
) -> Iterator[Row]:
    names = _names(source, header, columns, unit)
    again = [plain(cell.strip()[:100]) for cell in header[1]]
    for number, cells in lines:
        if number <= header[0] or not _width((number, cells)):
            continue
        names_here = (plain(cell.strip()[:100]) for cell in cells)
        if len(cells) == len(again) and all(map(eq, names_here, again)):  # files that were joined
            continue
        try:
            check_decoded("".join(cells))
            if any(cell.strip() for cell in cells[len(names) :]):
                raise InputError(
                    f"{len(cells)} cells under {len(names)} headers ({listed(names)}). Put text "
                    'that holds the separator in "quotes".'
                )
        except InputError as error:
            yield Row(f"{unit} {number}", error)
        else:
            yield Row(f"{unit} {number}", Cells(zip(names, cells, strict=False)))


def _names(source: Source, header: GridLine, columns: Header, unit: str) -> list[str]:
    """Name every column. A name that is repeated is an error only if it is one that is read."""
    given = [cell.strip() or f"column {index}" for index, cell in enumerate(header[1], 1)]
    try:
        used = {name for found in columns.fields(dict.fromkeys(given)).values() for name in found}
    except InputError as error:
        raise source.error(f"{unit} {header[0]}", error) from None
    names, seen = [], Counter[str]()
    for name in given:
        seen[name] += 1
        if seen[name] > 1 and name in used:
            problem = f"two columns are named {name!r}. Found: {listed(given)}. Rename one."
            raise source.error(f"{unit} {header[0]}", problem)
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names


def _width(line: GridLine) -> int:
    return sum(bool(cell.strip()) for cell in line[1])


_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"\|[\s|:]*-[-\s|:]*")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: GridLine
    quoted: bool = True


def find_layout(source: Source, columns: Header) -> Layout | None:
    headers = {sep: find_header(top, columns) for sep, top in _tops(source).items()}
    found = [Layout(separator, header) for separator, header in headers.items() if header]
    return min(found, key=lambda one: (len(one.header[1]) < 2, one.header[0]), default=None)


def csv_rows(source: Source, columns: Header) -> Iterator[Row]:
    if (layout := find_layout(source, columns)) is None:
        top = max(_tops(source).values(), key=_evenness)
        raise no_header(source, top, columns, "line")
    if len(layout.header[1]) == 1:  # a list of questions, whose commas are their own
        layout = replace(layout, separator="\x1f")
    if layout.separator != "," and not _quotes_are_sound(source, layout):
        plain = replace(layout, quoted=False)
        if all(len(cells) in (0, len(layout.header[1])) for _, cells in _lines(source, plain)):
            layout = plain
    source.format = "TSV" if layout.separator == "\t" else "CSV"
    lines = _watched(source, layout, _lines(source, layout))
    return table_rows(source, lines, layout.header, columns, "line")


def _swallowed(cells: list[str], layout: Layout) -> int:
    """Count the lines inside a row's quotes, if each of them looks like a row of its own."""
    lines = layout.separator.join(cells).split("\n")
    gaps = len(layout.header[1]) - 1
    return (
        len(lines) - 1 if gaps and all(one.count(layout.separator) == gaps for one in lines) else 0
    )


def _watched(source: Source, layout: Layout, lines: Iterator[GridLine]) -> Iterator[GridLine]:
    """Prose has commas, so there a stray pair of quotes cannot be told from a long cell."""
    has_warned = False
    for number, cells in lines:
        if not has_warned and (inside := _swallowed(cells, layout)) > 1:
            has_warned = True
            source.warn(
                f"{source.name}: quotes make lines {number} to {number + inside} one row, although "
                'each looks like a row. If they are, write each quote in them as "".'
            )
        yield number, cells


def _tops(source: Source) -> dict[str, list[GridLine]]:
    """Split the first lines at each separator. Each line stands alone: a title can hold a quote."""
    lines = [line[:20_000] for line in islice(source.lines(), HEADER_WITHIN)]
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    tops: dict[str, list[GridLine]] = {}
    for separator in declared[1] if declared else _SEPARATORS:
        top = tops[separator] = []
        for number, line in enumerate(lines[bool(declared) :], 1 + bool(declared)):
            rest = lines[number - 1 :] if line.count('"') % 2 else [line]  # a header of two lines
            with suppress(csv.Error, ValueError):
                top.append(
                    (number, next(csv.reader(rest, delimiter=separator, skipinitialspace=True)))
                )
    return tops


def _evenness(top: list[GridLine]) -> tuple[int, int]:
    widths = [len(cells) for _, cells in top if len(cells) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


def _quotes_are_sound(source: Source, layout: Layout) -> bool:
    """Programs that join cells with tabs often leave the quotes in them as they are."""
    try:
        return not any(_swallowed(cells, layout) for _, cells in _lines(source, layout))
    except InputError:
        return False


def _lines(source: Source, layout: Layout) -> Iterator[GridLine]:
    """Yield the header and all under it, each with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), ROW_CHARS))
    number = first = layout.header[0]
    heading = next(islice(source.lines(), first - 1, None))
    markdown = layout.separator == "|" and heading.startswith("|")

    def checked() -> Iterator[str]:
        for line in islice(source.lines(), first - 1, None):
            if len(line) > ROW_CHARS:
                raise csv.Error("field limit")
            yield "\n" if markdown and _MARKDOWN_RULE.fullmatch(line) else line

    reader = csv.reader(
        checked(),
        delimiter=layout.separator,
        quoting=csv.QUOTE_MINIMAL if layout.quoted else csv.QUOTE_NONE,
        skipinitialspace=f"{layout.separator} " in heading,
        strict=True,
    )
    try:
        for cells in reader:
            yield number, [cell.rstrip() for cell in cells] if markdown else cells
            number = first + reader.line_num
    except csv.Error as error:  # where the next row starts is now unknown, so none can be skipped
        problem = 'a quote is not closed, or text follows it. Write a quote inside a cell as "".'
        is_large = "field limit" in str(error)
        raise source.error(f"line {number}", too_large() if is_large else problem) from None
