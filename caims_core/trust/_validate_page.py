"""A validation, for people."""

from statistics import fmean

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.statistics import Figure
from caims_core._base.words import between, shown
from caims_core.trust._validation import Validation

_STATISTICS = {  # the name, the format, and what chance gives
    "spearman": ("Rank correlation", ".2f", 0),
    "auc": ("AUC", ".2f", 0.5),
    "accuracy": ("Pair accuracy", ".0%", 0.5),
}


@body_of.register
def _validation_page(result: Validation, full: bool) -> Page:
    (name, form, chance), score = _STATISTICS[result.statistic], result.measures["score"]
    title = f"{name} of the proxy score: {score.told(form)}"
    yield headline(title, mock=result.basis.mock)
    yield Line(f"Column {result.label!r} was read as: {result.reading}.")
    unlabelled = f", {result.unlabelled:,} with no label" * bool(result.unlabelled)
    yield Line(f"{result.rows - result.unscored:,} of {result.rows:,} answers scored{unlabelled}.")
    figures = {_title(key): figure for key, figure in result.measures.items()}
    rows = [
        [key, shown(one.value, form), between(one.ci_low, one.ci_high, form), f"{one.n:,}"]
        for key, one in (figures | {"Longer answer wins": result.baseline}).items()
    ]
    yield Grid("", ["", f">{name}", ">95% interval", ">n"], rows)
    yield Line(_warning(score, result.baseline, chance), "warning")
    yield from _thresholds(result)
    yield Line("")
    yield Line(f"Rank correlation of the score with length: {result.length.told('.2f')}.")
    yield from _between_kpis(result)
    yield from (Line(""), Line(f"{result.basis}."))


def _title(key: str) -> str:
    return "Score" if key == "score" else key.upper()


def _warning(score: Figure, baseline: Figure, chance: float) -> str | None:
    if score.ci_low is None or score.ci_high is None:
        return None
    if score.ci_high < chance:
        return "The score runs against the labels. Check which way they point."
    if score.ci_low <= chance:
        return "These rows do not show that the score beats chance."
    if baseline.value is not None and score.ci_low <= baseline.value:
        return "These rows do not show that the score beats preferring the longer answer."
    return None


def _thresholds(result: Validation) -> Page:
    rows = [
        [
            *(_title(key), shown(one.value), one.accuracy.told(".0%")),
            *(
                shown(side.value if side else None, ".0%")
                for side in (one.good_passed, one.bad_stopped)
            ),
            f"{one.accuracy.n:,}",
        ]
        for key, one in result.thresholds.items()
        if one.value is not None
    ]
    headers = ["", ">Threshold", ">Accuracy", ">Good passed", ">Bad stopped", ">n"]
    yield Grid("Best threshold, chosen on one half and measured on the other", headers, rows)
    if result.thresholds and not rows:
        yield Line(f"No threshold: {result.thresholds['score'].accuracy.reason}.")


def _between_kpis(result: Validation) -> Page:
    kpis, found = list(result.measures)[1:], result.kpi_correlations
    if not (known := [one.value for one in found.values() if one.value is not None]):
        return
    rows = [
        [b.upper(), *(shown(found[f"{a}/{b}"].value, ".2f") for a in kpis[:index])]
        for index, b in enumerate(kpis)
    ]
    title = f"Rank correlation between the KPIs, {fmean(known):.2f} on average"
    yield Grid(title, ["", *(f">{key.upper()}" for key in kpis[:-1])], rows[1:])
