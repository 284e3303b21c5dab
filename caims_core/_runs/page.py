"""A run of verdicts as a page for a reviewer: the pass rate, the failure modes, the failed rows."""

import heapq
import math
from collections.abc import Iterable, Iterator, Mapping

from caims_core._base.page import Grid, Line, Page, headline
from caims_core._base.words import between, clipped, count, number, shown
from caims_core._judge import wording
from caims_core._judge.arithmetic import Scoring
from caims_core._judge.findings import evidence_of, worst_of
from caims_core._judge.missing import lacking
from caims_core._judge.parts import DISCLAIMER
from caims_core._judge.verdict import Verdict
from caims_core._runs.groups import Fault, fault_of, group_of, spread_out
from caims_core._runs.summary import Means, Outcomes, Summary

_ROWS_SHOWN, _GROUPS_SHOWN, _MOST_PLACES = 20, 40, 200


class FailedRows:
    """Keeps the lines that describe the weakest failed rows, for each kind of fault and group."""

    def __init__(self, summary: Summary, group_by: str | None) -> None:
        self._limits, self._group_by, self._count = summary.outcomes.limits, group_by, 0
        self._kept: dict[object, list[tuple[float, int, Fault, list[Line]]]] = {}

    def add(self, verdict: Verdict) -> None:
        if lacking(verdict) or self._limits.passes(verdict):
            return
        self._count += 1
        worst = worst_of(verdict.findings, verdict.provenance.scoring)
        group = self._group_by and group_of(verdict, self._group_by)
        fault = fault_of(worst, verdict.id, group)
        is_kept = (fault[0], group) in self._kept or len(self._kept) < _MOST_PLACES
        kept = self._kept.setdefault((fault[0], group if is_kept else None), [])
        keep = heapq.heappush if len(kept) < _ROWS_SHOWN else heapq.heappushpop
        keep(kept, (-(verdict.score or 0), -self._count, fault, list(_row(verdict))))

    def page(self) -> Page:
        ranked = sorted((one for kept in self._kept.values() for one in kept), reverse=True)
        chosen = spread_out(ranked, lambda one: one[2], _ROWS_SHOWN)
        yield Line(f"Rows that fail: {self._count:,}" if self._count else None, "title")
        yield from (line for *_, lines in chosen for line in lines)
        yield left_out(self._count - len(chosen))


def left_out(rows: int) -> Line:
    said = f"{rows:,} more {'is' if rows == 1 else 'are'} left out here. The saved result has all."
    return Line(said if rows > 0 else None, "aside")


def _row(verdict: Verdict) -> Iterable[Line]:
    yield Line(f"Row {clipped(verdict.id, 80)} scores {number(verdict.score or 0)}", "title")
    if (asked := verdict.interaction) and asked.question:
        yield Line(f"Question: {clipped(asked.question, 300)}", "item")
        yield Line(f"Answer: {clipped(asked.response, 500)}", "item")
    reasons = [*wording.reasons(verdict), *wording.citation_sentences(verdict)]
    yield from (
        Line(clipped(one, 700), "item") for one in reasons[:6] or [verdict.explanation or ""]
    )


def run_page(summary: Summary, groups: tuple[str, Mapping[str, Means]] | None) -> Page:
    yield from pass_rate_lines(summary)
    scored = f"{summary.scored:,} of {summary.rows:,} scored"
    if score := summary.estimate():
        interval = f"95% interval {between(score.low, score.high)}, " * (score.low is not None)
        yield Line(f"Mean proxy score {number(score.mean)} of 100, {interval}{scored}.")
    else:
        yield Line(f"No mean: {scored}.", "bad")
    yield from failure_modes(summary.outcomes)
    if groups and summary.first:
        yield groups_grid(*groups, summary.first.provenance.scoring)
        yield failure_modes_by(*groups)
    yield failures_grid(summary)


def failures_grid(summary: Summary) -> Grid:
    rows = [
        [kind, f"{n:,}", clipped(summary.failure_examples[kind], 600)]
        for kind, n in summary.failures.most_common()
    ]
    return Grid("Failures, which are in no mean", ["<Cause", ">Rows", "The first"], rows)


def summary_caveats(summary: Summary) -> list[str]:
    taught = f"{summary.with_precedents or 0:,} of {count(summary.rows, 'row')} had precedents."
    return [taught] * (summary.with_precedents is not None) + [
        caveat if rows == summary.rows else f"{count(rows, 'row')}: {caveat}"
        for caveat, rows in summary.caveats.items()
    ]


