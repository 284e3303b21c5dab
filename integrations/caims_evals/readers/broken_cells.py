"""Finds a workbook's errors and uncomputed formulas, which its reader gives as empty cells."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from typing import IO
from xml.etree import ElementTree

_PLACE = re.compile(r"([A-Z]{1,3})(\d{1,9})")


class Broken(str):
    """An empty cell that is not meant to be."""

    cause: str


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
