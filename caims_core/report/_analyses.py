"""The sections for every other kind of result: its own page, with charts added."""

from collections.abc import Iterator

from caims_core._base.analysis import Analysis
from caims_core._base.page import Grid, Line, body_of, filled
from caims_core._base.words import printable, shown
from caims_core._scoring import wording
from caims_core.audit._result import Audits
from caims_core.debate import Debate
from caims_core.probes import ProbeResult
from caims_core.report._charts import Chart, Range, ranges, reliability
from caims_core.report._rows import Table
from caims_core.report._section import Section
from caims_core.trust import Comparison, ControlsResult, Validation

_MOST_AUDITS = 200


def section_of(name: str, result: Analysis) -> Section:
    parts = filled(body_of(result, True))
    first_grid = next((i for i, part in enumerate(parts) if isinstance(part, Grid)), len(parts))
    first_grid += isinstance(result, ControlsResult)  # its failures come before any chart
    section = Section(name, result.disclaimer, list(result.caveats), _is_mock(result))
    section.lead, section.body = parts[:first_grid], parts[first_grid:]
    section.charts = list(_charts(result))
    if isinstance(result, Debate):
        _add_transcript(section, result)
    if isinstance(result, Audits):
        for number, audit in enumerate(result.audits[:_MOST_AUDITS], 1):
            title = f"{number}. {audit.source or ''} {audit.id or ''}: L{audit.level}"
            section.folded[printable(title)] = filled(body_of(audit, True))
        if result.audits[_MOST_AUDITS:]:
            section.body.append(Line(f"Evidence is shown for the first {_MOST_AUDITS}.", "warning"))
    return section


def _is_mock(result: Analysis) -> bool:
    if isinstance(result, Comparison):
        return any(run.basis.mock for run in result.runs)
    return bool(getattr(getattr(result, "basis", result), "mock", False))


def _charts(result: Analysis) -> Iterator[Chart]:
    if isinstance(result, Comparison):
        yield from _comparison(result)
    elif isinstance(result, ProbeResult):
        yield from _probes(result)
    elif isinstance(result, Validation):
        figures = {
            key.upper().replace("SCORE", "Score"): one for key, one in result.measures.items()
        }
        figures["Longer answer wins"] = result.baseline
        rows = [
            Range(k, f.value, f.ci_low, f.ci_high)
            for k, f in figures.items()
            if f.value is not None
        ]
        scale = ((-1, 1), 0) if result.statistic == "spearman" else ((0, 1), 0.5)
        if rows:
            axis = f"{result.statistic}, with its 95% interval"
            yield ranges("Against the labels; dashed is chance", rows, axis, *scale)
    elif isinstance(result, ControlsResult):
        for judge in result.basis.judges:
            rows = [
                Range(k.kind, k.caught_share)
                for k in result.kinds
                if k.judge == judge and k.caught_share is not None
            ]
            if rows:
                yield ranges(f"Caught by {judge}", rows[:40], "Share within its ceiling", (0, 1))


def _comparison(result: Comparison) -> Iterator[Chart]:
    ordered = sorted(result.runs, key=lambda run: -run.mean)
    rows = [Range(f"{run.rank}. {run.name}", run.mean, run.ci_low, run.ci_high) for run in ordered]
    yield ranges("Each run, by rank", rows, "Mean proxy score, with its 95% interval", (0, 100))
    for pairing in result.comparisons[:12]:
        figures = {"Score": pairing.score} | {key.upper(): kpi for key, kpi in pairing.kpis.items()}
        rows = [Range(name, d.diff, d.ci_low, d.ci_high) for name, d in figures.items()]
        axis = f"Change, with its paired {100 * result.level:.4g}% interval"
        yield ranges(f"{pairing.new} against {pairing.base}", rows, axis, None, 0)


def _probes(result: ProbeResult) -> Iterator[Chart]:
    measured = {
        one.name: one.metrics for one in result.experiments if one.metrics["effect"] is not None
    }
    rows = [
        Range(name, m["effect"], m["ci_low"], m["ci_high"])
        for name, m in measured.items()
        if "auroc" not in m
    ]
    if rows:
        yield ranges(
            "Effects against their controls",
            rows,
            "Difference in rate, with its 99% interval",
            (-1, 1),
            0,
        )
    yield from (
        reliability(one.metrics["bins"]) for one in result.experiments if "bins" in one.metrics
    )


def _add_transcript(section: Section, debate: Debate) -> None:
    for turn in debate.turns:
        verdict = turn.verdict
        said = [*wording.reasons(verdict), *wording.failure_sentences(verdict)] if verdict else []
        section.turns.append(
            {
                "title": printable(f"Round {turn.round}: {turn.speaker}, {turn.move}"),
                "text": printable(turn.text.replace("\r\n", "\n")),
                "score": "unscored"
                if verdict is None or verdict.score is None
                else shown(verdict.score),
                "kpis": ", ".join(
                    f"{k.upper()} {shown(v)}" for k, v in (verdict.kpis if verdict else {}).items()
                ),
                "reasons": [printable(sentence) for sentence in said],
            }
        )
    if verdicts := [turn.verdict for turn in debate.turns if turn.verdict]:
        section.table = Table(verdicts).data()
