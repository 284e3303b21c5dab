"""Installs Debian's packages for the tests."""

import os
import shutil
import subprocess


def apt_install(*packages: str) -> bool:
    if not shutil.which("apt-get"):
        return False
    print(f"Installing {packages[0]} with apt-get.", flush=True)
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    steps = (["update"], ["install", "--no-install-recommends", *packages])
    return not any(subprocess.run([*apt, "-qq", "-y", *step]).returncode for step in steps)
