"""Reading files: CPU and peak memory at ten times the rows, and at ten times a trace's spans."""

import json
import sys
from collections.abc import Callable
from pathlib import Path

from harness import Bench, bench, report, write_rows

READ = """
import re, sys, time
from caims_evals import read_interactions
began = time.process_time()
count = sum(1 + len(row.steps) for row in read_interactions(sys.argv[1]))
peak = re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1]
print(count, time.process_time() - began, int(peak) / 1024)
"""
Writer = Callable[[Path, int], object]


def parquet(path: Path, count: int) -> None:
    import pyarrow.json
    import pyarrow.parquet

    write_rows(lines := path.with_suffix(".jsonl"), count)
    pyarrow.parquet.write_table(pyarrow.json.read_json(lines), path)


def span(trace: int, name: str, kind: str, parent: str | None) -> str:
    place = {"root_span_id": f"t{trace}", "span_id": name, "span_parents": parent and [parent]}
    texts = {"input": f"How far is {trace}?", "output": f"It is {name} km."}
    return json.dumps(place | texts | {"span_attributes": {"type": kind, "name": name}}) + "\n"


def short_traces(path: Path, count: int) -> None:
    """Every trace's root comes in the second half of the file, far from its child."""
    with path.open("w") as file:
        file.writelines(span(n, "call", "llm", "root") for n in range(count))
        file.writelines(span(n, "root", "task", None) for n in range(count))


def long_trace(path: Path, count: int) -> None:
    with path.open("w") as file:
        file.writelines(span(0, f"s{n}", ("llm", "tool")[n % 2], "root") for n in range(count))
        file.write(span(0, "root", "task", None))


def read(here: Bench, name: str, write: Writer, count: int) -> tuple[float, float]:
    write(here.folder / name, count)
    found, seconds, peak = here.measure(sys.executable, "-c", READ, name).output.split()[-3:]
    assert int(found) >= count
    return float(seconds), float(peak)


def main() -> bool:
    met = True
    cases: list[tuple[str, str, Writer, int]] = [
        ("rows of JSON Lines", "rows.jsonl", write_rows, 10_000),
        ("rows of CSV", "rows.csv", write_rows, 10_000),
        ("rows of Parquet", "rows.parquet", parquet, 10_000),
        ("traces, a span on each line", "spans.jsonl", short_traces, 10_000),
        ("spans of one trace", "trace.jsonl", long_trace, 1000),
    ]
    with bench() as here:
        for what, name, write, count in cases:
            (short, small), (long, large) = (read(here, name, write, n * count) for n in (1, 10))
            is_flat = write is long_trace or large <= 1.3 * small
            met &= report(
                f"Reading {10 * count:,} against {count:,} {what}",
                f"{long:.1f} s against {short:.2f} s, and {large:.0f} MB against {small:.0f} MB",
                "12x the time" + ", 1.3x the memory" * (write is not long_trace),
                long <= 12 * short and is_flat,
            )
    return met
