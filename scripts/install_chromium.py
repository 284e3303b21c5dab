"""Makes sure that there is a Chromium for the report's tests: the user's own, else Debian's."""

import os
import shutil
import subprocess
import sys

NAMES = ("chromium", "google-chrome", "chromium-browser")


def install() -> None:
    if os.environ.get("CHROMIUM") or any(map(shutil.which, NAMES)):
        return
    advice = "Install Chromium or Chrome, and put it on the PATH or name it in CHROMIUM."
    if not shutil.which("apt-get"):
        sys.exit(f"The report's tests need a browser. {advice}")
    print("Installing Chromium with apt-get.", flush=True)
    apt = [*(["sudo"] if os.geteuid() else []), "env", "DEBIAN_FRONTEND=noninteractive", "apt-get"]
    for step in (
        ["update"],
        ["install", "--no-install-recommends", "chromium", "fonts-dejavu-core"],
    ):
        if subprocess.run([*apt, "-qq", "-y", *step], check=False).returncode:
            sys.exit(f"apt-get failed. {advice}")


if __name__ == "__main__":
    install()
