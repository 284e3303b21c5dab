"""Installs other versions of the hosts and SDKs, on top of .venv.

Usage: install_versions.py oldest | newest
"""

import hashlib
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
NEWEST_DEEPEVAL = "4.3.7"
INSPECTS_OPENAI = "openai==3.1.0"  # the oldest Inspect's own provider refuses any before this
PIP = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check"]


def oldest() -> None:
    """Its own packages hide those of .venv, so pip fetches only what differs."""
    folder = ROOT / ".tools/oldest"
    given = b"".join((ROOT / n).read_bytes() for n in ("requirements-oldest.txt", "pyproject.toml"))
    stamp, wanted = folder / "installed", hashlib.sha256(given).hexdigest()
    if stamp.exists() and stamp.read_text() == wanted:
        return
    venv.create(folder, clear=True, symlinks=True)
    packages = sysconfig.get_path("purelib", "venv", vars={"base": str(folder)})
    usual = sysconfig.get_path("purelib")
    Path(packages, "usual.pth").write_text(f"import site; site.addsitedir({usual!r})\n")
    ours = ["-e", ".[inspect,deepeval,lm-eval]", "-r", "requirements-oldest.txt"]
    subprocess.run([folder / "bin/python", *PIP, *ours], cwd=ROOT, check=True)
    for_inspect = ["--no-deps", "--target", folder / "for-inspect", INSPECTS_OPENAI]
    subprocess.run([sys.executable, *PIP, *for_inspect], check=True)
    stamp.write_text(wanted)


def newest() -> None:
    """One of this release's own dependencies is not on every index, so it uses those of .venv."""
    folder = ROOT / ".tools/newest"
    if not (folder / f"deepeval-{NEWEST_DEEPEVAL}.dist-info").exists():
        package = ["--no-deps", "--upgrade", "--target", folder, f"deepeval=={NEWEST_DEEPEVAL}"]
        subprocess.run([sys.executable, *PIP, *package], check=True)


if __name__ == "__main__":
    {"oldest": oldest, "newest": newest}[sys.argv[1]]()
