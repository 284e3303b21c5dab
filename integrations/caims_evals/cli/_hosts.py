"""Which hosts are installed, found without importing or running any."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from pathlib import Path

from caims_evals.cli._promptfoo import INSTALL_PROMPTFOO, find_promptfoo


@dataclass(frozen=True)
class Installable:
    version: Callable[[], str | None]
    """Returns None if it is not installed."""
    install: str


def _package_version(name: str) -> str | None:
    try:
        return metadata.version(name)
    except metadata.PackageNotFoundError:
        return None


def _promptfoo_version() -> str | None:
    if (program := find_promptfoo()) is None:
        return None
    folders = [*Path(program).resolve().parents, Path(program).parent / "node_modules/promptfoo"]
    for folder in folders:
        try:
            package = json.loads((folder / "package.json").read_bytes())
        except (OSError, ValueError):
            continue
        if package.get("name") == "promptfoo":
            return str(package.get("version"))
    return "unknown version"


def _extra(package: str, extra: str) -> Installable:
    return Installable(partial(_package_version, package), f'pip install "caims-evals[{extra}]"')


HOSTS = {
    "inspect": _extra("inspect-ai", "inspect"),
    "deepeval": _extra("deepeval", "deepeval"),
    "promptfoo": Installable(_promptfoo_version, INSTALL_PROMPTFOO),
    "lm-eval": _extra("lm-eval", "lm-eval"),
}
