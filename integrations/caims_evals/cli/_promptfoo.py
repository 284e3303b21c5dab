"""``caims promptfoo``."""

import os
import shutil
import sys
from pathlib import Path

import typer

INSTALL_PROMPTFOO = "npm install -g promptfoo (it needs Node 22.22 or later)"


def find_promptfoo() -> str | None:
    """Look where npx would: in the nearest project, then on the PATH."""
    local = (str(folder / "node_modules/.bin") for folder in (Path.cwd(), *Path.cwd().parents))
    return shutil.which("promptfoo", path=os.pathsep.join([*local, *os.get_exec_path()]))


def promptfoo(context: typer.Context) -> None:
    """Run promptfoo, with this Python for its assertions.

    It looks for promptfoo in the nearest node_modules, and then on the PATH.
    """
    import signal
    import subprocess

    if (program := find_promptfoo()) is None:
        from caims_core import ConfigError

        raise ConfigError(f"promptfoo was not found. Install it with: {INSTALL_PROMPTFOO}")
    environment = os.environ | {"PROMPTFOO_PYTHON": sys.executable}
    with subprocess.Popen([program, *context.args], env=environment) as child:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to promptfoo too
        signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    raise typer.Exit(child.returncode if child.returncode >= 0 else 128 - child.returncode)
