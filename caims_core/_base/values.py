"""Base classes and field types for our values, and safe ways into JSON that others wrote.

Readers use these in place of indexing, so that a `KeyError` or a `TypeError` is always our own bug.
"""

import json
import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationInfo, model_validator
from pydantic_core import to_jsonable_python

from caims_core._base.errors import InputError, choices

_SURROGATE = re.compile("[\ud800-\udfff]")
SAVED = "saved"
"""The validation context under which a ``Given`` value keeps fields that it does not know."""


class Value(BaseModel):
    """Immutable, and strict about its field names."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


class Saved(Value):
    """Part of a result. Keeps unknown fields, so files from later versions stay whole."""

    model_config = ConfigDict(extra="allow")


class Given(Saved):
    """Built by users, then saved in results: an unknown field is a typo unless it was saved."""

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any, info: ValidationInfo) -> Any:
        if isinstance(data, Mapping) and info.context != SAVED:
            for name in data.keys() - cls.model_fields.keys():
                raise ValueError(f"unknown field {name!r}. {choices(name, cls.model_fields)}")
        return data


def well_formed(text: str) -> str:
    """Replace halves of surrogate pairs, which JSON allows and UTF-8 cannot encode."""
    if text.isascii() or not _SURROGATE.search(text):
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def jsonable(value: Any) -> Any:
    """Return a copy that strict JSON can hold: NaN becomes None, an unknown object its text."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Mapping):
        return {well_formed(str(key)): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    return jsonable(to_jsonable_python(value, bytes_mode="base64", fallback=_plain))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)  # NumPy's values


def as_text(value: Any) -> Any:
    """Return text as it is, and a structured value as JSON, never as a Python repr."""
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, Mapping | list | tuple | int | float | BaseModel):
        return json.dumps(jsonable(value), ensure_ascii=False)
    return value


def _as_id(value: Any) -> Any:
    return as_text(value) if isinstance(value, str | int | float) else value


Text = Annotated[str, BeforeValidator(as_text)]
Id = Annotated[str, BeforeValidator(_as_id)]
JsonObject = Annotated[dict[str, Any], BeforeValidator(jsonable)]


def unless_unset(default: Any = None) -> Any:
    """Return a field that is saved only when it is set."""
    return Field(default=default, exclude_if=lambda value: value == default)


def look_up(row: Any, column: str) -> Any:
    """Return a column's value. ``a.b`` and ``a.0`` reach into a nested one."""
    if column in row:
        return row[column]
    for step in column.split("."):
        if isinstance(row, list) and step.isdecimal() and int(step) < len(row):
            row = row[int(step)]
        elif isinstance(row, Mapping):
            row = row.get(step)
        else:
            return None
    return row


class Spelled(float):
    """A number that remembers how it was written, because the answer 1.10 is not 1.1."""

    text: str

    def __new__(cls, text: str) -> Self:
        number = super().__new__(cls, text)
        number.text = text
        return number


def text_of(value: Any) -> str:
    return value.text if isinstance(value, Spelled) else str(as_text(value))


def passages(value: Any) -> list[str]:
    listed = value if isinstance(value, list | tuple) else [value]
    return [text_of(passage) for passage in listed if passage not in (None, "")]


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
