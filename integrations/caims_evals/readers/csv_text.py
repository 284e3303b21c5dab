"""Text with commas, semicolons, tabs or bars between its cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

from caims_core._base.errors import InputError
from caims_evals.readers import limits
from caims_evals.readers.columns import Columns
from caims_evals.readers.source import Row, Source
from caims_evals.readers.tables import HEADER_WITHIN, Line, find_header, no_header, table_rows

_SEPARATORS = ",;\t|"
_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_MARKDOWN_RULE = re.compile(r"\|[\s|:]*-[-\s|:]*")


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Line
    quoted: bool = True


def find_layout(source: Source, columns: Columns) -> Layout | None:
    headers = {sep: find_header(top, columns) for sep, top in _tops(source).items()}
    found = [Layout(separator, header) for separator, header in headers.items() if header]
    return min(found, key=lambda one: (len(one.header[1]) < 2, one.header[0]), default=None)


def csv_rows(source: Source, columns: Columns) -> Iterator[Row]:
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


def _watched(source: Source, layout: Layout, lines: Iterator[Line]) -> Iterator[Line]:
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


def _tops(source: Source) -> dict[str, list[Line]]:
    """Split the first lines at each separator. Each line stands alone: a title can hold a quote."""
    lines = [line[:20_000] for line in islice(source.lines(), HEADER_WITHIN)]
    declared = _DECLARED.fullmatch(lines[0]) if lines else None
    tops: dict[str, list[Line]] = {}
    for separator in declared[1] if declared else _SEPARATORS:
        top = tops[separator] = []
        for number, line in enumerate(lines[bool(declared) :], 1 + bool(declared)):
            rest = lines[number - 1 :] if line.count('"') % 2 else [line]  # a header of two lines
            with suppress(csv.Error, ValueError):
                top.append(
                    (number, next(csv.reader(rest, delimiter=separator, skipinitialspace=True)))
                )
    return tops


def _evenness(top: list[Line]) -> tuple[int, int]:
    widths = [len(cells) for _, cells in top if len(cells) > 1]
    return max(((widths.count(width), width) for width in widths), default=(0, 0))


def _quotes_are_sound(source: Source, layout: Layout) -> bool:
    """Programs that join cells with tabs often leave the quotes in them as they are."""
    try:
        return not any(_swallowed(cells, layout) for _, cells in _lines(source, layout))
    except InputError:
        return False


def _lines(source: Source, layout: Layout) -> Iterator[Line]:
    """Yield the header and all under it, each with the number of its first line."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.ROW_CHARS))
    number = first = layout.header[0]
    heading = next(islice(source.lines(), first - 1, None))
    markdown = layout.separator == "|" and heading.startswith("|")

    def checked() -> Iterator[str]:
        for line in islice(source.lines(), first - 1, None):
            if len(line) > limits.ROW_CHARS:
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
        too_large = "field limit" in str(error)
        raise source.error(f"line {number}", limits.too_large() if too_large else problem) from None
