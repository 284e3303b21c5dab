"""Which hosts are installed, found without importing any, and ``caims promptfoo``."""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib import metadata
from itertools import pairwise
from pathlib import Path

import typer

from caims_core._base import install_command


@dataclass(frozen=True)
class Installable:
    version: Callable[[], str | None]
    """Returns None if it is not installed."""
    install: Callable[[], str]
    tested: tuple[str, str]
    """The oldest and the newest version that our tests run."""

    def remark(self, version: str) -> str | None:
        def numbers(text: str) -> list[int]:
            return [int(part) for part in re.findall(r"\d+", text)[:3]]

        oldest, newest = self.tested
        if numbers(oldest) <= numbers(version) <= numbers(newest):
            return None
        tested = oldest if oldest == newest else f"{oldest} to {newest}"
        return f"outside the tested range, which is {tested}"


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


def _extra(package: str, extra: str, *tested: str) -> Installable:
    install = partial(install_command, f"caims-evals[{extra}]")
    return Installable(partial(_package_version, package), install, (tested[0], tested[1]))


INSTALL_PROMPTFOO = "npm install -g promptfoo (it needs Node 22.22 or later)"


HOSTS = {
    "inspect": _extra("inspect-ai", "inspect", "0.3.270", "0.3.298"),
    "deepeval": _extra("deepeval", "deepeval", "4.2.9", "4.3.7"),
    "promptfoo": Installable(_promptfoo_version, lambda: INSTALL_PROMPTFOO, ("0.126.0", "0.126.0")),
    "lm-eval": _extra("lm-eval", "lm-eval", "0.4.12", "0.4.13"),
}


def find_promptfoo() -> str | None:
    """Look where npx would: in the nearest project, then on the PATH."""
    local = (str(folder / "node_modules/.bin") for folder in (Path.cwd(), *Path.cwd().parents))
    return shutil.which("promptfoo", path=os.pathsep.join([*local, *os.get_exec_path()]))


def promptfoo(context: typer.Context) -> None:
    """Run promptfoo, with this Python for its assertions.

    It looks for promptfoo in the nearest node_modules, and then on the PATH. Its --tests also takes
    a file from `caims select --as-tests`, which gives the vars query, context and history.
    """
    import signal
    import subprocess

    if (program := find_promptfoo()) is None:
        from caims_core import ConfigError

        raise ConfigError(f"promptfoo was not found. Install it with: {INSTALL_PROMPTFOO}")
    environment = os.environ | {"PROMPTFOO_PYTHON": sys.executable}
    arguments = [one for given in context.args for one in _split(given)]
    for place, (flag, name) in enumerate(pairwise(arguments), 1):
        if flag in ("-t", "--tests") and _holds_our_tests(
            path := Path(name.removeprefix("file://"))
        ):
            environment["PROMPTFOO_CAIMS_TESTS"] = str(path.absolute())
            arguments[place] = (
                f"file://{Path(__file__).parents[1] / 'promptfoo/_tests.py'}:generate"
            )
    with subprocess.Popen([program, *arguments], env=environment) as child:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to promptfoo too
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    raise typer.Exit(child.returncode if child.returncode >= 0 else 128 - child.returncode)


def _split(argument: str) -> list[str]:
    return argument.split("=", 1) if argument.startswith("--tests=") else [argument]


def _holds_our_tests(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError), path.open("rb") as file:
        row = json.loads(file.readline())
        return "question" in row and "id" in row and "vars" not in row and "assert" not in row
    return False
