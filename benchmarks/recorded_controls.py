"""Replays the original CAIMS authors' recorded readings through `caims controls`.

Usage: python benchmarks/recorded_controls.py FOLDER

A loopback provider answers each request with the next recorded reading, giving every sub-score its
KPI's value. The readings come from the original's prompt, so this says nothing about ours.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from harness import BIN
from peer_standin import standin_judge
from recorded_runs import read

from caims_core import Rubric

KPIS = Rubric.load("caims-1").kpis


def replay(folder: Path, run: str) -> dict[str, dict]:
    """Return the command's JSON on the composite and, from its cache, on the score."""
    waiting = defaultdict(list)
    for row in read(folder / f"{run}.csv"):
        waiting[row["item"], row["judge"]].append(row)

    def answer(request: standin_judge.Received) -> object:
        rows = waiting[re.search(r"Item (\S+)", request.judged)[1], request.body["model"]]
        if not rows:  # the call failed in the original run too
            return request.reply("", "refusal")
        row = rows.pop()
        marks = {name: int(row[key]) for key, kpi in KPIS.items() for name in kpi.subscores}
        return json.dumps({"findings": [], **marks})

    items = [
        {
            "id": row["item"],
            "question": f"Item {row['item']}",
            "response": "The text was not recorded here.",
            "control_type": row["kind"],
            "expected": {f"{end}Composite": row[end] for end in ("min", "max") if row[end]},
        }
        for row in read(folder / f"{run}-items.csv")
    ]
    judges = ",".join(sorted({f"openai-api/recorded/{judge}" for _, judge in waiting}))
    with standin_judge.StandinJudge() as server, tempfile.TemporaryDirectory() as scratch:
        server.script = answer
        Path(scratch, "suite.json").write_text(json.dumps({"name": run, "items": items}))
        env = {k: v for k, v in os.environ.items() if not k.startswith("CAIMS_")}
        env |= {"CAIMS_CACHE_DIR": scratch, "RECORDED_BASE_URL": f"{server.url}/v1"}
        command = [BIN / "caims", "controls", "suite.json", "--judge", judges, "--samples", "5"]
        command += ["--rubric", "caims-1"]
        options = {"cwd": scratch, "env": env, "stdout": subprocess.PIPE, "check": False}
        return {
            on: json.loads(subprocess.run([*command, "--on", on, "--json"], **options).stdout)
            for on in ("composite", "score")
        }


def main(folder: Path) -> bool:
    matches = True
    for run in ("run-001", "run-002"):
        results = replay(folder, run)
        for on, result in results.items():
            groups = defaultdict(Counter)
            for cell in result["cells"]:
                group = "sound" if cell["floor"] else "adversarial"
                groups["sample_low" if cell["kind"] == "sample_low" else group][
                    cell["outcome"]
                ] += 1
            print(f"{run} on the {on}, pass / marginal / fail:")
            for group, n in sorted(groups.items()):
                print(f"  {group}: {n['pass']} / {n['marginal']} / {n['fail']}")
            for name in ("mean_abs_diff", "offset", "pearson", "alpha", "icc"):
                if result["agreement"]:
                    print(f"  {name}: {result['agreement'][name]:.4f}")
        ours = {(c["id"], c["judge"].split("/")[-1]): c for c in results["composite"]["cells"]}
        published = read(folder / f"{run}-published.csv")
        whole = [row for row in published if row["n"] == "5"]  # we leave the others unscored
        same = sum(ours[row["item"], row["judge"]]["outcome"] == row["verdict"] for row in whole)
        print(
            f"{run}: {same} of {len(whole)} cells have the published outcome, and "
            f"{len(published) - len(whole)} lack a reading.\n"
        )
        matches &= same == len(whole)
    return matches


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "run-002.csv").is_file():
        sys.exit(__doc__)
    sys.exit(not main(Path(sys.argv[1])))