def run_footer(summary: Summary, remarks: Iterable[str]) -> Page:
    if (first := summary.first) is not None:
        paid = f"{count(summary.usage.calls, 'call')}, {summary.spending()}"
        yield Line(f"Judge {wording.judge_names(first)}, rubric {first.provenance.rubric}: {paid}.")
    yield from map(Line, [*remarks, *summary_caveats(summary), DISCLAIMER])


_HEADERS = ["<Kind", ">Rows", ">Minor", "Example"]
_MOST_GROUPS, _MANY_FAILURES = 20, 10


def percent(share: float) -> str:
    """Round down, so that a run with one failure never shows 100%."""
    return f"{math.floor(round(1000 * share, 6)) / 10:g}%"


def pass_rate_lines(summary: Summary) -> Page:
    outcomes, first = summary.outcomes, summary.first
    if first is None or (rate := outcomes.pass_rate()) is None:
        return
    interval = f"95% interval {percent(rate.low or 0)} to {percent(rate.high or 0)}"
    yield headline(f"Pass rate {percent(rate.mean)} ({interval})", mock=first.provenance.mock)
    limits = outcomes.conditions(first.provenance.scoring)
    lost = summary.rows - outcomes.decided
    rest = f" It leaves out {count(lost, 'row')} with missing evidence." * bool(lost)
    yield Line(f"{outcomes.passed:,} of {count(outcomes.decided, 'row')} reach {limits}.{rest}")


def failure_modes(outcomes: Outcomes) -> Page:
    advise = any(count.rows for count in outcomes.modes().values())
    yield Grid("Failure modes", _HEADERS, rows := list(_rows(outcomes, examples=2)))
    if any(row[2] not in ("", "0") for row in rows):
        note = "Rows counts the faults that matter, and Minor those that a user would accept."
        yield Line(note, "aside")
    if outcomes.decided - outcomes.passed >= _MANY_FAILURES and advise:
        yield Line("To name the causes behind these faults, save them and run: caims themes FILE")


def limiting_kpis(summary: Summary) -> Grid:
    kpis = summary.first.provenance.scoring.kpis if summary.first else {}
    rows = [
        [key.upper(), kpis[key].label, f"{rows:,}"]
        for key, rows in summary.limited.most_common()
        if key in kpis
    ]
    return Grid("Rows that a weak KPI limited", ["<KPI", "Meaning", ">Rows"], rows)


def failure_modes_by(field: str, groups: Mapping[str, Means]) -> Grid:
    """The groups with the most failed rows come first."""
    outcomes = {name: group.outcomes for name, group in groups.items()}
    names = sorted(
        outcomes, key=lambda name: (outcomes[name].passed - outcomes[name].decided, name)
    )
    rows = [
        [clipped(name, 30), *row]
        for name in names[:_MOST_GROUPS]
        for row in _rows(outcomes[name], examples=1)
    ]
    some = f", for {_MOST_GROUPS} of {len(names):,} groups" * (len(names) > _MOST_GROUPS)
    return Grid(f"Failure modes by {field}{some}", [field, *_HEADERS], rows)


def _rows(outcomes: Outcomes, examples: int) -> Iterator[list[str]]:
    for kind, mode in outcomes.modes().items():
        lead = [kind, f"{mode.rows:,}", f"{mode.harmless:,}"]
        for _, row, finding in mode.examples[: min(examples, max(mode.rows, 1))]:
            yield [
                *lead,
                f"{clipped(row, 24)}: {clipped(evidence_of(finding, 100), 300)}".strip(": "),
            ]
            lead = [""] * 3


def groups_grid(field: str, groups: Mapping[str, Means], scoring: Scoring) -> Grid:
    """The weakest come first, and those with no score before them."""

    def mean(name: str, key: str) -> float | None:
        return getattr(groups[name].estimate(key), "mean", None)

    rows, kpis = [], scoring.kpis
    for name in sorted(
        groups, key=lambda name: (groups[name].scored > 0, mean(name, "score") or 0, name)
    )[:_GROUPS_SHOWN]:
        group, score = groups[name], groups[name].estimate()
        figures = [shown(mean(name, "score")), between(score.low, score.high) if score else "-"]
        figures += [shown(mean(name, key)) for key in kpis]
        rate = group.outcomes.pass_rate()
        figures.insert(0, percent(rate.mean) if rate else "-")
        rows.append([clipped(name, 60), *figures, f"{group.scored:,} of {group.rows:,}"])
    headers = [
        "Pass rate",
        "Score",
        "95% interval",
        *(key.upper() for key in kpis),
        "Scored",
    ]
    title = f"The {_GROUPS_SHOWN} weakest of {len(groups):,} groups" * (len(groups) > _GROUPS_SHOWN)
    return Grid(title, [field, *(f">{header}" for header in headers)], rows)
