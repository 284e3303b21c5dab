"""Checks `caims audit` against the counts and signals that come with a folder of real traces.

Usage: python benchmarks/real_traces.py FOLDER

FOLDER holds the traces, counts.csv and expected.csv.
"""

import json
import subprocess
import sys
from pathlib import Path

from harness import BIN
from recorded_runs import read

from caims_evals import read_interactions


def figures(file: Path) -> dict[str, object]:
    (audit,) = map(
        json.loads, subprocess.check_output([BIN / "caims", "audit", file, "--json"]).splitlines()
    )
    satisfied = [one["id"] for one in audit["indicators"] if one["status"] == "satisfied"]
    return {
        **{name: audit[name] for name in ("tool_calls", "failed_calls", "level")},
        **{f"by_{cause}": calls for cause, calls in audit["failed_by"].items()},
        **audit["signals"],
        "satisfied": " ".join(satisfied),
        "families": sum(audit["theories"].values()),
    }


def main(folder: Path) -> bool:
    counts = {row["file"]: row for row in read(folder / "counts.csv")}
    agree = 0
    for row in read(folder / "expected.csv"):
        ours, theirs = figures(folder / row["file"]), counts[row["file"]] | row
        unlike = [f"{k} {v} against {theirs[k]}" for k, v in ours.items() if str(v) != theirs[k]]
        (scored,) = read_interactions(folder / row["file"])
        to_judge = f"{len(scored.steps)} tool steps, {len(scored.response)} characters"
        print(f"{row['file']}: {'; '.join(unlike) or 'agrees'} (to a judge: {to_judge})")
        agree += not unlike
    print(f"{agree} of {len(counts)} agree.")
    return agree == len(counts)


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "expected.csv").is_file():
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1])))
