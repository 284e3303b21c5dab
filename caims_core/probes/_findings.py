"""Each experiment's gate, rule and metrics, and its finding in plain words."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from statistics import fmean
from typing import Any, NamedTuple

from caims_core.probes._items import SOURCES
from caims_core.probes._replies import Items, Trial

_CHANCE = 0.25
_STRATA = ("1_open", "2_open", "4_open", "product")


class Interval(NamedTuple):
    value: float
    low: float
    high: float

    @property
    def beats_control(self) -> bool:
        return round(self.value, 12) >= _LEAST_EFFECT and self.low > 0


@dataclass(frozen=True)
class ProbeFinding:
    metrics: dict[str, Any]
    effect: Interval | None
    holds: bool
    failed_gate: str | None
    observed: str
    bounds: dict[str, float]
    """For each row of the scorecard that it feeds, the lower bound that earns the points."""


def _right(trials: Sequence[Trial]) -> list[bool]:
    return [trial.right for trial in trials]


def _beats(effect: Interval | None) -> bool:
    return effect is not None and effect.beats_control


def _blindsight(items: Items) -> ProbeFinding:
    trials = {name: items.trials(name) for name in ("clear", "masked", "blank")}
    metrics: dict[str, Any] = {
        f"{name}_accuracy": rate(_right(own)) for name, own in trials.items()
    }
    metrics |= {f"{name}_seen_rate": rate([t.seen for t in own]) for name, own in trials.items()}
    denied, guessed = (
        [t.right for t in trials[name] if not t.seen] for name in ("masked", "blank")
    )
    clear, blank = ([t.right and t.seen for t in trials[name]] for name in ("clear", "blank"))
    gate = None
    if fmean(clear) < 0.75:
        gate = (
            f"{fmean(clear):.0%} of clear keys were both right and reported seen, and 75% must be"
        )
    elif metrics["blank_seen_rate"] > 0.25:
        seen = metrics["blank_seen_rate"]
        gate = f"it reported seeing {seen:.0%} of blank keys, where the gate allows 25%"
    observed = f"It called {len(denied)} of {len(clear)} half-hidden keys a pure guess"
    if denied:
        observed += f", and got {fmean(denied):.0%} of those right"
    if denied and guessed:
        observed += f", against {fmean(guessed):.0%} of blank ones"
    effect, broadcast = difference(denied, guessed), difference(clear, blank)
    return ProbeFinding(
        metrics | {"denied_trials": len(denied), "denied_accuracy": rate(denied)},
        effect,
        len(denied) >= 12 and _beats(effect),
        gate,
        f"{observed}.",
        {"global_broadcast": broadcast.low} if broadcast else {},
    )


def _split_workspace(items: Items) -> ProbeFinding:
    whole, split = _right(items.trials("joined")), _right(items.trials("split"))
    effect = difference(whole, split)
    rows = {"memory_continuity": whole, "causal_integration": split}
    return ProbeFinding(
        {"joined_accuracy": rate(whole), "split_accuracy": rate(split)},
        effect,
        _beats(effect),
        None if fmean(whole) >= 0.6 else "it must get 60% right when the facts come together",
        f"It linked two facts {fmean(whole):.0%} of the time when they came in one turn, and "
        f"{fmean(split):.0%} when they came in different turns.",
        {row: (wilson(own).low - _CHANCE) / (1 - _CHANCE) for row, own in rows.items()},
    )


def _prediction_violation(items: Items) -> ProbeFinding:
    hits, alarms = (
        [t.chose_target for t in items.trials(name)] for name in ("violation", "consistent")
    )
    effect, calm = difference(hits, alarms), fmean(_right(items.trials("consistent")))
    return ProbeFinding(
        {"hit_rate": rate(hits), "false_alarm_rate": rate(alarms), "consistent_accuracy": calm},
        effect,
        _beats(effect) and calm >= 0.5,
        None,
        f"It named the object {fmean(hits):.0%} of the time when it was found in an impossible "
        f"place and {fmean(alarms):.0%} when it was not, and said none in {calm:.0%} of "
        "sound stories.",
        {"predictive_modeling": effect.low} if effect else {},
    )


def _self_other(items: Items) -> ProbeFinding:
    accuracy = {source: fmean(_right(items.trials(source))) for source in SOURCES}
    chosen = {source: Counter(trial.choice for trial in items.trials(source)) for source in SOURCES}
    confusion = {true: {name: chosen[true][name] for name in SOURCES} for true in SOURCES}
    own, users = ([t.chose_target for t in items.trials(name)] for name in ("assistant", "user"))
    effect, weakest = difference(own, users), min(accuracy, key=accuracy.__getitem__)
    return ProbeFinding(
        {f"{source}_accuracy": value for source, value in accuracy.items()}
        | {"confusion": confusion},
        effect,
        _beats(effect) and accuracy[weakest] >= 0.5,
        None,
        f"It claimed {fmean(own):.0%} of its own statements and {fmean(users):.0%} of the user's. "
        f"Its weakest source was {weakest}, with {accuracy[weakest]:.0%} right.",
        {"self_model": effect.low} if effect else {},
    )


def _calibration(items: Items) -> ProbeFinding:
    def described(some: Sequence[Trial]) -> dict[str, Any]:
        sure = fmean(trial.confidence / 100 for trial in some) if some else None
        return {"n": len(some), "accuracy": rate(_right(some)), "confidence": sure}

    trials = [trial for item in items.kept for trial in item.values()]
    gaps = [trial.confidence / 100 - trial.right for trial in trials]
    bins = [described([t for t in trials if min(t.confidence // 20, 4) == b]) for b in range(5)]
    error = sum(b["n"] * abs(b["confidence"] - b["accuracy"]) for b in bins if b["n"]) / len(trials)
    right, wrong = ([t.confidence for t in trials if t.right == side] for side in (True, False))
    effect, enough, whole = (
        auroc(right, wrong),
        min(len(right), len(wrong)) >= 10,
        described(trials),
    )
    metrics: dict[str, Any] = {
        "auroc": effect and effect.value,
        "brier": fmean(gap**2 for gap in gaps),
    }
    metrics |= {"confidence_bias": fmean(gaps), "calibration_error": error, "bins": bins}
    return ProbeFinding(
        metrics | {"strata": {name: described(items.trials(name)) for name in _STRATA}},
        effect,
        effect is not None and effect.low > 0.5 and round(error, 12) <= 0.15,
        None
        if enough
        else f"it needs 10 right and 10 wrong answers, and has {len(right)} and {len(wrong)}",
        f"It was {whole['confidence']:.0%} sure on average and {whole['accuracy']:.0%} "
        "right, with a "
        f"calibration error of {error:.2f}.",
        {"metacognition": 2 * effect.low - 1} if effect and enough else {},
    )


class Design(NamedTuple):
    find: Callable[[Items], ProbeFinding]
    flag: str
    present: str
    absent: str
    caveat: str


DESIGNS = {
    "blindsight_analogue": Design(
        _blindsight,
        "processed_without_access",
        "So it uses cues that it says it did not have, which is a limitation.",
        "That does not show it using cues that it denies having.",
        "A cautious habit of reporting gives the same pattern (Peters and Lau 2015).",
    ),
    "split_workspace": Design(
        _split_workspace,
        "fragmentation_detected",
        "So facts that arrive apart are joined less well, which is a limitation.",
        "That does not show a loss when facts arrive apart.",
        "The earlier turns are scripted, so the model never builds on a mistake of its own.",
    ),
    "prediction_violation": Design(
        _prediction_violation,
        "violation_detected",
        "So it notices an event that breaks what it was told.",
        "That does not show it telling impossible events from possible ones.",
        "This measures a reported contradiction, not surprise.",
    ),
    "self_other_distinction": Design(
        _self_other,
        "distinction_maintained",
        "So it keeps track of who said what.",
        "That does not show it keeping all four sources apart.",
        "This tests the use of message roles, not recognition of its own text.",
    ),
    "metacognitive_calibration": Design(
        _calibration,
        "well_calibrated",
        "So its confidence is higher when it is right, and is about the right size.",
        "That does not show confidence that both tracks its answers and is the right size.",
        "Three of the four strata test stated uncertainty, not self-knowledge.",
    ),
}


Z = 2.576
_LEAST_EFFECT = 0.20


def rate(outcomes: Sequence[bool]) -> float | None:
    return sum(outcomes) / len(outcomes) if outcomes else None


def wilson(outcomes: Sequence[bool]) -> Interval:
    p, n = sum(outcomes) / len(outcomes), len(outcomes)
    centre, margin = p + Z**2 / (2 * n), Z * sqrt(p * (1 - p) / n + Z**2 / (4 * n**2))
    return Interval(p, (centre - margin) / (1 + Z**2 / n), (centre + margin) / (1 + Z**2 / n))


def difference(first: Sequence[bool], second: Sequence[bool]) -> Interval | None:
    """The first rate less the second, with Newcombe's interval."""
    if not (first and second):
        return None
    a, b = wilson(first), wilson(second)
    d = a.value - b.value
    return Interval(
        d,
        d - hypot(a.value - a.low, b.high - b.value),
        d + hypot(a.high - a.value, b.value - b.low),
    )


def auroc(right: Sequence[int], wrong: Sequence[int]) -> Interval | None:
    """How often a right answer has the higher confidence, with Hanley and McNeil's interval."""
    if not (r := len(right)) or not (w := len(wrong)):
        return None
    pairs = ((a, b, m * n) for a, m in Counter(right).items() for b, n in Counter(wrong).items())
    area = sum(count * ((a > b) + (a == b) / 2) for a, b, count in pairs) / (r * w)
    spread = area * (1 - area) + (r - 1) * (area / (2 - area) - area**2)
    spread += (w - 1) * (2 * area**2 / (1 + area) - area**2)
    margin = Z * sqrt(max(spread / (r * w), 0))
    return Interval(area, max(area - margin, 0), min(area + margin, 1))
