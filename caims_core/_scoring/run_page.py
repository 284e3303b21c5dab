"""A run of verdicts as a page for a reviewer: the pass rate, the failure modes, the failed rows."""

import heapq
from collections.abc import Iterable, Mapping

from caims_core._base.page import Grid, Line, Page
from caims_core._base.words import between, clipped, count, number
from caims_core._scoring import wording
from caims_core._scoring.groups import groups_grid
from caims_core._scoring.missing import lacking
from caims_core._scoring.notices import DISCLAIMER
from caims_core._scoring.outcomes_page import failure_modes, failure_modes_by, pass_rate_lines
from caims_core._scoring.summary import Means, Summary
from caims_core._scoring.verdict import Verdict

_ROWS_SHOWN = 20


class FailedRows:
    """Keeps the lines that describe the weakest rows that failed."""

    def __init__(self, summary: Summary) -> None:
        self._limits, self._count = summary.outcomes.limits, 0
        self._kept: list[tuple[float, int, list[Line]]] = []

    def add(self, verdict: Verdict) -> None:
        if not (lacking(verdict) or self._limits.passes(verdict)):
            self._count += 1
            keep = heapq.heappush if len(self._kept) < _ROWS_SHOWN else heapq.heappushpop
            keep(self._kept, (-(verdict.score or 0), -self._count, list(_row(verdict))))

    def page(self) -> Page:
        some = f", the {_ROWS_SHOWN} weakest" * (self._count > _ROWS_SHOWN)
        yield Line(f"Rows that fail: {self._count:,}{some}" if self._count else None, "title")
        yield from (line for *_, lines in sorted(self._kept, reverse=True) for line in lines)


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


def caveats_of(summary: Summary) -> list[str]:
    taught = f"{summary.with_precedents or 0:,} of {count(summary.rows, 'row')} had precedents."
    return [taught] * (summary.with_precedents is not None) + [
        caveat if rows == summary.rows else f"{count(rows, 'row')}: {caveat}"
        for caveat, rows in summary.caveats.items()
    ]


def run_footer(summary: Summary, remarks: Iterable[str]) -> Page:
    if (first := summary.first) is not None:
        paid = f"{count(summary.usage.calls, 'call')}, {summary.spending()}"
        yield Line(f"Judge {wording.judge_names(first)}, rubric {first.provenance.rubric}: {paid}.")
    yield from map(Line, [*remarks, *caveats_of(summary), DISCLAIMER])
