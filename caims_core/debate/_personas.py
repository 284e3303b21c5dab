"""Who speaks."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from caims_core._base.errors import ConfigError, choices
from caims_core._models.protocol import ChatModel

CHAIR = "orchestrator"


@dataclass(frozen=True, kw_only=True)
class Persona:
    """A speaker. With the name of a shipped persona, ``instructions`` can be left out."""

    name: str
    instructions: str | None = None
    model: str | ChatModel | None = None
    """None is the debate's model."""


@cache
def shipped(name: str) -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text(encoding="utf-8"))


def cast_of(personas: Sequence[str | Persona] | None) -> tuple[list[Persona], Persona]:
    """Return the speakers in order, and the chair. Naming the chair alone keeps the usual five."""
    listed = [personas] if isinstance(personas, str | Persona) else personas or ()
    given = [_completed(one) for one in listed]
    names = [one.name for one in given]
    for name in (name for name in names if names.count(name) > 1):
        raise ConfigError(f"The persona {name} is listed twice. Give each its own name.")
    chair = next((one for one in given if one.name == CHAIR), _completed(CHAIR))
    usual = [_completed(name) for name in shipped("personas") if name != CHAIR]
    if len(speakers := [one for one in given if one is not chair] or usual) < 2:
        raise ConfigError(f"A debate needs two personas beside the {CHAIR}. Name another.")
    return speakers, chair


def _completed(given: str | Persona) -> Persona:
    persona = given if isinstance(given, Persona) else Persona(name=str(given))
    if (name := persona.name.strip().lower()) in (known := shipped("personas")):
        return replace(
            persona, name=name, instructions=persona.instructions or known[name]["instructions"]
        )
    if not (name and isinstance(persona.instructions, str) and persona.instructions.strip()):
        raise ConfigError(
            f"The persona {persona.name!r} has no instructions. {choices(name, known)}"
        )
    return persona


def named_cast(chosen: Sequence[str], own: dict[str, dict[str, str]]) -> list[Persona]:
    """Each choice is ``NAME`` or ``NAME=MODEL``. With none, ``own`` ones join the shipped ones."""
    known = {name: dict[str, str]() for name in shipped("personas")} | own
    cast = []
    for name, _, model in (entry.partition("=") for entry in chosen or known):
        fields = known.get(name := name.strip().lower(), {}) | ({"model": model} if model else {})
        cast.append(Persona(name=name, **fields))
    if CHAIR not in (one.name for one in cast):
        cast.append(Persona(name=CHAIR, **known[CHAIR]))
    return cast
