"""Audits, for people. The indicators lead, because a level says little alone."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from caims_core._base.page import Grid, Line, Page, body_of
from caims_core._base.words import clipped, count
from caims_core.audit._result import Audit, Audits
from caims_core.audit._rules import ASSESSABLE, INDICATORS

_CALLS_SHOWN = 12
_NO_RANKING = "Levels grow with a run's length and its choice of tools. Do not rank models by them."


@body_of.register
def _audit_page(audit: Audit, full: bool) -> Page:
    name = " ".join(filter(None, [audit.source, audit.id and f"({audit.id})"])) or "The trace"
    yield Line(f"{name}: {len(audit.satisfied)} of {len(ASSESSABLE)} indicators", "title")
    rows = [
        [
            one.id,
            one.meaning,
            one.status,
            one.evidence.summary,
            _ranges(one.evidence.calls) * (one.status == "satisfied"),
        ]
        for one in audit.indicators
    ]
    yield Grid("", ["<Id", "Indicator", "<Status", "Evidence", "Calls"], rows)
    most = len(audit.calls) if full else _CALLS_SHOWN
    cited = {i for one in audit.indicators if one.status == "satisfied" for i in one.evidence.calls}
    calls = [
        [
            str(c.index),
            str(c.step),
            clipped(c.name, 24),
            c.family,
            clipped(c.arguments, 200 if full else 44),
            (c.failed_by or "").replace("_", " "),
        ]
        for c in audit.calls
        if c.index in cited
    ]
    headers = [">Call", ">Step", "Tool", "<Family", "Arguments", "<Failed by"]
    yield Grid(
        "The first of those calls" if calls[most:] else "Those calls",
        headers,
        calls[:most],
    )
    gates = [
        [f"L{g.level} {g.name}", "met" if g.met else f"lacks {', '.join(g.lacks)}"]
        for g in audit.gates
    ]
    yield Grid("", ["<Gate", ""], gates)
    yield Line("")
    yield Line(f"Level L{audit.level} ({audit.level_name})", "title")
    yield Line(f"It has {_satisfied(audit)}")
    yield from (Line(warning, "warning") for warning in audit.warnings)


@body_of.register
def _audits_page(result: Audits, full: bool) -> Page:
    audits = result.audits
    sources = Counter(audit.source or "" for audit in audits)
    folder = os.path.commonprefix(list(sources)).rpartition(os.sep)[0]  # noqa: RUF071
    rows = [
        [
            (a.source or "").removeprefix(folder + os.sep)
            + f" ({a.id or n})" * (sources[a.source or ""] > 1),
            *(
                f"{a.tool_calls:,}",
                f"{a.failed_calls:,}",
                " ".join(a.satisfied) or "-",
                f"L{a.level}",
            ),
        ]
        for n, a in enumerate(audits, 1)
    ]
    yield Grid(folder, ["Trace", ">Calls", ">Failed", "Satisfied", ">Level"], rows)
    seen = Counter(name for audit in audits for name in audit.satisfied)
    rows = [
        [name, INDICATORS[name].meaning, f"{seen[name]:,} of {len(audits):,}"]
        for name in ASSESSABLE
    ]
    yield Grid("", ["Id", "Indicator", ">Traces"], rows)
    levels = sorted(Counter(audit.level for audit in audits).items())
    yield Line("")
    yield Line(
        f"{count(len(audits), 'trace')}: {', '.join(f'{n:,} at L{level}' for level, n in levels)}.",
        "title",
    )
    yield Line(
        f"{count(len(result.errors), 'file')} could not be read." if result.errors else None, "bad"
    )
    for warning, traces in Counter(w for audit in audits for w in audit.warnings).most_common(10):
        yield Line(f"{count(traces, 'trace')}: {warning}", "warning")
    yield Line(_NO_RANKING)


def _ranges(indexes: Sequence[int]) -> str:
    runs = [[i for _, i in run] for _, run in groupby(enumerate(indexes), lambda p: p[1] - p[0])]
    parts = [f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs]
    return ", ".join([*parts[:4], *["..."] * bool(parts[4:])])


def outline(audit: Audit) -> str:
    return f"Level L{audit.level} ({audit.level_name}), with {_satisfied(audit)}"


def _satisfied(audit: Audit) -> str:
    shown = f"{len(audit.satisfied)} of {len(ASSESSABLE)} assessable indicators"
    names = f" ({', '.join(audit.satisfied)})" if audit.satisfied else ""
    calls = f"Tool calls: {audit.tool_calls:,}, of which {audit.failed_calls:,} failed."
    return f"{shown}{names}. {calls}"
