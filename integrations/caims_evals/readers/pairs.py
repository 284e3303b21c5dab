"""A row with two answers, as two records with the metadata ``pair`` and ``side``."""

from dataclasses import replace
from typing import Any

from caims_core._base import IdMaker, is_chat, plain
from caims_evals.readers.columns import Columns
from caims_evals.readers.record import Record
from caims_evals.readers.rows import row_record


def pair_records(
    row: dict[str, Any], sides: tuple[str, str], columns: Columns, ids: IdMaker
) -> list[Record]:
    records = []
    for own, other in (sides, sides[::-1]):
        is_whole_chat = is_chat(row[own]) and len(row[own]) > 1
        chosen = (("messages", own), ("response", "")) if is_whole_chat else (("response", own),)
        without = type(row)((name, value) for name, value in row.items() if name != other)
        records.append(row_record(without, replace(columns, mapped=(*columns.mapped, *chosen))))
    name = records[0].id or records[0].made_id(ids)
    implied = {"label": 1} if plain(sides[0]) == "chosen" else {}
    return [
        replace(
            one, id=f"{name}/{side}", metadata=one.metadata | implied | {"pair": name, "side": side}
        )
        for side, one in enumerate(records, 1)
    ]
