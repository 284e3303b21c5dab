"""Gives the workflow's tests actionlint and gh: the user's, else conda-forge's."""

import shutil
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"


def install(name: str) -> None:
    link = TOOLS / "bin" / name
    if link.exists() or shutil.which(name):
        return
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    home = TOOLS / name
    shutil.rmtree(home, ignore_errors=True)
    channel = ["--override-channels", "-c", "conda-forge"]
    if not conda or subprocess.run([conda, "create", "-qy", "-p", home, *channel, name]).returncode:
        sys.exit(f"The tests need {name}. Put it, or micromamba or conda, on the PATH.")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(home / "bin" / name)


if __name__ == "__main__":
    install("actionlint")
    install("gh")
