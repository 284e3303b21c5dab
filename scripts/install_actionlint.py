"""Makes sure that there is an actionlint for the tests: the user's own, else conda-forge's."""

import shutil
import subprocess
import sys
from pathlib import Path

TOOLS = Path(__file__).resolve().parent.parent / ".tools"


def install() -> None:
    link = TOOLS / "bin/actionlint"
    if link.exists() or shutil.which("actionlint"):
        return
    conda = next(filter(shutil.which, ("micromamba", "mamba", "conda")), None)
    home = TOOLS / "actionlint"
    shutil.rmtree(home, ignore_errors=True)
    channel = ["--override-channels", "-c", "conda-forge"]
    if (
        not conda
        or subprocess.run([conda, "create", "-qy", "-p", home, *channel, "actionlint"]).returncode
    ):
        sys.exit("The tests need actionlint. Put it, or micromamba or conda, on the PATH.")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(home / "bin/actionlint")


if __name__ == "__main__":
    install()
