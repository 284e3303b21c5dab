"""The CPU of a whole promptfoo run with 40 uncached assertions, against 40 empty Python ones."""

import json
import shutil
from statistics import median

from harness import ROOT, bench, report

TESTS, ROUNDS = 40, 3


def run_once(shim: str, **env: str) -> float:
    with bench() as here:
        shutil.copy(ROOT / "tasks/caims_tasks/projects/promptfoo/caims_assert.py", here.folder)
        (here.folder / "empty.py").write_text("def get_assert(output, context):\n    return True\n")
        config = {
            "prompts": ["The answer to {{query}}"],
            "providers": ["echo"],
            "defaultTest": {"assert": [{"type": "python", "value": f"file://{shim}"}]},
            "tests": [{"vars": {"query": f"Question {i}?"}} for i in range(TESTS)],
        }
        (here.folder / "promptfooconfig.json").write_text(json.dumps(config))
        cpu = here.measure("promptfoo", "eval", "--no-table", **env).cpu
        assert here.stats()["requests"] == (0 if shim == "empty.py" else TESTS)
        return cpu


def main() -> bool:
    rounds = [(run_once("empty.py"), run_once("caims_assert.py")) for _ in range(ROUNDS)]
    empty, ours = (median(column) for column in zip(*rounds, strict=True))
    result = f"{ours:.1f} s against {empty:.1f} s: {ours / empty:.2f}x"
    return report("CPU of 40 promptfoo assertions", result, "2x an empty one", ours <= 2 * empty)
