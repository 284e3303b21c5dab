"""A run's pass rate and failure modes, for people."""

import math
from collections.abc import Iterator, Mapping

from caims_core._base.page import Grid, Line, Page, headline
from caims_core._base.words import clipped, count
from caims_core._scoring.outcomes import Outcomes
from caims_core._scoring.summary import Means, Summary

_HEADERS = ["<Kind", ">Rows", ">Minor", "Example"]
_MOST_GROUPS = 20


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
    yield Grid("Failure modes", _HEADERS, rows := list(_rows(outcomes, examples=2)))
    if any(row[2] not in ("", "0") for row in rows):
        note = "Rows counts the faults that matter, and Minor those that a user would accept."
        yield Line(note, "aside")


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
            quote = f'"{clipped(finding.quote, 100)}"' if finding.found and finding.quote else None
            yield [
                *lead,
                f"{clipped(row, 24)}: {quote or clipped(finding.reason, 100)}".strip(": "),
            ]
            lead = [""] * 3
