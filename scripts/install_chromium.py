"""Makes sure that there is a Chromium for the pages' tests: the user's own, else Debian's."""

import os
import shutil
import sys

from apt_packages import apt_install

NAMES = ("chromium", "google-chrome", "chromium-browser")

if __name__ == "__main__":
    is_there = os.environ.get("CHROMIUM") or any(map(shutil.which, NAMES))
    if not is_there and not apt_install("chromium", "fonts-dejavu-core"):
        sys.exit("The tests need Chromium or Chrome. Put it on the PATH, or name it in CHROMIUM.")
