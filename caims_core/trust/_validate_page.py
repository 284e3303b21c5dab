"""A validation, for people."""

from collections.abc import Sequence
from statistics import fmean

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.statistics import Figure
from caims_core._base.words import between, clipped, count, dollars, shown
from caims_core.trust._confusion import Change, Confusion, JudgeFigures, PrecedentEffect
from caims_core.trust._failure_rate import NEEDS_RANDOM_LABELS
from caims_core.trust._joining import RaterAgreement
from caims_core.trust._validation import Validation

_SHOWN = 6
_STATISTICS = {  # the name, the format, and what chance gives
    "spearman": ("Rank correlation", ".2f", 0),
    "auc": ("AUC", ".2f", 0.5),
    "accuracy": ("Pair accuracy", ".0%", 0.5),
}


@body_of.register
def _validation_page(result: Validation, full: bool) -> Page:
    (name, form, chance), score = _STATISTICS[result.statistic], result.measures["score"]
    title = f"{name} of the proxy score: {score.told(form)}"
    if result.confusion is None:
        yield headline(title, mock=result.basis.mock)
        yield _raters(result.raters)
    elif result.against_saved:
        yield headline("Agreement with the saved verdicts, not accuracy", mock=result.basis.mock)
        yield _judges(result.judges, "Failures shared", "Other failures")
        return
    else:
        yield from _gate(result, result.confusion, full)
        yield from (Line(""), Line(title, "title"))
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
    yield from _thresholds(result) if result.confusion is None else ()
    yield Line("")
    yield Line(f"Rank correlation of the score with length: {result.length.told('.2f')}.")
    yield from _between_kpis(result)
    yield from (Line(""), Line(f"{result.basis}."))
    if other := result.other_scope:
        yield from (Line(""), Line(f"The rows with the scope {other.basis.scope}", "title"))
        yield from _validation_page(other, full)
        yield from (Line(one, "warning") for one in other.caveats if one not in result.caveats)


def _gate(result: Validation, table: Confusion, full: bool) -> Page:
    agreed, rows = table.caught + table.passed, table.agreement.n
    title = (
        f"The judge agrees with {agreed:,} of {count(rows, 'label')}: {table.agreement.told('.0%')}"
    )
    yield headline(title, mock=result.basis.mock)
    yield _raters(result.raters)
    yield Line(
        f"It passes a row at {shown(table.threshold)} or more. Cohen's kappa, which is 0 for "
        f"chance and 1 for full agreement, is {shown(table.kappa, '.2f')}. "
        "Ranges are 95% intervals."
    )
    counts = [
        ["Labelled fail", f"{table.caught:,} caught", f"{table.missed:,} missed"],
        ["Labelled pass", count(table.false_alarms, "false alarm"), f"{table.passed:,} passed"],
    ]
    yield Grid("", ["", ">Judge failed", ">Judge passed"], counts)
    rates = {
        "Failures that the judge caught": table.catch_rate,
        "Good answers that it failed": table.false_alarm_rate,
        "Its failures that are real": table.precision,
    }
    yield Grid(
        "", ["Among the labelled rows", ">Share"], [[k, v.told(".0%")] for k, v in rates.items()]
    )
    yield _judges(result.judges, "Faults caught", "False alarms")
    yield from change_page(result.change, "On the labelled rows") if result.change else ()
    yield Line("")
    yield from _failure_rate(result)
    if (better := result.recommended_threshold) is None:
        yield Line(f"Keep the threshold at {shown(table.threshold)}: {result.threshold_reason}.")
    else:
        yield Line(f"Recommended threshold: {better:g}, because {result.threshold_reason}.")
    if effect := result.precedents:
        yield Line(
            f"{effect.rows_with_precedents:,} of {count(effect.rows, 'row')} had precedents."
        )
        yield from () if result.change else _precedents(effect)
    yield from _disagreements(result, len(result.disagreements) if full else _SHOWN)


def _failure_rate(result: Validation) -> Page:
    if (rate := result.failure_rate) is None:
        yield Line(f"No corrected failure rate: {result.failure_rate_reason}.")
        return
    interval = between(rate.ci_low, rate.ci_high, ".1%")
    who = "the saved run's judge" if rate.of_saved_run else "the judge"
    yield Line(f"Corrected failure rate: {rate.corrected:.1%} ({interval})", "title")
    yield Line(
        f"{who.capitalize()} failed {rate.judged:.1%} of the {count(rate.rows, 'row')}, and "
        f"{count(rate.labelled, 'label')} correct that. {NEEDS_RANDOM_LABELS}"
    )
    if rate.caught.value is not None and rate.labelled < rate.rows:
        caught = f"{rate.caught.told('.0%')} of the true failures"
        yield Line(f"Over the whole run, {who} catches {caught}, at {shown(rate.drawn_by)}.")


