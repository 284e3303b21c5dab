"""Text in a spreadsheet's cell: kept from being run or retyped, and recognised afterwards."""

import re
import unicodedata
from contextlib import suppress
from typing import Any

from caims_core._base.values import as_text

LONGEST = 32_000  # Excel breaks a row at a cell of 32,767 characters
_FORMULA = re.compile(r"[\t\r\n]|[\s\x00-\x1f\ufeff]*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_TYPED = re.compile(
    rf"\s*(?:true|false|(?=.*\d)(?:{_MONTH}|[ap]m|[\d\s.,:/%$\u20ac\u00a3()e+-]){{1,30}})\s*", re.I
)
_WHOLE_NUMBER = re.compile(r"0|[1-9]\d{0,10}")


def inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if cell is None or isinstance(cell, int | float):
        return cell
    text = as_text(cell)
    return f"'{text}" if _FORMULA.match(text) else text


def is_typed(text: str) -> bool:
    """Whether a spreadsheet could take this for a number, a date or a boolean."""
    return len(text) < 60 and bool(_TYPED.fullmatch(text))


def protected(text: str) -> str:
    """As `inert`, and also for text such as 1.10 or 1/2, which would be shown as something else."""
    bare = text.lstrip("'")
    is_changed = is_typed(bare) and not _WHOLE_NUMBER.fullmatch(bare)
    return f"'{text}" if is_changed or _FORMULA.match(bare) else text


def unprotected(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and protected(cell[1:]) == cell else cell


def fitted(text: str, most: int = LONGEST) -> str:
    """Excel counts in UTF-16, where an emoji is two characters."""
    if len(text) <= most // 2 or len(units := text.encode("utf-16-le")) <= 2 * most:
        return text
    kept = units[: 2 * max(most - 40, 0)].decode("utf-16-le", "ignore")
    return f"{kept} [{len(text) - len(kept)} more characters]"


def text_key(text: str) -> str:
    """Return what stays the same when a text goes through a spreadsheet."""
    words = " ".join(unicodedata.normalize("NFC", fitted(text)).replace("\0", "").split())
    return words.lstrip("' ")


def is_same(text: str, cell: str) -> bool:
    """Both are `text_key`s. A file saved as Windows-1252 has "?" for the letters that it lacks."""
    if text == cell:
        return True
    if is_typed(text) and is_typed(cell):
        with suppress(ValueError):
            return float(text) == float(cell.replace(",", "."))
        return text.casefold() == cell.casefold()
    if "?" not in cell or text.isascii():
        return False
    narrowed = text.encode("cp1252", "replace").decode("cp1252")
    return re.sub(r"\?+", "?", narrowed) == re.sub(r"\?+", "?", cell)
