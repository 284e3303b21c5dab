"""The audit's CPU on 100,000 calls against 10,000, from the file to the result."""

import json
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from harness import report

from caims_evals.readers.audited import audits_in

Step = tuple[str, dict, str]


def mixed(i: int, count: int) -> Step:
    tool, path = ("write", "read", "bash", "grep")[i % 4], f"src/m{i % 50}.py"
    return (
        tool,
        {"command": f"cat {path}"} if tool == "bash" else {"path": path},
        "Error: no" if i % 7 == 0 else path,
    )


def new_paths(i: int, count: int) -> Step:
    return ("write", "read")[i % 2], {"path": f"/src/d{i}/main.py"}, f"see /src/e{i}/main.py"


def long_line(i: int, count: int) -> Step:
    line = "a" * 50 * count + " " + "x/" * 20 * count + " d/m1.py" * 10 * count if i == 0 else ""
    return "read", {"path": "d/m1.py"}, line


def seconds(step: Callable[[int, int], Step], count: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        with (file := Path(folder, "trace.jsonl")).open("w") as lines:
            for i in range(count):
                name, arguments, result = step(i, count)
                call = {"type": "function_call", "name": name, "arguments": json.dumps(arguments)}
                for item in (call, {"type": "function_call_output", "output": result}):
                    line = {"type": "response_item", "payload": item | {"call_id": str(i)}}
                    print(json.dumps(line), file=lines)
        began = time.process_time()
        assert audits_in(file, None)[0].tool_calls == count
        return time.process_time() - began


def main() -> bool:
    met = True
    seconds(mixed, 10)
    for name, step in {
        "mixed calls": mixed,
        "a new path in each": new_paths,
        "one enormous line": long_line,
    }.items():
        small, large = sorted(seconds(step, 10_000) for _ in range(3))[1], seconds(step, 100_000)
        result = f"{large:.1f} s against {small:.2f} s: {large / small:.1f}x"
        met &= report(
            f"Audit of 100,000 against 10,000 calls, {name}", result, "12x", large <= 12 * small
        )
    return met
