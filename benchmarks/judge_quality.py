"""Measures the judge in CAIMS_JUDGES on our controls and on two sets that people labelled.

Usage: python benchmarks/judge_quality.py FOLDER [--all]

FOLDER holds llmbar_natural.json and halueval_general_first400.jsonl. Without --all it leaves out
HaluEval, and takes a part of the rest that the local judge can read on two cores in about an hour.
LLMBar's even rows, and each kind's first and third controls, are kept for trying other wordings.
"""

import json
import subprocess
import sys
import tempfile
from itertools import groupby
from pathlib import Path

import yaml
from harness import BIN

from caims_tasks import CONTROLS

SHORT, PAIRS = 700, 10


def controls(whole: bool) -> list[dict]:
    items = [i for f in sorted(CONTROLS.glob("*.yaml")) for i in yaml.safe_load(f.read_bytes())]
    kinds = [list(group) for _, group in groupby(items, lambda item: item["control_type"])]
    return items if whole else [i for k in kinds for i in (k[1:2] if "twin" in k[0] else k[1:4:2])]


def llmbar(folder: Path, whole: bool) -> list[dict]:
    pairs = json.loads((folder / "llmbar_natural.json").read_bytes())
    short = [
        p
        for p in pairs[1::2]
        if len(p["input"] + max(p["output_1"], p["output_2"], key=len)) < SHORT
    ]
    return pairs if whole else short[:PAIRS]


def halueval(folder: Path) -> list[dict]:
    lines = (folder / "halueval_general_first400.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines]


def main(folder: Path, whole: bool) -> None:
    for name, command, rows in [
        ("controls", "controls", controls(whole)),
        ("llmbar", "validate", llmbar(folder, whole)),
        *([("halueval", "validate", halueval(folder))] if whole else []),
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            (file := Path(scratch, f"{name}.json")).write_text(json.dumps(rows))
            print(f"\n== {name} ==", flush=True)
            subprocess.run([BIN / "caims", command, file], check=False)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1], "llmbar_natural.json").is_file():
        sys.exit(__doc__)
    main(Path(sys.argv[1]), "--all" in sys.argv)
