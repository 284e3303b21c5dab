"""Measures a judge against people's labels."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal

from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.statistics import Figure, area_under_curve, rank_correlation, share, too_few
from caims_core._base.values import Saved
from caims_core._scoring.analysis import Basis, JudgedAnalysis, basis_of, caveats_of
from caims_core._scoring.notices import NO_TEXT_CAVEAT
from caims_core._scoring.verdict import Verdict, differences, missing_judges
from caims_core.trust._labels import Method, read_labels

Statistic = Literal["spearman", "auc", "accuracy"]
_STATISTICS: dict[Method, Statistic] = {"ratings": "spearman", "labels": "auc", "pairs": "accuracy"}
_FEWEST_TO_SPLIT = 6


class Threshold(Saved):
    """Chosen on one half of the rows for balanced accuracy. The figures are from the other half."""

    value: float | None = None
    """A row at or over this is taken to be good."""
    accuracy: Figure
    good_passed: Figure | None = None
    bad_stopped: Figure | None = None


class Validation(JudgedAnalysis):
    """How well behavioural proxy scores follow people's labels."""

    kind: Literal["validation"] = "validation"
    label: str
    method: Method
    reading: str
    """How the labels were understood."""
    statistic: Statistic
    rows: int
    unlabelled: int
    unscored: int
    measures: dict[str, Figure]
    """The statistic for the score and each KPI."""
    baseline: Figure
    """The same for a judge that only prefers the longer answer."""
    thresholds: dict[str, Threshold]
    """With good and bad labels, for the score and each KPI."""
    length: Figure
    """The rank correlation of the score with the answer's length."""
    kpi_correlations: dict[str, Figure]
    """Rank correlations, under keys such as ``"cq/aq"``."""
    seed: int
    basis: Basis


def validate(
    verdicts: Iterable[Verdict], *, label: str = "label", good: str | None = None, seed: int = 0
) -> Validation:
    """Compare verdicts with the label in each interaction's metadata. No judge is called.

    More than two numbers are ratings, and two values are good and bad. Rows that all have the
    metadata ``pair`` and ``side`` (1 or 2) are pairs, whose label names the better side.

    Args:
        label: The metadata field.
        good: The label of a good answer, where its words do not tell.
        seed: Splits the rows into the half that chooses a threshold and the half that tests it.

    Raises:
        ConfigError: There are no verdicts or labels, the labels are unclear, or the judges differ.
    """
    given = _alike(verdicts)
    asked = [verdict.interaction or Interaction(question="", response="") for verdict in given]
    labels = read_labels(asked, label, good)
    kept = [i for i, v in enumerate(given) if v.score is not None and not missing_judges(v)]
    kpis = list(given[0].provenance.scoring.kpis)
    columns = {"score": {i: given[i].score or 0.0 for i in kept}}
    columns |= {key: {i: given[i].kpis[key] for i in kept} for key in kpis}
    lengths = {i: float(len(asked[i].response)) for i in kept}
    values = {i: value for i in kept if (value := labels.values[i]) is not None}

    def measure(column: dict[int, float]) -> Figure:
        if labels.method == "ratings":
            return rank_correlation([column[i] for i in values], list(values.values()))
        if labels.method == "labels":
            return area_under_curve(*_classes(column, values))
        return _pair_accuracy(column, values, asked)

    def correlation(one: dict[int, float], other: dict[int, float]) -> Figure:
        return rank_correlation(list(one.values()), list(other.values()))

    lost = Figure(n=0, reason="the answers were not saved")
    has_text = not any(NO_TEXT_CAVEAT in verdict.caveats for verdict in given)
    split = columns if labels.method == "labels" else {}
    return Validation(
        label=label,
        method=labels.method,
        reading=labels.reading,
        statistic=_STATISTICS[labels.method],
        rows=len(given),
        unlabelled=labels.values.count(None),
        unscored=len(given) - len(kept),
        measures={key: measure(column) for key, column in columns.items()},
        baseline=measure(lengths) if has_text else lost,
        thresholds={key: _threshold(*_classes(col, values), seed) for key, col in split.items()},
        length=correlation(columns["score"], lengths) if has_text else lost,
        kpi_correlations={
            f"{a}/{b}": correlation(columns[a], columns[b]) for a, b in combinations(kpis, 2)
        },
        seed=seed,
        basis=basis_of(given[0]),
        caveats=tuple(caveats_of(given)),
    )


def _alike(verdicts: Iterable[Verdict]) -> list[Verdict]:
    if not (given := list(verdicts)):
        raise InputError("There are no verdicts to validate.")
    for verdict in given:
        if found := differences(given[0].provenance, verdict.provenance):
            raise InputError(f"The rows differ in {' and '.join(found)}. Validate each kind alone.")
    return given


def _classes(column: dict[int, float], labels: dict[int, float]) -> tuple[list[float], list[float]]:
    good, bad = ([column[i] for i, label in labels.items() if label == side] for side in (1, 0))
    return good, bad


def _pair_accuracy(
    column: dict[int, float], preferred: dict[int, float], asked: Sequence[Interaction]
) -> Figure:
    pairs: dict[str, dict[float, float]] = defaultdict(dict)
    for index, side in preferred.items():
        if side in (pair := pairs[name := str(asked[index].metadata["pair"])]):
            raise InputError(f"The pair {name!r} is there twice. Give each pair its own id.")
        pair[side] = column[index]
    whole = [pair for pair in pairs.values() if len(pair) == 2]
    return share(sum((p[1] > p[0]) + (p[1] == p[0]) / 2 for p in whole), len(whole), "pairs")


def _threshold(good: list[float], bad: list[float], seed: int) -> Threshold:
    import numpy as np

    if (rarer := min(len(good), len(bad))) < _FEWEST_TO_SPLIT:
        return Threshold(accuracy=too_few(rarer, "rows of the rarer label", _FEWEST_TO_SPLIT))
    shuffler = random.Random(seed)
    good, bad = (sorted(side, key=lambda _: shuffler.random()) for side in (good, bad))
    levels = np.unique([*good[::2], *bad[::2]])
    cuts = np.concatenate([levels[:1], (levels[:-1] + levels[1:]) / 2])
    below_good, below_bad = (
        np.searchsorted(sorted(s[::2]), cuts) / len(s[::2]) for s in (good, bad)
    )
    cut = float(cuts[np.argmax(below_bad - below_good)])
    passed, stopped = [v >= cut for v in good[1::2]], [v < cut for v in bad[1::2]]
    return Threshold(
        value=cut,
        accuracy=share(sum(passed + stopped), len(passed + stopped)),
        good_passed=share(sum(passed), len(passed)),
        bad_stopped=share(sum(stopped), len(stopped)),
    )
