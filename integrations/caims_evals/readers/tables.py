"""A grid of cells as rows: finds the header under any title, and leaves out what is not data."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from operator import eq

from caims_core._base.errors import InputError
from caims_core._base.text_files import check_decoded
from caims_core._base.words import plain
from caims_evals.readers.columns import Columns, listed, missing
from caims_evals.readers.source import Cells, Row, Source

HEADER_WITHIN = 50
Line = tuple[int, list[str]]


def find_header(top: Sequence[Line], columns: Columns) -> Line | None:
    """Return the header. A title of one cell, such as "Conversations", does not outrank one."""
    found = [line for line in top if columns.is_header(line[1])]
    return next((line for line in found if _width(line) > 1), found[0] if found else None)


def no_header(source: Source, top: Sequence[Line], columns: Columns, unit: str) -> InputError:
    """Describe the row that looks most like a header, and what it lacks."""
    if not (filled := [line for line in top if _width(line)]):
        return InputError(f"{source.name} is empty.")
    usual = Counter(map(_width, filled)).most_common(1)[0][0]
    number, cells = next(line for line in filled if _width(line) >= usual)
    names = [cell.strip() for cell in cells if cell.strip()]
    try:
        lacking = "response" if "question" in columns.fields(names) else "question"
    except InputError as error:
        return source.error(f"{unit} {number}", error)
    return source.error(f"{unit} {number}", missing(lacking, names))


def table_rows(
    source: Source, lines: Iterable[Line], header: Line, columns: Columns, unit: str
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


def _names(source: Source, header: Line, columns: Columns, unit: str) -> list[str]:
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


def _width(line: Line) -> int:
    return sum(bool(cell.strip()) for cell in line[1])
