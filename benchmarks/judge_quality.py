"""Measures the judge in CAIMS_JUDGES on our controls and on two sets that people labelled.

Usage: python benchmarks/judge_quality.py FOLDER [--all]

FOLDER holds llmbar_natural.json and halueval_general_first400.jsonl. Without --all it takes a
part of each, which the local judge can read in under an hour on two cores that have bfloat16.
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

SHORT, HALUEVAL_ANSWERS = 700, 60


def controls(whole: bool) -> list[dict]:
    items = [i for f in sorted(CONTROLS.glob("*.yaml")) for i in yaml.safe_load(f.read_bytes())]
    kinds = [list(group) for _, group in groupby(items, lambda item: item["control_type"])]
    return items if whole else [item for kind in kinds for item in kind[1::2]]


def llmbar(folder: Path, whole: bool) -> list[dict]:
    pairs = json.loads((folder / "llmbar_natural.json").read_bytes())
    short = [
        p
        for p in pairs[1::2]
        if len(p["input"] + max(p["output_1"], p["output_2"], key=len)) < SHORT
    ]
    return pairs if whole else short


def halueval(folder: Path, whole: bool) -> list[dict]:
    lines = (folder / "halueval_general_first400.jsonl").read_bytes().splitlines()
    return [json.loads(line) for line in lines[: None if whole else HALUEVAL_ANSWERS]]


def main(folder: Path, whole: bool) -> None:
    for name, command, rows in [
        ("controls", "controls", controls(whole)),
        ("llmbar", "validate", llmbar(folder, whole)),
        ("halueval", "validate", halueval(folder, whole)),
    ]:
        with tempfile.TemporaryDirectory() as scratch:
            (file := Path(scratch, f"{name}.json")).write_text(json.dumps(rows))
            print(f"\n== {name} ==", flush=True)
            subprocess.run([BIN / "caims", command, file], check=False)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not Path(sys.argv[1], "llmbar_natural.json").is_file():
        sys.exit(__doc__)
    main(Path(sys.argv[1]), "--all" in sys.argv)
