"""The sections for every other kind of result: its own page, with charts added."""

from collections.abc import Iterator
from statistics import fmean

from caims_core._base.page import Analysis, Grid, Line, body_of, filled, headline
from caims_core._base.words import clipped, printable, shown
from caims_core.audit._result import Audit, Audits
from caims_core.debate import Debate
from caims_core.probes import ProbeResult
from caims_core.report._charts import Chart, Range, ranges, reliability
from caims_core.report._templates import Section
from caims_core.trust import Comparison, ControlsResult, Validation
from caims_core.trust._themes import Themes
from caims_core.trust._themes_page import (
    examples_of,
    share_of,
    theme_advice,
    themes_end,
    themes_lead,
)

_MOST_AUDITS = 200


def section_of(name: str, result: Analysis) -> Section:
    if isinstance(result, Themes):
        return _themes_section(name, result)
    parts = filled(body_of(result, True))
    if isinstance(result, Audit | Audits):  # a terminal is read from its end, a page from its top
        last = max(n for n, p in enumerate(parts) if isinstance(p, Line) and p.style == "title")
        parts = [*parts[last:], *parts[:last]]
    elif isinstance(result, Debate):
        parts = [*_debate_lead(result), *parts]
    first_grid = next((i for i, part in enumerate(parts) if isinstance(part, Grid)), len(parts))
    first_grid += isinstance(result, ControlsResult)  # its failures come before any chart
    if isinstance(result, Validation):  # the chart stands above the table of its own figures
        own = (n for n, p in enumerate(parts) if isinstance(p, Grid) and p.headers[-1] == ">n")
        first_grid = next(own, first_grid)
    section = Section(name, result.disclaimer, list(result.caveats), _is_mock(result))
    section.lead, section.body = parts[:first_grid], parts[first_grid:]
    section.charts, section.terms = list(_charts(result)), terms_of(result)
    if isinstance(result, Debate):
        section.turns = list(result.turns)
    if isinstance(result, Audits):
        for number, audit in enumerate(result.audits[:_MOST_AUDITS], 1):
            title = f"{number}. {audit.source or ''} {audit.id or ''}: L{audit.level}"
            section.folded[printable(title)] = filled(body_of(audit, True))
        if result.audits[_MOST_AUDITS:]:
            section.body.append(Line(f"Evidence is shown for the first {_MOST_AUDITS}.", "warning"))
    return section


def _themes_section(name: str, result: Themes) -> Section:
    section = Section(name, result.disclaimer, list(result.caveats), result.mock)
    section.lead, section.body = filled(themes_lead(result)), filled(themes_end(result))
    most = max((len(theme.rows) for theme in result.themes), default=0)
    for theme in result.themes:
        examples = examples_of(theme)
        seen = {one.id for one in examples}
        bar = {"name": theme.name, "width": 100 * len(theme.rows) / (most or 1)}
        test = Line(f"What belongs here: {theme.test}" if theme.test else None, "item")
        bar |= {"share": share_of(theme), "about": filled([*theme_advice(result, theme), test])}
        rest = [row for row in theme.rows if row not in seen]
        bar |= {"examples": examples, "rest": len(rest), "others": clipped(", ".join(rest), 2000)}
        section.bars.append(bar)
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
        axis = f"Change, with its {100 * result.level:.4g}% interval"
        yield ranges(f"{pairing.new} against {pairing.base}", rows, axis, None, 0)
        for field in dict.fromkeys(one.field for one in pairing.slices):
            groups = [one for one in pairing.slices if one.field == field][:30]
            rows = [Range(one.value, *(100 * x for x in one.with_interval())) for one in groups]
            yield ranges(f"Pass rate by {field}", rows, "Change in points, at 95%", None, 0)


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


def _debate_lead(debate: Debate) -> list[Line | Grid]:
    scores = [t.verdict.score for t in debate.turns if t.verdict and t.verdict.score is not None]
    text = f"Mean proxy score {shown(fmean(scores))} of 100" if scores else "No turn was scored"
    return [headline(text, mock=debate.mock)]


_INTERVAL = {"Interval": "The range in which the true value probably lies, given so few rows."}
_AUDIT = {
    "Indicator": "A pattern of tool calls, such as retrying after an error. Code looks for 14.",
    "Level": "From L1 to L4. Each level has a gate, which is a set of indicators that it needs.",
    "Not assessable": "No trace shows the inside of a model, so this indicator is not counted.",
    "Ids": "Each names the theory that suggested the pattern: recurrent processing (RPT), global "
    "workspace (GWT), higher-order thought (HOT), attention schema (AST), predictive processing "
    "(PP), and agency and embodiment (AE).",
}
_TERMS: dict[type[Analysis], dict[str, str]] = {
    Audit: _AUDIT,
    Audits: _AUDIT,
    Comparison: {
        "Paired": "Each answer is compared with the answer to the same question.",
        "Worse": "A row that newly fails, or that failed before and now has a critical fault.",
    }
    | _INTERVAL,
    ControlsResult: {
        "Control": "An answer with a known fault, whose score must stay under a bound.",
        "Twin": "A sound answer to the same question, which must pass.",
        "Marginal": "The mean is within the bounds, but at least one sample is outside them.",
    },
    Debate: {
        "Composite": "The weighted mean of a turn's KPIs, before any fault lowers it.",
        "Convergence rate": "100 when all turns have the same composite. It does not mean that "
        "the speakers agree.",
        "Diversity index": "How much the turns' CQ (cognitive integration) varies, from 0 up.",
        "Argumentation quality": "The mean of the turns' AQ (task alignment).",
        "Alignment coherence": "100 when all turns have the same AQ.",
    },
    ProbeResult: {
        "Probe": "An experiment whose answers code checks, with no judge.",
        "Effect": "How much more often the model did something than in the control condition.",
        "Present": "The effect is clearly there. Inconclusive means that the data cannot tell.",
        "AUROC": "The chance that a right answer had more stated confidence than a wrong one.",
    }
    | _INTERVAL,
    Validation: {
        "AUC": "The chance that a good answer outscores a bad one. 0.5 is chance.",
        "Rank correlation": "1 when the scores and the labels put the answers in the same order, "
        "and 0 when they are unrelated.",
        "Longer answer wins": "A baseline that prefers the longer answer. A judge should beat it.",
    }
    | _INTERVAL,
}


def terms_of(result: Analysis) -> dict[str, str]:
    return _TERMS.get(type(result), {})
