"""Sets up .venv for the Makefile's targets. Needs only the standard library.

Usage: install.py core | inspect | local | server | test
"""

import hashlib
import subprocess
import sys
import sysconfig
import venv
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
TORCH = "torch==2.13.0"
REQUIREMENTS = {
    "core": ["-e", "."],
    "inspect": ["-e", ".[inspect]"],
    "local": ["-e", ".[inspect,local]"],
    "server": ["-e", ".[server]"],
    "test": ["-e", ".[all]", "-r", "requirements-dev.txt"],
}
INPUTS = ("pyproject.toml", "constraints.txt", "requirements-dev.txt")


def succeeds(*arguments: str, quiet: bool = False) -> bool:
    """Run the environment's Python."""
    result = subprocess.run([PYTHON, *arguments], cwd=ROOT, capture_output=quiet, check=False)
    return result.returncode == 0


def pip(*arguments: str, quiet: bool = False) -> bool:
    options = ["--quiet", "--disable-pip-version-check"]
    return succeeds("-m", "pip", "install", *options, *arguments, quiet=quiet)


def provide_torch() -> None:
    """Use the user's own torch, or install a CPU build: the default on Linux is 3 GB of CUDA."""
    if succeeds("-c", "import torch", quiet=True):
        return
    if (own := find_spec("torch")) and own.origin:
        print("Using the torch that is already installed.")
        packages = sysconfig.get_path("purelib", "venv", vars={"base": str(VENV)})
        Path(packages, "own_torch.pth").write_text(f"{Path(own.origin).parent.parent}\n")
        return
    print("Installing the CPU build of torch (about 1 GB on disk).")
    if sys.platform == "linux":
        if pip(f"{TORCH}+cpu", quiet=True):
            return
        uv = ["-m", "uv", "pip", "install", "--python", str(PYTHON), "--torch-backend=cpu", TORCH]
        if pip("uv") and succeeds(*uv):
            return
        print("No CPU build can be reached, so the standard, larger one is installed.")
    if not pip(TORCH):
        sys.exit("torch could not be installed. Install your own, and run make again.")


def install(target: str) -> None:
    wanted = hashlib.sha256(b"".join((ROOT / name).read_bytes() for name in INPUTS)).hexdigest()
    stamps = [VENV / f".{name}-installed" for name in (target, "test")]
    if any(stamp.exists() and stamp.read_text() == wanted for stamp in stamps):
        return
    if not (VENV / "bin" / "pip").exists():
        venv.create(VENV, with_pip=True, symlinks=True)
    if target in ("local", "test"):
        provide_torch()
    print(f"Installing into .venv ({target}). This takes a few minutes, once.")
    if not pip("-c", "constraints.txt", *REQUIREMENTS[target]):
        sys.exit("The installation failed; pip's message is above.")
    stamps[0].write_text(wanted)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("caims-evals needs Python 3.11 or later. Name one: make demo PYTHON=python3.12")
    sys.stdout.reconfigure(line_buffering=True)
    install(sys.argv[1])
