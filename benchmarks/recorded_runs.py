"""Checks our arithmetic against the judge scores that the original CAIMS authors recorded.

Usage: python benchmarks/recorded_runs.py FOLDER

FOLDER holds run-001.csv, run-002.csv and run-002-items.csv. The readings come from the original
prompt, not ours, so this measures the composite and the gate, not our judge.
"""

import csv
import sys
from collections import defaultdict
from fractions import Fraction
from pathlib import Path

from caims_core import Rubric
from caims_core._judge.arithmetic import Figures, from_kpis
from caims_core._judge.rubric import scoring_of


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def compute(rows: list[dict[str, str]], rubric: str) -> list[tuple[dict[str, str], Figures]]:
    scoring = scoring_of(Rubric.load(rubric))
    return [(row, from_kpis({key: int(row[key]) for key in scoring.kpis}, scoring)) for row in rows]


def compare_composites(folder: Path) -> bool:
    """Print the rows that differ, and return whether all of them are exact halves."""
    rows = compute(read(folder / "run-001.csv") + read(folder / "run-002.csv"), "caims-1")
    differing = [(row, ours) for row, ours in rows if ours.composite != int(row["composite"])]
    print(f"The composite matches on {len(rows) - len(differing):,} of {len(rows):,} rows.")
    weights = {key: Fraction(str(kpi.weight)) for key, kpi in Rubric.load("caims-1").kpis.items()}
    all_ties = True
    for row, ours in differing:
        exact = sum(weights[key] * value for key, value in ours.kpis.items())
        all_ties &= exact.denominator == 2
        print(
            f"  {row['item']}: exactly {float(exact)}, "
            f"recorded {row['composite']}, ours {ours.composite}"
        )
    return all_ties


def gate_table(folder: Path) -> None:
    kinds = {row["item"]: row["kind"] for row in read(folder / "run-002-items.csv")}
    groups = {
        "adversarial": lambda kind: not kind.startswith("positive"),
        "sound": lambda kind: kind.startswith("positive"),
        "plain sound": lambda kind: kind == "positive_plain",
    }
    print("\nRun 002: answers that reach the threshold, by the mean of their readings (singly).")
    print(f"{'':32}" + "".join(f"{name:>26}" for name in groups))
    for rubric, figure, threshold in [
        ("caims-1", "composite", 50),
        ("caims-1", "score", 50),
        ("caims-1", "score", 70),
        ("caims-2", "score", 70),
    ]:
        readings = defaultdict(list)
        for row, ours in compute(read(folder / "run-002.csv"), rubric):
            readings[row["item"]].append(getattr(ours, figure))
        cells = []
        for belongs in groups.values():
            items = [values for item, values in readings.items() if belongs(kinds[item])]
            by_mean = sum(sum(values) >= threshold * len(values) for values in items)
            singly = [value >= threshold for values in items for value in values]
            cells.append(f"{by_mean} of {len(items)} ({sum(singly)} of {len(singly)})")
        print(f"{f'{rubric} {figure} >= {threshold}':32}" + "".join(f"{c:>26}" for c in cells))


if __name__ == "__main__":
    if len(sys.argv) != 2 or not Path(sys.argv[1], "run-002.csv").is_file():
        sys.exit(__doc__)
    matches = compare_composites(Path(sys.argv[1]))
    gate_table(Path(sys.argv[1]))
    sys.exit(0 if matches else 1)
