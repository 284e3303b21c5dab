"""How often `caims compare --fail-on-regression` fires when nothing has changed. Simulated."""

import random
from collections.abc import Callable

from harness import report

from caims_core import Interaction, Scorer, Verdict
from caims_core.trust import compare

ROUNDS = 2000
chance = random.Random(0)
SHAPES: dict[str, Callable[[float], float]] = {  # a score, given the question's difficulty
    "small noise": lambda level: min(level + chance.gauss(0, 4), 100),
    "one answer in ten fails": lambda level: (
        chance.uniform(0, 30) if chance.random() < 0.1 else level
    ),
    "pass or fail": lambda level: chance.choice([10, 90]),
}


def rate(model: Verdict, draw: Callable[[float], float], rows: int, turns: int, runs: int) -> float:
    """The turns of a conversation share their luck, which is the hardest case for an interval."""
    places = [Interaction(question="", response="", conversation_id=str(i)) for i in range(rows)]

    def run(levels: list[float]) -> list[Verdict]:
        return [
            model.model_copy(update={"id": f"{i}#{turn}", "score": score, "interaction": places[i]})
            for i, score in enumerate(map(draw, levels))
            for turn in range(1 + i % turns)
        ]

    fired = 0
    for _ in range(ROUNDS):
        levels = [chance.uniform(55, 95) for _ in range(rows)]
        found = compare(*(run(levels) for _ in range(runs)))
        fired += any(pairing.score.ci_high < 0 for pairing in found.comparisons)
    return fired / ROUNDS


def main() -> bool:
    model, met = Scorer("mock").score(Interaction(question="q", response="r")), True
    for name, draw in SHAPES.items():
        cases = {
            "5 rows": (5, 1, 2),
            "30": (30, 1, 2),
            "8 conversations": (8, 5, 2),
            "4 runs": (10, 1, 4),
        }
        rates = {case: rate(model, draw, *size) for case, size in cases.items()}
        result = ", ".join(f"{case} {share:.1%}" for case, share in rates.items())
        met &= report(f"False regressions, {name}", result, "5%", max(rates.values()) <= 0.05)
    return met
