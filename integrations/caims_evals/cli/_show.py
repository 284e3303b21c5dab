"""A verdict, or the summary of a run, for people."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from rich.console import Console
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from caims_core import DISCLAIMER, Verdict
from caims_core._base import Estimate, Line, count, number, one_line
from caims_core._judge import band_of, wording
from caims_core._runs import (
    Check,
    Means,
    Summary,
    failure_modes,
    failure_modes_by,
    groups_grid,
    pass_rate_lines,
    summary_caveats,
)
from caims_evals.cli._page import outcome_lines, show
from caims_evals.cli._terminal import bar, colour, console, lines

_ALERTS_TOLD_ELSEWHERE = {"truncated", "partial"}


def show_run(
    summary: Summary,
    groups: tuple[str, Mapping[str, Means]] | None,
    remarks: Iterable[str],
    checks: Sequence[Check],
) -> None:
    if (sample := summary.first) is None:
        return
    out = console()
    if summary.rows == 1:
        _show_verdict(sample, out)
    else:
        if summary.scored:
            modes = list(failure_modes(summary.outcomes))
            by_group = [failure_modes_by(*groups)] if groups else []
            show([*pass_rate_lines(summary), *modes, *by_group, Line("")])
        _show_means(summary, sample, out)
        if groups:
            show([groups_grid(*groups, sample.provenance.scoring)])
        _show_details(summary, out)
    lines(out, remarks, "yellow")
    _show_footer(summary, sample, out)
    show(outcome_lines(checks))


def _show_verdict(verdict: Verdict, out: Console) -> None:
    if verdict.score is None:
        out.print(_mock(verdict) + Text("Unscored: no judge gave a usable reading.", "bold red"))
    else:
        out.print(_mock(verdict) + _headline("Proxy score", verdict.score), end="\n\n")
        out.print(
            _kpi_table(verdict, {k: Estimate(v, None, None) for k, v in verdict.kpis.items()}, out)
        )
    out.print()
    lines(out, [*wording.reasons(verdict), *wording.details(verdict)])
    lines(out, wording.failure_sentences(verdict), "red")
    lines(out, (f"{a.level.capitalize()}: {a.message}" for a in verdict.alerts), "yellow")


def _show_means(summary: Summary, sample: Verdict, out: Console) -> None:
    scored = f"{summary.scored:,} of {summary.rows:,} scored"
    if (score := summary.estimate()) is None:
        out.print(_mock(sample) + Text(f"No mean: {scored}.", "bold red"))
    else:
        details = ", ".join(filter(None, [interval(score, "95% interval "), scored]))
        out.print(_mock(sample) + _headline("Mean proxy score", score.mean) + f", {details}\n")
        kpis = {key: summary.estimate(key) for key in sample.provenance.scoring.kpis}
        out.print(_kpi_table(sample, {key: kpi for key, kpi in kpis.items() if kpi}, out))


def _show_details(summary: Summary, out: Console) -> None:
    if summary.weakest:
        out.print("\nWeakest rows", style="bold")
    for verdict in summary.weakest:
        _show_row(verdict, out)
    out.print()
    bands = Counter({band: summary.bands[band] for band in ("high", "moderate", "low", "minimal")})
    alerts = Counter({k: n for k, n in summary.alerts.items() if k not in _ALERTS_TOLD_ELSEWHERE})
    lines(
        out,
        [
            wording.tally("Bands", bands),
            wording.tally("Alerts", alerts),
            wording.tally("References", summary.citations),
        ],
    )
    if rated := summary.tones.total():
        emq = f"Mean EmQ {number(summary.emq / rated)} over {count(rated, 'row')}"
        lines(out, [wording.tally(emq, summary.tones)])
    cut = f"{count(summary.truncated, 'row')} cut for length."
    lines(out, [cut], "yellow" if summary.truncated else "")
    if summary.failures:
        lost = f"{summary.unscored:,} unscored, {summary.partial:,} scored from fewer readings."
        lines(out, [f"Failures: {lost}"], "bold red")
        for kind, rows in summary.failures.most_common():
            example = f"{kind}, {count(rows, 'row')}. First, {summary.failure_examples[kind]}"
            out.print(Padding(Text(one_line(example), "red"), (0, 0, 0, 2), expand=False))


def _show_row(verdict: Verdict, out: Console) -> None:
    score = verdict.score or 0
    question = one_line(verdict.interaction.question[:300]) if verdict.interaction else ""
    title = Text.assemble(
        (f"{number(score):>6}", f"bold {colour(score)}"),
        (f"  {one_line(verdict.id)}", "bold"),
        (f"  {question}", "dim"),
    )
    out.print(title, no_wrap=True, overflow="crop" if out.options.ascii_only else "ellipsis")
    reasons = [*wording.reasons(verdict), *wording.citation_sentences(verdict)]
    for reason in reasons or [verdict.explanation or ""]:
        out.print(Padding(one_line(reason), (0, 0, 0, 8), expand=False))


def _show_footer(summary: Summary, sample: Verdict, out: Console) -> None:
    usage = summary.usage
    paid = [count(usage.calls, "call")]
    if usage.input_tokens and usage.output_tokens is not None:
        paid.append(f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out")
    paid.append(summary.spending())
    if summary.cached:
        paid.append(f"{count(summary.cached, 'reading')} from the cache")
    origin = f"Judge {wording.judge_names(sample)}, rubric {sample.provenance.rubric}"
    out.print()
    lines(out, [f"{origin}: {', '.join(paid)}."])
    lines(out, summary_caveats(summary), "yellow")
    lines(out, [DISCLAIMER], "dim")


def _kpi_table(verdict: Verdict, kpis: dict[str, Estimate], out: Console) -> Table:
    table = Table.grid(padding=(0, 2))
    for justify in ("left", "left", "left", "right", "left"):
        table.add_column(justify=justify)
    for key, kpi in kpis.items():
        rules = verdict.provenance.scoring.kpis[key]
        remark = [interval(kpi), "" if rules.weight else "not counted"]
        table.add_row(
            f"  {key.upper()}",
            one_line(rules.label),
            bar(kpi.mean, out),
            number(kpi.mean),
            Text(", ".join(filter(None, remark)), "dim"),
        )
    return table


def interval(estimate: Estimate, label: str = "") -> str:
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{label}{number(estimate.low)} to {number(estimate.high)}"


def _headline(label: str, score: float) -> Text:
    figure = (f"{number(score)} of 100 ({band_of(score)})", f"bold {colour(score)}")
    return Text.assemble((f"{label} ", "bold"), figure)


def _mock(verdict: Verdict) -> Text:
    return (
        Text.assemble((" MOCK ", "bold reverse yellow"), " ") if verdict.provenance.mock else Text()
    )
