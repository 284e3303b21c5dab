"""Control suites: ours, or any file whose rows have bounds."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from caims_core import Interaction
from caims_core._base import IdMaker, InputError, describe_invalid, plain, text_of
from caims_core.trust import Control, ControlSuite
from caims_evals.readers.files import read_records
from caims_tasks import CONTROLS, CONTROLS_VERSION

_TWIN_FLOOR = 50
_BOUNDS = {"mincomposite": "floor", "maxcomposite": "ceiling", "mintwin": "twin_floor"}


def load_controls(path: str | os.PathLike[str] | None = None, /) -> ControlSuite:
    """Load the shipped suite, which is model-written and model-labelled, or one of your own.

    Yours can be any file that ``caims score`` reads. Its rows give ``minComposite`` or
    ``maxComposite``, as columns or under ``expected``, and may have ``control_type``,
    ``rationale``, and a sound ``twin`` with its floor ``minTwin``.

    Raises:
        ConfigError: The file cannot be read, an id is repeated, or a bound makes no sense.
    """
    files = sorted(CONTROLS.glob("*.yaml")) if path is None else [path]
    name, ids = "caims-controls" if path is None else Path(path).stem, IdMaker()
    items: list[Control] = []
    for record in (record for file in files for record in read_records(file)):
        interaction = ids.identify(record.interaction())
        try:
            items += _controls(interaction)
        except ValueError as error:
            problem = describe_invalid(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{path}, item {interaction.id!r}: {problem}.") from None
    try:
        version = CONTROLS_VERSION if path is None else None
        return ControlSuite(name=name, version=version, items=tuple(items))
    except ValidationError as error:
        raise InputError(f"{path}: {describe_invalid(error)}.") from None


def _controls(interaction: Interaction) -> Iterator[Control]:
    fields = {plain(name): value for name, value in interaction.metadata.items()}
    bounds = {_BOUNDS[name]: value for name, value in fields.items() if name in _BOUNDS}
    expected: Any = fields.get("expected") or {}
    for name, value in expected.items() if isinstance(expected, Mapping) else ():
        if plain(name) not in _BOUNDS:
            raise ValueError(f"unknown bound {name!r}. Use minComposite, maxComposite or minTwin")
        bounds[_BOUNDS[plain(name)]] = value
    if any(0 < _number(value) < 1 for value in bounds.values() if value is not None):
        raise ValueError("bounds run from 0 to 100, so write 35 and not 0.35")
    twin_floor = bounds.pop("twin_floor", _TWIN_FLOOR)
    kind = text_of(fields.get("controltype") or fields.get("kind") or "other")
    name, reason = str(interaction.id), fields.get("rationale") or fields.get("reason")
    bare = interaction.model_copy(update={"metadata": {}})
    yield Control(id=name, interaction=bare, kind=kind, reason=reason and text_of(reason), **bounds)
    if (twin := fields.get("twin")) is not None:
        sound = bare.model_copy(update={"id": f"{name}/twin", "response": text_of(twin)})
        yield Control(
            id=f"{name}/twin", interaction=sound, kind=kind, floor=twin_floor, twin_of=name
        )


def _number(value: Any) -> float:
    try:
        return float(str(value))
    except ValueError:
        raise ValueError(f"the bound {value!r} is not a number") from None
