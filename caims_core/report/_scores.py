"""The section for a run of verdicts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from caims_core._base.errors import ConfigError, InputError
from caims_core._base.page import Line, Page, headline
from caims_core._base.statistics import Estimate
from caims_core._base.words import between, count, shown
from caims_core._judge import wording
from caims_core._judge.arithmetic import Scoring, band_of
from caims_core._judge.parts import DISCLAIMER
from caims_core._judge.redaction import without_text
from caims_core._judge.verdict import Verdict, differences
from caims_core._runs.groups import USUAL_GROUPS, group_of, usual_groups
from caims_core._runs.page import (
    failure_modes,
    failure_modes_by,
    failures_grid,
    groups_grid,
    limiting_kpis,
    pass_rate_lines,
    summary_caveats,
)
from caims_core._runs.summary import Means, Summary
from caims_core.report import _charts as charts
from caims_core.report._rows import MOST_ROWS, Table
from caims_core.report._templates import Section

_MOST_TIMELINES, _MOST_GROUPS, _BINS = 12, 20, 10


class ScoresSection:
    """Takes verdicts one at a time, and keeps only the weakest, however many there are."""

    def __init__(self, name: str, first: Verdict, group_by: str | None, no_text: bool) -> None:
        self.first, self._no_text = first, no_text
        self.name, self.summary, self._named = name, Summary(), group_by
        self._bins = [0] * _BINS
        self._table = Table(most=MOST_ROWS)
        self._groups: dict[str, dict[str, Means]] = {
            field: defaultdict(Means) for field in ([group_by] if group_by else USUAL_GROUPS)
        }
        self._turns: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)

    def add(self, verdict: Verdict) -> None:
        shown = without_text(verdict, metadata=self._groups) if self._no_text else verdict
        self._add(shown, self._group(verdict, shown))

    def _group(self, verdict: Verdict, shown: Verdict) -> dict[str, str]:
        own = (
            {self._named: group_of(verdict, self._named)} if self._named else usual_groups(verdict)
        )
        for field, name in own.items():
            self._groups[field][name].add(shown)
        return own

    def _add(self, verdict: Verdict, groups: dict[str, str]) -> None:
        first = self.summary.first or verdict
        if found := differences(first.provenance, verdict.provenance):
            raise InputError(
                f"Rows of {self.name} differ in {found[0]}. Give each kind its own file."
            )
        self.summary.add(verdict)
        if verdict.score is not None:
            self._bins[min(int(verdict.score * _BINS / 100), _BINS - 1)] += 1
        self._table.add(verdict, groups)
        if (asked := verdict.interaction) and asked.conversation_id and asked.turn is not None:
            name = asked.conversation_id
            while asked.turn in self._turns[name]:  # two models' conversations with one id
                name += "'"
            self._turns[name][asked.turn] = charts.turn_point(asked.turn, verdict)

    def section(self) -> Section:
        summary, rules = self.summary, self.first.provenance.scoring
        caveats = summary_caveats(summary)
        if skipped := summary.skipped.rows:
            caveats.append(f"{count(skipped, 'invalid row')} skipped.")
        section = Section(
            self.name, DISCLAIMER, caveats, self.first.provenance.mock, list(self._lead())
        )
        means = {key: mean for key in rules.kpis if (mean := summary.estimate(key))}
        section.gauges = gauges(rules, means)
        counted = {key.upper(): mean.mean for key, mean in means.items() if rules.kpis[key].weight}
        section.charts += [charts.radar(counted)] if len(counted) >= 3 else []
        section.charts += [charts.histogram(self._bins)] if summary.scored > 1 else []
        group_by = self._add_groups(section)
        self._add_timelines(section)
        section.body += self._details()
        section.table = self._table.data(group_by)
        return section

    def _lead(self) -> Page:
        summary, mock = self.summary, self.first.provenance.mock
        scored = f"{summary.scored:,} of {summary.rows:,} scored"
        yield from (*pass_rate_lines(summary), *failure_modes(summary.outcomes))
        yield limiting_kpis(summary)
        if (score := summary.estimate()) is None:
            yield headline(f"No mean: {scored}", mock=mock)
        else:
            yield headline(
                f"Mean proxy score {shown(score.mean)} of 100 ({band_of(score.mean)})", mock=mock
            )
            interval = (
                "" if score.low is None else f"95% interval {between(score.low, score.high)}, "
            )
            yield Line(f"{interval}{scored}.")
            if limited := summary.limited.total():
                yield Line(
                    f"A fault or a weak KPI lowered the score of {count(limited, 'row')}, so the "
                    "mean score is less than the weighted mean of the KPIs."
                )
        origin = f"Judge {wording.judge_names(self.first)}, rubric {self.first.provenance.rubric}"
        paid = f"{count(summary.usage.calls, 'call')}, {summary.spending()}"
        cut = f" The judge read only part of {count(summary.truncated, 'long row')}."
        yield Line(f"{origin}: {paid}.{cut * bool(summary.truncated)}", "aside")

    def _details(self) -> Page:
        summary = self.summary
        yield failures_grid(summary)
        tallies: dict[str, Counter[str]] = {
            "Alerts": summary.alerts,
            "References": summary.citations,
            "Tones": summary.tones,
        }
        yield from (Line(wording.tally(label, counts)) for label, counts in tallies.items())
        if summary.rows > MOST_ROWS:
            yield Line(
                f"The figures cover all {summary.rows:,} rows. The table holds the {MOST_ROWS:,} "
                "weakest, unscored ones first.",
                "warning",
            )

    def _add_groups(self, section: Section) -> str | None:
        """Return the field that the rows are grouped by."""
        if self._named and list(self._groups[self._named]) == ["(none)"]:
            raise ConfigError(f"No row of {self.name} has the field {self._named!r} to group by.")
        for field, groups in self._groups.items():
            if len(groups) > 1 and (self._named or len(groups) <= _MOST_GROUPS):
                section.charts += means_chart(f"By {field}", groups)
                section.body.append(groups_grid(field, groups, self.first.provenance.scoring))
                section.body.append(failure_modes_by(field, groups))
                return field
        return None

    def _add_timelines(self, section: Section) -> None:
        def urgency(name: str) -> tuple[int, float]:
            turns = self._turns[name].values()
            return -sum(turn["drift"] for turn in turns), min(turn["score"] or 0 for turn in turns)

        names = sorted((name for name, turns in self._turns.items() if len(turns) > 1), key=urgency)
        for name in names[:_MOST_TIMELINES]:
            section.timelines.append(
                charts.timeline(name, [turn for _, turn in sorted(self._turns[name].items())])
            )
        if names[_MOST_TIMELINES:]:
            section.timelines_note = f"These are the {_MOST_TIMELINES} weakest of {len(names):,}."


def sections_by_scope(
    name: str, verdicts: Iterable[Verdict], group_by: str | None, no_text: bool
) -> list[ScoresSection]:
    scopes: dict[str, ScoresSection] = {}
    for verdict in verdicts:
        if not isinstance(verdict, Verdict):
            raise InputError(f"A report takes verdicts or a result, not {type(verdict).__name__}.")
        if (scope := verdict.provenance.scope) not in scopes:
            scopes[scope] = ScoresSection(name, verdict, group_by, no_text)
        scopes[scope].add(verdict)
    if not scopes:
        raise InputError(f"{name} has no verdicts to report.")
    if len(scopes) > 1 and "conversation" in scopes:
        scopes["conversation"].name += " (whole conversations)"
    return list(scopes.values())


def means_chart(title: str, groups: Mapping[str, Means]) -> list[charts.Chart]:
    rows = [
        charts.Range(name, m.mean, m.low, m.high)
        for name, group in groups.items()
        if (m := group.estimate())
    ]
    shown_rows = sorted(rows, key=lambda row: row.value)[:_MOST_GROUPS]
    title += f", the {_MOST_GROUPS} weakest" * (len(rows) > _MOST_GROUPS)
    return (
        [charts.ranges(title, shown_rows, "Mean proxy score, with its 95% interval", (0, 100))]
        if rows
        else []
    )


def gauges(rules: Scoring, means: Mapping[str, Estimate]) -> list[dict[str, Any]]:
    """Those that do not count come last."""
    return [
        {
            "key": key.upper(),
            "label": rules.kpis[key].label,
            "counts": bool(rules.kpis[key].weight),
            "value": mean.mean,
            "interval": "" if mean.low is None else f"({between(mean.low, mean.high)})",
            "gate": rules.gate if key in rules.gating_keys() else 0,
        }
        for key, mean in sorted(means.items(), key=lambda one: not rules.kpis[one[0]].weight)
    ]
