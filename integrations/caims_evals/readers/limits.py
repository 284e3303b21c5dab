"""How large and how deep a row may be. All are far above real use."""

from typing import Any

from caims_core._base.errors import InputError

ROW_CHARS = 32_000_000
DEPTH = 100
DOCUMENT_BYTES = 1_000_000_000
"""For the formats that are loaded whole, and for what a compressed file may unpack to."""
SHEET_CELLS = 50_000_000


def too_large() -> InputError:
    return InputError(f"a row can hold {ROW_CHARS:,} characters, and this has more. Shorten it.")


def too_deep() -> InputError:
    return InputError(f"a row can be nested {DEPTH} levels deep, and this is deeper. Flatten it.")


def check_row(row: Any, *, any_size: bool = False) -> None:
    level, size = [row], 0
    for _ in range(DEPTH + 1):
        below: list[Any] = []
        for value in level:
            if isinstance(value, str):
                size += len(value)
            elif isinstance(value, dict):
                below += value.values()
            elif isinstance(value, list):
                below += value
        if (size := size + len(below)) > ROW_CHARS and not any_size:
            raise too_large()
        if not (level := below):
            return
    raise too_deep()
