"""Reaches into JSON that another program wrote. A wrong shape is an error that names its key.

Readers use these in place of indexing, so that a `KeyError` or a `TypeError` is always our own bug.
"""

from collections.abc import Mapping
from typing import Any

from caims_core._base.errors import InputError

_KINDS = {Mapping: "an object", list: "a list", str: "text", int: "a whole number"}


def dig(value: Any, *keys: str) -> Any:
    """Follow keys into nested objects, and give None where one is missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, Mapping) else None
    return value


def need(value: Any, *keys: str, kind: Any = object) -> Any:
    """Return what must be there."""
    if (found := dig(value, *keys)) is None or not isinstance(found, kind):
        problem = "is missing" if found is None else f"is not {_KINDS[kind]}"
        name = ".".join(keys) or "an entry"
        raise InputError(f"{name} {problem}. Use the file as its program wrote it.")
    return found


def part(value: Any, *keys: str) -> dict[str, Any]:
    """Return an object, or an empty one if it is missing."""
    return dict(need(value, *keys, kind=Mapping)) if dig(value, *keys) else {}


def objects(value: Any, *keys: str) -> list[dict[str, Any]]:
    """Return a list of objects, or an empty one if it is missing."""
    listed = need(value, *keys, kind=list) if dig(value, *keys) else []
    name = f"an entry of {'.'.join(keys)}"
    return [need({name: item}, name, kind=Mapping) for item in listed]


def first_of(value: Any, *keys: str) -> Any:
    """Return the first of these keys' values that is not empty, since programs' names differ."""
    return next(filter(None, map(value.get, keys)), None) if isinstance(value, Mapping) else None
