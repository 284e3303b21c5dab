"""Makes sure that the tests can start a PostgreSQL server: the user's own, else Debian's."""

import shutil
import sys
from pathlib import Path

from apt_packages import apt_install


def programs() -> Path | None:
    """Return the folder of initdb and postgres, which Debian keeps off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    return max(
        (one.parent for one in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None
    )


if __name__ == "__main__" and not programs() and not apt_install("postgresql"):
    sys.exit("The storage tests need PostgreSQL. Install it, and put initdb on the PATH.")
