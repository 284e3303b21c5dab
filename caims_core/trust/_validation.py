"""Measures a judge against people's labels."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, Literal

from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.label_files import read_label_file
from caims_core._base.labels import Label
from caims_core._base.statistics import Figure, area_under_curve, rank_correlation, share
from caims_core._judge.parts import NO_TEXT_CAVEAT
from caims_core._judge.verdict import Verdict, differences
from caims_core._runs.analysis import Basis, JudgedAnalysis, basis_of, caveats_of
from caims_core.trust._again import by_scope, together
from caims_core.trust._confusion import (
    Change,
    Confusion,
    Disagreement,
    JudgeFigures,
    PrecedentEffect,
    confusion_of,
    disagreement_of,
    is_usable,
    judge_passes,
)
from caims_core.trust._failure_rate import FailureRate, Group, failure_rate, too_few_labels
from caims_core.trust._joining import Joined, LabelProblems, RaterAgreement, labelled
from caims_core.trust._labels import Method
from caims_core.trust._thresholds import Threshold, recommendation, split_half

NOT_THE_RUN = "a sample needs the results that it was drawn from. Pass those, and --labels"
Statistic = Literal["spearman", "auc", "accuracy"]
_STATISTICS: dict[Method, Statistic] = {"ratings": "spearman", "labels": "auc", "pairs": "accuracy"}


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
    confusion: Confusion | None = None
    """This and the next five need good and bad labels."""
    disagreements: tuple[Disagreement, ...] = ()
    failure_rate: FailureRate | None = None
    failure_rate_reason: str | None = None
    """Why it is None."""
    recommended_threshold: float | None = None
    """Given only if it wins under cross-validation."""
    threshold_reason: str | None = None
    label_problems: LabelProblems | None = None
    """With a file of labels."""
    saw_own_label: int = 0
    """Rows left out because the judge had their own label, as a precedent or in rules."""
    precedents: PrecedentEffect | None = None
    change: Change | None = None
    """Before and after, if the rows were judged again in another way."""
    judges: tuple[JudgeFigures, ...] = ()
    """If they were judged again, each judge and then any panel."""
    against_saved: bool = False
    """Whether saved verdicts stood in for the labels."""
    raters: RaterAgreement | None = None
    """If some rows have several labels."""
    other_scope: "Validation | None" = None
    """Of a file with both scopes, the result for the second."""


def validate(
    verdicts: Iterable[Verdict],
    *,
    label: str | None = None,
    good: str | None = None,
    seed: int = 0,
    labels: str | os.PathLike[str] | None = None,
    threshold: float | None = None,
) -> Validation:
    """Compare verdicts with people's labels. No judge is called.

    More than two numbers are ratings, and two values are good and bad. Rows that all have the
    metadata ``pair`` and ``side`` (1 or 2) are pairs, whose label names the better side.

    Args:
        label: The column of ``labels``, or without that file the field in each row's metadata.
            None looks for the usual names.
        good: The label of a good answer, where its words do not tell.
        seed: Splits the rows into those that choose a threshold and those that test it.
        labels: A file of labels, as ``caims sample`` writes, which is joined by id.
        threshold: The lowest score that the judge passes. By default it is the one that the labels
            were drawn by, or else the rubric's pass mark.

    Raises:
        ConfigError: There are no verdicts or labels, the labels are unclear, or the judges differ.
    """
    sheet = None if labels is None else read_label_file(Path(labels), label)
    parts = labelled_scopes(list(verdicts), sheet, label, good)
    return together([validation_of(*part, threshold, seed) for part in parts])


def labelled_scopes(
    verdicts: Sequence[Verdict], sheet: Sequence[Label] | None, label: str | None, good: str | None
) -> list[tuple[list[Verdict], Joined, str]]:
    """Return the verdicts of each scope that has labels, with those and their column."""
    if not (scopes := by_scope(verdicts)):
        raise InputError("There are no verdicts to validate.")
    parts: list[tuple[list[Verdict], Joined, str]] = []
    for own in scopes:
        labels = sheet
        if sheet is not None and scopes[1:]:
            elsewhere = {one.id for one in verdicts} - {one.id for one in own}
            scope = own[0].provenance.scope
            labels = [one for one in sheet if one.scope in ("", scope) and one.id not in elsewhere]
            if all(one.is_blank for one in labels) and (parts or own is not scopes[-1]):
                continue
        _refuse_unlike(own)
        joined, column = labelled(rows_of(own), labels, label, good)
        parts.append((joined.distinct(own), joined, column))
    return parts


def rows_of(verdicts: Iterable[Verdict]) -> list[Interaction]:
    blank = Interaction(question="", response="")
    return [(one.interaction or blank).model_copy(update={"id": one.id}) for one in verdicts]


def validation_of(
    given: Sequence[Verdict],
    joined: Joined,
    label: str,
    threshold: float | None,
    seed: int = 0,
) -> Validation:
    _refuse_unlike(given)
    asked, labels = rows_of(given), joined.labels
    usable = [i for i, verdict in enumerate(given) if is_usable(verdict)]
    kept = [i for i in usable if not given[i].saw_own_label]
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
    split, caveats = columns if labels.method == "labels" else {}, caveats_of(given)
    threshold = threshold_for(given[0], joined, threshold)
    gate = _as_a_gate(given, joined, values, threshold, seed) if split else {}

    if seen := len(usable) - len(kept):
        caveats.append(
            f"Rows left out because the rules were learned from them: {seen:,}."
            if given[0].provenance.rules and not given[0].provenance.precedents_hash
            else f"Rows left out because they were scored with their own label as a precedent: "
            f"{seen:,}. To test them fairly, pass --precedents to `caims validate`."
        )
    return Validation(
        label=label,
        method=labels.method,
        reading=labels.reading,
        statistic=_STATISTICS[labels.method],
        rows=len(given),
        unlabelled=labels.values.count(None),
        unscored=len(given) - len(usable),
        measures={key: measure(column) for key, column in columns.items()},
        baseline=measure(lengths) if has_text else lost,
        thresholds={key: split_half(*_classes(col, values), seed) for key, col in split.items()},
        length=correlation(columns["score"], lengths) if has_text else lost,
        kpi_correlations={
            f"{a}/{b}": correlation(columns[a], columns[b]) for a, b in combinations(kpis, 2)
        },
        seed=seed,
        basis=basis_of(given[0]),
        caveats=(*(joined.problems.sentences() if joined.problems else ()), *caveats),
        label_problems=joined.problems,
        saw_own_label=seen,
        raters=joined.raters,
        **gate,
    )


def threshold_for(verdict: Verdict, joined: Joined, given: float | None) -> float:
    if given is not None and not 0 <= given <= 100:
        raise InputError(f"The threshold cannot be {given:g}: scores run from 0 to 100.")
    usual = min(joined.thresholds, default=verdict.provenance.scoring.pass_mark)
    return usual if given is None else given


def _as_a_gate(
    given: Sequence[Verdict], joined: Joined, values: dict[int, float], threshold: float, seed: int
) -> dict[str, Any]:
    pairs = {i: (judge_passes(given[i], threshold), bool(value)) for i, value in values.items()}
    scores = {i: given[i].score or 0.0 for i in values}
    recommended, why = recommendation(*_classes(scores, values), threshold, seed)
    return {
        "confusion": confusion_of(pairs.values(), threshold),
        "disagreements": tuple(
            disagreement_of(given[i], person, joined.notes.get(i, ""))
            for i, (judge, person) in pairs.items()
            if judge != person
        ),
        "recommended_threshold": recommended,
        "threshold_reason": why,
        **corrected_rate(given, joined, threshold),
    }


def corrected_rate(run: Sequence[Verdict], joined: Joined, threshold: float) -> dict[str, Any]:
    """``run`` must be the whole run that the labelled rows were drawn from."""
    drawn_by = min(joined.thresholds, default=threshold)
    drawn = (None if n in joined.outside else one for n, one in enumerate(joined.labels.values))
    pairs = zip(run, drawn, strict=True)
    rows = [(one, value) for one, value in pairs if is_usable(one) and not one.saw_own_label]
    groups = []
    for passed in (False, True):
        values = [value for one, value in rows if judge_passes(one, drawn_by) == passed]
        groups.append(Group(len(values), len(values) - values.count(None), values.count(0)))
    reason = too_few_labels(*groups) if rows else "no row can be used"
    if reason and joined.outside:
        reason += ". Labels outside the sample do not count"
    if len(joined.thresholds) > 1:
        reason = "the labels were drawn by several thresholds. Validate each sample alone"
    if all(one.interaction and one.interaction.metadata.keys() >= {"threshold"} for one in run):
        reason = reason if joined.problems else NOT_THE_RUN
    if reason:
        return {"failure_rate": None, "failure_rate_reason": reason}
    judged = sum(not judge_passes(one, threshold) for one, _ in rows) / len(rows)
    return {"failure_rate": failure_rate(groups, judged, drawn_by), "failure_rate_reason": None}


def _refuse_unlike(given: Sequence[Verdict]) -> None:
    for verdict in given:
        if found := differences(given[0].provenance, verdict.provenance):
            raise InputError(f"The rows differ in {' and '.join(found)}. Validate each kind alone.")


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
