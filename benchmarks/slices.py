"""The release gate by simulation: its false alarms and its power, and its time on large runs."""

import random
import time
import tracemalloc

from harness import report

from caims_core import Interaction, Scorer, Verdict
from caims_core.trust._comparison import comparison_of
from caims_core.trust._regression import RegressionLimits
from caims_core.trust._runs import runs_by_scope

TRIALS = 1000
MOCK = Scorer("mock").score(Interaction(question="Q?", response="A."))
BARE = MOCK.model_copy(update={"kpis": {}, "findings": None})


def verdict(name: str, group: int, passes: bool, chance: random.Random) -> Verdict:
    row = BARE.interaction.model_copy(update={"metadata": {"intent": group}})
    score = chance.randint(80, 98) if passes else chance.randint(10, 45)
    return BARE.model_copy(update={"id": name, "score": score, "interaction": row})


def fails(base: list[Verdict], new: list[Verdict], unpaired: bool) -> bool:
    (runs,) = runs_by_scope({"a": base, "b": new}, (), ["intent"], unpaired)
    checks = RegressionLimits(margin=0).checks(comparison_of(runs, None, False), runs)
    return not all(check.met for check in checks)


def unchanged(groups: int, size: int, unpaired: bool, chance: random.Random) -> list[list[Verdict]]:
    """A row passes with its own chance, of 95% or 35%, which is 83% in all."""
    runs: list[list[Verdict]] = [[], []]
    for n in range(groups * size):
        ease = 0.95 if chance.random() < 0.8 else 0.35
        for run in runs:
            passes = chance.random() < (0.83 if unpaired else ease)
            run.append(verdict(str(n), n % groups, passes, chance))
    return runs


def one_fell(unpaired: bool, chance: random.Random) -> bool:
    """Whether the gate fails, and names the group that fell from 25 of 30 to 9."""
    base, new = [], []
    for group in range(6):
        before = chance.sample([True] * 25 + [False] * 5, 30)
        after = [was != (chance.random() < 0.1) for was in before]
        after = after if group else chance.sample([True] * 9 + [False] * 21, 30)
        for run, passes in ((base, before), (new, after)):
            run += (verdict(f"{group}/{n}", group, one, chance) for n, one in enumerate(passes))
    (runs,) = runs_by_scope({"a": base, "b": new}, (), ["intent"], unpaired)
    slices = comparison_of(runs, None, False).comparisons[0].slices
    return any(one.fell and one.value == "0" for one in slices)


def cost(rows: int) -> tuple[float, float]:
    runs = unchanged(20, rows // 20, False, random.Random(0))
    began = time.process_time()
    fails(*runs, False)
    seconds = time.process_time() - began
    tracemalloc.start()
    fails(*runs, False)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def main() -> bool:
    met, chance = [], random.Random(0)
    for unpaired, word in ((False, "paired"), (True, "unpaired")):
        for groups in (1, 5, 20):
            trials = (
                fails(*unchanged(groups, 30, unpaired, chance), unpaired) for _ in range(TRIALS)
            )
            rate = sum(trials) / TRIALS
            met.append(
                report(f"False alarms, {groups} groups, {word}", f"{rate:.1%}", "5%", rate <= 0.05)
            )
        power = sum(one_fell(unpaired, chance) for _ in range(TRIALS)) / TRIALS
        met.append(report(f"Power, {word}", f"{power:.1%}", "90%", power >= 0.9))
    (short, small), (long, large) = cost(10_000), cost(100_000)
    said = f"{short:.1f} s and {small:.0f} MB, against {long:.1f} s and {large:.0f} MB"
    is_linear = long < 15 * short and large < 15 * small
    return all([*met, report("10,000 and 100,000 rows", said, "linear", is_linear)])
