"""Runs the benchmarks one after another, and prints a table. It needs what `make test` installs.

Usage: python benchmarks/run.py [NAME...]
"""

import sys
from importlib import import_module

NAMES = (
    "cost",
    "long_runs",
    "promptfoo_cost",
    "local_speed",
    "false_alarms",
    "slices",
    "themes",
    "path",
    "reading",
    "learning",
    "audit_speed",
    "report_speed",
    "serving",
)

if __name__ == "__main__":
    if not set(chosen := sys.argv[1:] or NAMES) <= set(NAMES):
        sys.exit(f"{__doc__}\nNames: {', '.join(NAMES)}")
    print("| Measure | Result | Target | |\n|---|---|---|---|")
    met = [import_module(name).main() for name in chosen]
    sys.exit(not all(met))
