"""Excel workbooks. Every visible sheet that has the columns is read."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time
from functools import partial
from typing import IO, Any
from xml.etree import ElementTree

from caims_core._base.source import DOCUMENT_BYTES, SHEET_CELLS, Cells, Row, Source
from caims_core._base.tables import (
    HEADER_WITHIN,
    GridLine,
    Header,
    find_header,
    no_header,
    table_rows,
)

_FILLED_CELL = re.compile(rb'<(?:\w+:)?c r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>')


def workbook_rows(source: Source, columns: Header) -> Iterator[Row]:
    try:
        with zipfile.ZipFile(source.path) as archive:
            _check_size(source, archive)
            sheets = _sheets(source, broken_cells(archive))
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError) as error:
        raise source.error("", f"it is damaged or cut off ({error}). Save it again.") from None
    headers = {name: find_header(lines[:HEADER_WITHIN], columns) for name, lines in sheets.items()}
    tables = {name: header for name, header in headers.items() if header}
    if not tables:
        name, lines = max(sheets.items(), key=lambda sheet: len(sheet[1]), default=("", []))
        raise no_header(source, lines[:HEADER_WITHIN], columns, f"sheet {name!r}, row")
    if others := [repr(name) for name in sheets if sheets[name] and name not in tables]:
        source.warn(f"{source.name}: left out {', '.join(others)}, for lack of the columns.")
    for name, header in tables.items():
        for row in table_rows(source, sheets[name], header, columns, f"sheet {name!r}, row"):
            if len(tables) > 1 and isinstance(row.value, Cells):
                row.value.setdefault("sheet", name)
            yield row


class Broken(str):
    """An empty cell that is not meant to be."""

    cause: str


def _sheets(
    source: Source, broken: dict[str, dict[tuple[int, int], Broken]]
) -> dict[str, list[GridLine]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    sheets = {}
    try:
        with source.path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        for sheet in book.sheets_metadata:
            if sheet.visible == SheetVisibleEnum.Visible:
                grid = book.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
                rows = {n: [_shown(cell) for cell in row] for n, row in enumerate(grid, 1)}
                for (number, column), cell in broken.get(sheet.name, {}).items():
                    if any(row := rows.get(number, [])):
                        row += [""] * (column + 1 - len(row))
                        row[column] = cell
                sheets[sheet.name] = [line for line in rows.items() if any(line[1])]
    except CalamineError as error:
        raise source.error("", f"the workbook cannot be read ({error}). Save it again.") from None
    return sheets


def _shown(cell: Any) -> str:
    """Return a cell as Excel's general format shows it."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e21 else f"{cell:.15g}"
    if isinstance(cell, datetime) and cell.time() == time():
        return date.isoformat(cell)
    return str(cell).replace("\r\n", "\n")


def _check_size(source: Source, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as one grid, so a stray value in a far corner would fill the memory."""
    if sum(member.file_size for member in archive.infolist()) > DOCUMENT_BYTES:
        raise source.error("", "the workbook is too large to load whole. Save it as CSV.")
    for name in archive.namelist():
        if "worksheets/" not in name:
            continue
        height, last, tail = 0, b"", b""
        with archive.open(name) as sheet:
            for chunk in iter(partial(sheet.read, 1 << 20), b""):
                cells = _FILLED_CELL.findall(tail + chunk)
                height = max(height, *(int(row) for _, row in cells), 0)
                last = max({last, *(column for column, _ in cells)}, key=lambda c: (len(c), c))
                tail = chunk[-200:]
        width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(last)))
        if width * height > SHEET_CELLS:
            problem = f"a sheet reaches to column {last.decode()} and row {height:,}"
            raise source.error("", f"{problem}. Delete the stray cells, or save it as CSV.")


_PLACE = re.compile(r"([A-Z]{1,3})(\d{1,9})")


def broken_cells(archive: zipfile.ZipFile) -> dict[str, dict[tuple[int, int], Broken]]:
    """Return them by sheet, and then by row from 1 and column from 0."""
    found = {}
    with suppress(KeyError, ElementTree.ParseError):  # the workbook's reader names such damage
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "") for link in links}
        for sheet in ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(
            ".//{*}sheet"
        ):
            target = targets[next((v for k, v in sheet.items() if k.endswith("}id")), None)]
            with archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as file:
                found[sheet.get("name", "")] = dict(_in_sheet(file))
    return found


def _in_sheet(file: IO[bytes]) -> Iterator[tuple[tuple[int, int], Broken]]:
    for _, row in ElementTree.iterparse(file):
        if row.tag.rpartition("}")[2] != "row":
            continue
        for cell in row:
            if (cause := _cause(cell)) and (place := _PLACE.fullmatch(cell.get("r", ""))):
                broken = Broken()
                broken.cause = f"the cell {place[0]} {cause}"
                letters = enumerate(reversed(place[1]))
                yield (int(place[2]), sum((ord(c) - 64) * 26**n for n, c in letters) - 1), broken
        row.clear()


def _cause(cell: ElementTree.Element) -> str | None:
    if cell.get("t") == "e":
        return f"holds the error {cell.findtext('{*}v')}. Mend its formula"
    if (
        len(cell)
        and cell[0].tag.endswith("}f")
        and not cell.findtext("{*}v")
        and cell.get("t") != "str"
    ):
        return "holds a formula that was never computed. Open the workbook in Excel, and save it"
    return None
