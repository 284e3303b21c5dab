"""Where a judge and people agree about pass and fail, and where they do not."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from caims_core._base.statistics import Figure, share
from caims_core._base.values import Saved, Text
from caims_core._base.words import clipped
from caims_core._judge.parts import Finding
from caims_core._judge.verdict import Verdict, missing_judges
from caims_core._runs.limits import is_barred

_QUOTED = 600


class Confusion(Saved):
    """Counts of labelled rows. The rates are among those rows too, not over the whole run."""

    threshold: float
    caught: int
    """Failed by both the judge and the person."""
    missed: int
    """Failed by the person alone."""
    false_alarms: int
    """Failed by the judge alone."""
    passed: int
    """Passed by both."""
    kappa: float | None
    """Cohen's. None when both gave every row the same verdict."""
    agreement: Figure
    catch_rate: Figure
    """Of the rows that the person failed, the share that the judge failed."""
    false_alarm_rate: Figure
    """Of the rows that the person passed, the share that the judge failed."""
    precision: Figure
    """Of the rows that the judge failed, the share that the person failed."""


class Disagreement(Saved):
    id: str
    kind: Literal["missed", "false_alarm"]
    label: Literal["pass", "fail"]
    note: Text
    score: float
    findings: tuple[Finding, ...] | None
    explanation: Text | None
    question: Text
    """Only its start, as with ``response``."""
    response: Text


class PrecedentEffect(Saved):
    """The same labelled rows, judged with and without precedents. None saw its own label."""

    rows: int
    rows_with_precedents: int
    agreement_with: Figure
    agreement_without: Figure
    mended: tuple[str, ...]
    """The ids on which the judge came to agree with the person."""
    spoilt: tuple[str, ...]
    p_value: float | None
    """Of a two-sided sign test. None when no row changed."""


def is_usable(verdict: Verdict) -> bool:
    return verdict.score is not None and not missing_judges(verdict)


def reaches(score: float | None, threshold: float) -> bool:
    return round(score or 0, 8) >= round(threshold, 8)


def judge_passes(verdict: Verdict, threshold: float) -> bool:
    return reaches(verdict.score, threshold) and not is_barred(verdict)


def confusion_of(rows: Iterable[tuple[bool, bool]], threshold: float) -> Confusion:
    """Each row says whether the judge passed it, and whether the person did."""
    counts = Counter(rows)
    caught, missed = counts[False, False], counts[True, False]
    alarms, passed = counts[False, True], counts[True, True]
    chance = (caught + alarms) * (alarms + passed) + (caught + missed) * (missed + passed)
    return Confusion(
        threshold=threshold,
        caught=caught,
        missed=missed,
        false_alarms=alarms,
        passed=passed,
        kappa=2 * (caught * passed - missed * alarms) / chance if chance else None,
        agreement=share(caught + passed, counts.total()),
        catch_rate=share(caught, caught + missed),
        false_alarm_rate=share(alarms, alarms + passed),
        precision=share(caught, caught + alarms),
    )


def disagreement_of(verdict: Verdict, is_good: bool, note: str) -> Disagreement:
    asked = verdict.interaction
    return Disagreement(
        id=verdict.id,
        kind="false_alarm" if is_good else "missed",
        label="pass" if is_good else "fail",
        note=note,
        score=verdict.score or 0,
        findings=verdict.findings,
        explanation=verdict.explanation,
        question=clipped(asked.question if asked else "", _QUOTED),
        response=clipped(asked.response if asked else "", _QUOTED),
    )


def effect_of(
    taught: Sequence[Verdict], plain: Sequence[Verdict], good: Mapping[int, bool], threshold: float
) -> PrecedentEffect:
    """``good`` holds the people's verdicts, by the rows' places."""
    from scipy.stats import binomtest

    agrees = {
        place: [judge_passes(run[place], threshold) == is_good for run in (plain, taught)]
        for place, is_good in good.items()
        if is_usable(plain[place])
    }
    mended, spoilt = (
        tuple(taught[place].id for place, both in agrees.items() if both == change)
        for change in ([False, True], [True, False])
    )
    changed = len(mended) + len(spoilt)
    return PrecedentEffect(
        rows=len(agrees),
        rows_with_precedents=sum(bool(taught[place].precedents) for place in agrees),
        agreement_with=share(sum(after for _, after in agrees.values()), len(agrees)),
        agreement_without=share(sum(before for before, _ in agrees.values()), len(agrees)),
        mended=mended,
        spoilt=spoilt,
        p_value=binomtest(len(mended), changed).pvalue if changed else None,
    )