def _raters(raters: RaterAgreement | None) -> Line:
    if raters is None:
        return Line(None)
    told = (
        raters.agreement.told(".0%") if raters.agreement else f"alpha {shown(raters.alpha, '.2f')}"
    )
    return Line(
        f"On the {count(raters.rows, 'row')} with several labels, the raters' agreement with each "
        f"other is {told}. A judge can hardly agree with them more."
    )


def _counts(table: Confusion) -> list[str]:
    return [
        f"{table.caught:,} of {table.caught + table.missed:,}",
        f"{table.false_alarms:,} of {table.false_alarms + table.passed:,}",
        table.agreement.told(".0%") if table.agreement.value is not None else "too few rows",
    ]


def _judges(judges: Sequence[JudgeFigures], caught: str, alarms: str) -> Grid:
    rows = [
        [
            one.judge + f" ({one.unscored:,} unscored)" * bool(one.unscored),
            *_counts(one.confusion),
            "unknown" if one.cost_per_1000 is None else dollars(one.cost_per_1000),
            "unknown" if (took := one.seconds_per_1000) is None else f"{took / 60:,.1f} min",
        ]
        for one in judges
    ]
    headers = ["Judge", f">{caught}", f">{alarms}", ">Agreement", ">Cost", ">Time"]
    return Grid("Each judge, with its measured cost and time for 1,000 rows", headers, rows)


def change_page(change: Change, where: str) -> Page:
    rows = [["Before", *_counts(change.before)], ["After", *_counts(change.after)]]
    title = f"{where}, before and after changing {' and '.join(change.what)}"
    yield Grid(title, ["", ">Faults caught", ">False alarms", ">Agreement"], rows)
    is_worse = change.p_worse < change.p_better
    way, p_value = ("harm", change.p_worse) if is_worse else ("a gain", change.p_better)
    test = f" (one-sided sign test for {way}, p = {p_value:.2g})" * (p_value < 1)
    yield Line(
        f"{count(len(change.mended), 'row')} mended and {len(change.spoilt):,} spoilt{test}."
    )
    if (more := change.after.missed - change.before.missed) > 0:
        yield Line(f"With this change, more faulty answers get through: {more:,} more.", "bad")
    for word, ids in (("Mended", change.mended), ("Spoilt", change.spoilt)):
        yield Line(clipped(f"{word}: {', '.join(ids)}", 300) if ids else None, "item")


def _precedents(effect: PrecedentEffect) -> Page:
    """For a validation that release 2 saved."""
    rows = [
        ["Without precedents", effect.agreement_without.told(".0%")],
        ["With precedents", effect.agreement_with.told(".0%")],
    ]
    yield Grid("Precedents", ["", ">Agreement"], rows)
    test = "" if effect.p_value is None else f" (sign test, p = {effect.p_value:.2g})"
    yield Line(
        f"{count(len(effect.mended), 'row')} mended and {len(effect.spoilt):,} spoilt{test}."
    )
    for word, ids in (("Mended", effect.mended), ("Spoilt", effect.spoilt)):
        yield Line(clipped(f"{word}: {', '.join(ids)}", 300) if ids else None, "item")


def _disagreements(result: Validation, most: int) -> Page:
    ordered = sorted(result.disagreements, key=lambda one: one.kind != "missed")
    yield from (Line(""), Line("Disagreements", "title")) if ordered else ()
    for one in ordered[:most]:
        what = "missed" if one.kind == "missed" else "a false alarm"
        yield Line(f"{one.id}: {what}, with the score {shown(one.score)}", "warning")
        texts = {"Question": one.question, "Answer": one.response, "Judge": one.explanation}
        for name, text in (texts | {"Note": one.note}).items():
            yield Line(
                f"{name}: {clipped(text, 600 if most > _SHOWN else 300)}" if text else None, "item"
            )
    if (rest := len(ordered) - most) > 0:
        yield Line(f"{rest:,} more are in the JSON and the report.", "aside")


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
    """For a validation that release 1 saved."""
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
