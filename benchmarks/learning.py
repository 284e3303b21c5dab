"""Whether the failure rate's interval covers the truth, and how fast precedents are matched."""

import random
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import report

from caims_core import Interaction
from caims_core._base.label_files import write_labels
from caims_core._base.labels import Label
from caims_core._judge.precedents import Precedents
from caims_core.trust._failure_rate import Group, failure_rate, too_few_labels
from caims_core.trust._sample import halves

RATES = (0.02, 0.05, 0.1, 0.3, 0.5)
CATCHES, FALSE_ALARMS = 138 / 174, 47 / 174  # caims-2 in the study
ROWS, LABELS, TRIALS = 2000, 150, 2000


def coverage(rate: float, by_halves: bool) -> float:
    chance, covered = np.random.default_rng(0), []
    for _ in range(TRIALS):
        bad = np.arange(ROWS) < round(rate * ROWS)
        failed = chance.random(ROWS) < np.where(bad, CATCHES, FALSE_ALARMS)
        sides = {passed: chance.permutation(bad[failed != passed]) for passed in (False, True)}
        among = {passed: len(side) for passed, side in sides.items()}
        some = int(chance.hypergeometric(among[False], among[True], LABELS))
        drawn = halves(LABELS, among) if by_halves else {False: some, True: LABELS - some}
        groups = [
            Group(among[k], drawn[k], int(side[: drawn[k]].sum())) for k, side in sides.items()
        ]
        assert not too_few_labels(*groups)
        found = failure_rate(groups, failed.mean(), 70)
        covered.append(found.ci_low <= rate <= found.ci_high)
    return float(np.mean(covered))


def matching(rows: int, cases: int) -> float:
    """A tenth as many precedents as rows, spread over this many test cases."""
    words = random.Random(0)

    def answer() -> str:
        return " ".join(f"w{words.randrange(999)}" for _ in range(50))

    labels = [
        Label(f"p{n}", f"Question {n % cases}?", answer(), label=words.choice(["pass", "fail"]))
        for n in range(rows // 10)
    ]
    asked = [Interaction(question=f"Question {n % cases}?", response=answer()) for n in range(rows)]
    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "labels.csv")).open("w", newline="") as file:
            write_labels(labels, file)
        began = time.process_time()
        precedents = Precedents([path])
        assert all(len(precedents.for_row(row).precedents) == 5 for row in asked)
        return time.process_time() - began


def main() -> bool:
    met = []
    for name, by_halves in (("at random", False), ("by `caims sample`", True)):
        found = {rate: coverage(rate, by_halves) for rate in RATES}
        result = ", ".join(f"{share:.1%} at {rate:.0%}" for rate, share in found.items())
        is_met = all(0.93 <= share <= 0.98 for share in found.values())
        measure = f"Coverage of the failure rate, labels drawn {name}"
        met.append(report(measure, result, "93% to 98%", is_met))
    for name, cases in (("5 for each test case", (200, 2000)), ("all for one test case", (1, 1))):
        small, large = matching(10_000, cases[0]), matching(100_000, cases[1])
        measure = f"Matching 100,000 rows to 10,000 precedents against a tenth of each, {name}"
        result = f"{large:.1f} s against {small:.2f} s: {large / small:.1f}x"
        met.append(report(measure, result, "12x", large <= 12 * small))
    return all(met)
