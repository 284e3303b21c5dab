"""Where a judge and people agree about pass and fail, and where they do not."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from caims_core._base.cells import text_key
from caims_core._base.interaction import Interaction
from caims_core._base.statistics import Figure, share, sign_test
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


class Change(Saved):
    """The same labelled rows, judged before a change to the judge and after it."""

    what: tuple[str, ...]
    before: Confusion
    after: Confusion
    mended: tuple[str, ...]
    """The ids on which the judge came to agree with the label."""
    spoilt: tuple[str, ...]
    p_better: float
    """Of a one-sided sign test, in which a test case or a conversation counts once."""
    p_worse: float
    p_more_missed: float
    """The same test among the rows labelled fail, for letting more of them through."""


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


def cases_of(rows: Sequence[Interaction]) -> list[int]:
    """Number the rows so that those of one conversation, or of one test case, have one number."""
    parents, first = list(range(len(rows))), dict[object, int]()

    def root(place: int) -> int:
        while parents[place] != place:
            parents[place] = parents[parents[place]]
            place = parents[place]
        return place

    for place, row in enumerate(rows):
        asked = (*(one.content for one in row.history if one.role == "user"), row.question)
        # Many conversations open with the same words, which do not make them one test case.
        is_case = row.question and not (row.conversation_id and row.turn)
        case = tuple(map(text_key, (*asked, *row.context))) if is_case else None
        for key in filter(None, (row.conversation_id, case)):
            parents[root(place)] = root(first.setdefault(key, place))
    return list(map(root, range(len(rows))))


def change_of(
    before: Sequence[Verdict],
    after: Sequence[Verdict],
    good: Mapping[int, bool],
    threshold: float,
    what: Sequence[str],
) -> Change:
    """``good`` holds the people's verdicts, by the rows' places."""
    places = [n for n in good if is_usable(before[n]) and is_usable(after[n])]
    old, new = ({n: judge_passes(run[n], threshold) for n in places} for run in (before, after))
    gains = {n: (new[n] == good[n]) - (old[n] == good[n]) for n in places}
    blank = Interaction(question="", response="")
    cases = dict(
        zip(places, cases_of([after[n].interaction or blank for n in places]), strict=True)
    )

    def signs(among: Iterable[int]) -> tuple[int, int]:
        net = Counter[int]()
        for place in among:
            net[cases[place]] += gains[place]
        return sum(n > 0 for n in net.values()), sum(n < 0 for n in net.values())

    (better, worse), (caught, missed) = signs(places), signs(n for n in places if not good[n])
    return Change(
        what=tuple(what),
        before=confusion_of(((old[n], good[n]) for n in places), threshold),
        after=confusion_of(((new[n], good[n]) for n in places), threshold),
        mended=tuple(after[n].id for n in places if gains[n] > 0),
        spoilt=tuple(after[n].id for n in places if gains[n] < 0),
        p_better=sign_test(better, worse),
        p_worse=sign_test(worse, better),
        p_more_missed=sign_test(missed, caught),
    )


def effect_of(change: Change, rows_with_precedents: int) -> PrecedentEffect:
    counts = len(change.mended), len(change.spoilt)
    return PrecedentEffect(
        rows=change.after.agreement.n,
        rows_with_precedents=rows_with_precedents,
        agreement_with=change.after.agreement,
        agreement_without=change.before.agreement,
        mended=change.mended,
        spoilt=change.spoilt,
        p_value=min(2 * sign_test(max(counts), min(counts)), 1) if any(counts) else None,
    )


class JudgeFigures(Saved):
    """One judge, or the whole panel, against the labels."""

    judge: str
    confusion: Confusion
    unscored: int
    cost_per_1000: float | None
    """Dollars for 1,000 rows, from what the replies cost when they were first made."""
    seconds_per_1000: float | None
    """From how long they took, at the run's concurrency."""
