"""Finds and reads rubric files, following ``extends``."""

import os
import tomllib
from pathlib import Path
from typing import Any

from caims_core._base.errors import ConfigError

SHIPPED = ("caims-2", "caims-1")


def read_rubric(source: str | os.PathLike[str]) -> tuple[dict[str, Any], tuple[Path, ...]]:
    """Return a rubric's data, laid over that of the rubric that it extends, and the files read."""
    try:
        return _read(_locate(source, Path()), ())
    except RecursionError:
        raise ConfigError(f"Rubric {os.fspath(source)} is nested too deeply. Flatten it.") from None


def _locate(source: str | os.PathLike[str], folder: Path) -> Path:
    if source in SHIPPED:
        return Path(__file__).with_name(f"{source}.toml")
    path = folder / Path(source).expanduser()
    if not path.is_file():
        raise ConfigError(
            f"There is no rubric {os.fspath(source)!r}. "
            f"Use {', '.join(SHIPPED)}, or the path of a TOML file."
        )
    return path


def _read(path: Path, children: tuple[Path, ...]) -> tuple[dict[str, Any], tuple[Path, ...]]:
    if path.resolve() in children:
        raise ConfigError(f"Rubric {path} extends itself. Remove one `extends` from the circle.")
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"Rubric {path} cannot be read as TOML in UTF-8: {error}.") from None
    data.setdefault("name", path.stem)
    files = (*children, path.resolve())
    if "extends" not in data:
        return data, files
    base, files = _read(_locate(str(data.pop("extends")), path.parent), files)
    inherited, own = str(base.get("guidance", "")).strip(), data.get("guidance")
    if isinstance(own, str) and inherited not in own:
        data["guidance"] = f"{inherited}\n{own.strip()}"
    return _overlay(base, data), files


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
        if both_tables and key in ("kpis", "subscores") and value.keys() - base[key].keys():
            _make_room(merged[key], value)
    return merged


def _make_room(parts: dict[str, Any], changes: dict[str, Any]) -> None:
    """Where a file adds parts, those whose weight it leaves alone share what remains."""
    try:
        kept = [key for key in parts if "weight" not in changes.get(key, {})]
        left = 1 - sum(parts[key]["weight"] for key in parts if key not in kept)
        scale = left / sum(parts[key]["weight"] for key in kept)
    except (TypeError, KeyError, ZeroDivisionError):
        return  # the rubric's own checks name the mistake
    for key in kept if scale > 0 else ():
        parts[key] = parts[key] | {"weight": round(parts[key]["weight"] * scale, 8)}
