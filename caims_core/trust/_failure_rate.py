"""How often answers really fail: the judge's two groups, each corrected by its labels."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from caims_core._base.statistics import FEWEST, Figure
from caims_core._base.values import Saved, unless_unset

NEEDS_RANDOM_LABELS = (
    "It holds only if the labelled rows were drawn at random, or by `caims sample`."
)
_DRAWS = 20_000


class FailureRate(Saved):
    """Shares from 0 to 1. They hold only for labels drawn at random or by ``caims sample``."""

    judged: float
    """The share of the run that the judge failed."""
    corrected: float
    """The share that people would fail, with its 95% interval."""
    ci_low: float
    ci_high: float
    labelled: int
    rows: int
    drawn_by: float
    """The threshold that splits the run into the two groups."""
    caught: Figure
    """Of all the run's true failures, the share under that threshold."""
    of_saved_run: bool = unless_unset(False)
    """Whether ``judged`` and ``caught`` describe the saved verdicts, and not the new judging."""


class Group(NamedTuple):
    rows: int
    labelled: int
    failures: int
    """By the labels."""


def too_few_labels(failed: Group, passed: Group) -> str | None:
    for word, group in (("failed", failed), ("passed", passed)):
        if group.rows and group.labelled < FEWEST:
            return (
                f"only {group.labelled} of the rows that the judge {word} have a label, and "
                f"{FEWEST} are needed"
            )
    return None


def failure_rate(
    groups: Sequence[Group], judged: float, drawn_by: float, seed: int = 0
) -> FailureRate:
    """Weight each group's labelled failure rate by its size. The group that failed comes first.

    The interval comes from draws of each rate from its Jeffreys posterior.
    """
    import numpy as np

    rows, labelled = sum(one.rows for one in groups), sum(one.labelled for one in groups)
    parts = [one.rows / rows * one.failures / max(one.labelled, 1) for one in groups]
    chance = np.random.default_rng(seed)
    draws = [
        one.rows / rows * chance.beta(one.failures + 0.5, one.labelled - one.failures + 0.5, _DRAWS)
        for one in groups
    ]

    def interval(value: float, values: Any) -> dict[str, float]:
        low, high = np.quantile(values, [0.025, 0.975])
        return {"ci_low": min(float(low), value), "ci_high": max(float(high), value)}

    caught = Figure(n=labelled, reason="no labelled row fails")
    if corrected := min(sum(parts), 1):
        value = parts[0] / sum(parts)
        caught = Figure(value=value, n=labelled, **interval(value, draws[0] / sum(draws)))
    return FailureRate(
        judged=judged,
        corrected=corrected,
        labelled=labelled,
        rows=rows,
        drawn_by=drawn_by,
        caught=caught,
        **interval(corrected, sum(draws)),
    )
