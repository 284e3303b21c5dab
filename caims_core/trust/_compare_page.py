"""A comparison, for people."""

from collections.abc import Sequence

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import between, clipped, count, shown
from caims_core._runs.page import left_out, percent
from caims_core.trust._comparison import Comparison
from caims_core.trust._differences import Difference, Pairing
from caims_core.trust._slices import RateChange

_SIGNED = "+.1f"
_MOVES_SHOWN, _FAILURES_SHOWN, _SLICES_SHOWN = 5, 3, 25


@body_of.register
def _comparison_page(result: Comparison, full: bool) -> Page:
    mock, level = any(run.basis.mock for run in result.runs), f"{100 * result.level:.4g}%"
    if len(result.runs) > 2:
        shared = f" on the {count(result.n, 'row')} that every run scored"
        yield headline(f"Leaderboard{shared * result.comparisons[0].paired}", mock=mock)
        yield _leaderboard(result)
        yield Line(f"Ranks come from {level} intervals, which hold together at 95%.", "aside")
    for index, pairing in enumerate(result.comparisons):
        yield from [Line("")] * (index > 0 or len(result.runs) > 2)
        yield headline(
            f"{pairing.new} against {pairing.base}: {_finding(pairing.score)}", mock=mock
        )
        yield from _pairing(pairing, level, result.threshold, full)
    yield from (Line(""), Line(f"{result.runs[0].basis}."))
    if other := result.other_scope:
        yield from (Line(""), *_comparison_page(other, full))
        yield from (Line(one, "warning") for one in other.caveats if one not in result.caveats)


def _leaderboard(result: Comparison) -> Grid:
    rows = [
        [
            *(str(run.rank), run.name, shown(run.mean), between(run.ci_low, run.ci_high)),
            *(f"{run.scored:,} of {run.rows:,}", ", ".join(run.ahead_of) or "-"),
        ]
        for run in sorted(result.runs, key=lambda run: -run.mean)
    ]
    return Grid("", [">Rank", "Run", ">Proxy score", ">95% interval", ">Scored", "Ahead of"], rows)


def _finding(score: Difference) -> str:
    change = f"{score.diff:{_SIGNED}} in proxy score"
    if score.ci_low is None or score.ci_high is None:
        return f"{change}, with no interval ({score.reason})"
    way = "higher" if score.ci_low > 0 else "lower" if score.ci_high < 0 else None
    return f"{change}, {f'{way} beyond noise' if way else 'which noise could explain'}"


def _pairing(pairing: Pairing, level: str, threshold: float, full: bool) -> Page:
    figures = {"Score": pairing.score} | {key.upper(): kpi for key, kpi in pairing.kpis.items()}
    figures |= pairing.subscores
    rows = [
        [
            name,
            shown(d.base),
            shown(d.new),
            shown(d.diff, _SIGNED),
            between(d.ci_low, d.ci_high, _SIGNED),
        ]
        for name, d in figures.items()
    ]
    yield from _pass_rates(pairing)
    yield from _slices(pairing)
    yield _findings(pairing)
    yield from _worse_rows(pairing, full)
    yield Grid("Mean scores", ["", ">Base", ">New", ">Change", f">{level} interval"], rows)
    yield Line("")
    what = f"{count(pairing.n, 'row')} paired." if pairing.paired else "The rows are not paired."
    yield Line(f"{what}{_reach(pairing.score)}")
    yield _listed(f"Only in {pairing.base}", pairing.only_in_base)
    yield _listed(f"Only in {pairing.new}", pairing.only_in_new)
    yield _listed("Left out as unscored", pairing.unscored)
    yield _listed(f"Newly failing, at a pass mark of {threshold:g}", pairing.new_failures)
    moves = [
        [
            clipped(m.id, 40),
            shown(m.base),
            shown(m.new),
            shown(m.new - m.base, _SIGNED),
            clipped(m.question, 50),
        ]
        for m in pairing.moved[:_MOVES_SHOWN]
    ]
    yield Grid("Moved most", ["Row", ">Base", ">New", ">Change", "Question"], moves)


def _share(passed: int, rows: int) -> str:
    return f"{percent(passed / rows)} ({passed:,} of {rows:,})" if rows else "no rows"


def _points(rates: RateChange) -> list[str]:
    change, low, high = (100 * value for value in rates.with_interval())
    return ["-", "-"] if rates.change is None else [f"{change:+.1f}", between(low, high, _SIGNED)]


def _pass_rates(pairing: Pairing) -> Page:
    if (rates := pairing.pass_rate) is None:  # as saved before 0.3
        return
    change, interval = _points(rates)
    yield Line(
        f"The pass rate went from {_share(rates.base_passed, rates.base_rows)} to "
        f"{_share(rates.new_passed, rates.new_rows)}: {change} points (95% interval {interval})."
    )
    if pairing.paired:
        yield Line(f"Rows that are worse: {len(pairing.worse):,}. Better: {len(pairing.better):,}.")
    fell = [
        f"{one.field} {one.value}" for one in (*pairing.slices, *pairing.found_slices) if one.fell
    ]
    yield Line(f"Fell beyond chance: {clipped(', '.join(fell), 300)}." if fell else None, "bad")


def _slices(pairing: Pairing) -> Page:
    slices = (*pairing.slices, *pairing.found_slices)
    moved = [one for one in slices if one.change or len(slices) <= _SLICES_SHOWN]
    rows = [
        [
            f"{one.field} {clipped(one.value, 40)}",
            _share(one.base_passed, one.base_rows),
            _share(one.new_passed, one.new_rows),
            *_points(one),
            "fell" if one.fell else "too small" if one.too_small else "",
        ]
        for one in moved[:_SLICES_SHOWN]
    ]
    title = "Pass rate by group" if pairing.slices else "Groups that fell beyond chance"
    yield Grid(title, ["Group", ">Base", ">New", ">Points", ">95% interval", "<Test"], rows)
    yield left_out(len(slices) - len(rows))
    if small := [f"{one.field} {one.value}" for one in slices if one.too_small]:
        yield Line(f"Too small to tell a fall from chance: {clipped(', '.join(small), 300)}.")


def _findings(pairing: Pairing) -> Grid:
    changes, rates = (pairing.findings or {}).items(), pairing.pass_rate
    if rates and not pairing.paired:
        shares = [
            [kind, _share(c.base, rates.base_rows), _share(c.new, rates.new_rows)]
            for kind, c in changes
        ]
        return Grid("Failure modes, as shares of the rows", ["<Kind", ">Base", ">New"], shares)
    rows = [
        [
            *(kind, f"{c.base:,}", f"{c.new:,}", f"{c.new - c.base:+,}"),
            f"{c.base_minor:,} to {c.new_minor:,}",
        ]
        for kind, c in changes
    ]
    return Grid("Failure modes, in rows", ["<Kind", ">Base", ">New", ">Change", ">Minor"], rows)


def _worse_rows(pairing: Pairing, full: bool) -> Page:
    for row in (chosen := pairing.failed[: None if full else _FAILURES_SHOWN]):
        name = clipped(row.id, 80) + f" ({clipped(row.group, 60)})" * bool(row.group)
        yield Line("")
        yield Line(f"Row {name} fell from {shown(row.base)} to {shown(row.new)}", "title")
        texts = {
            "Question": row.question,
            "Old answer": row.base_response,
            "New answer": row.new_response,
            "The judge": row.explanation if full else clipped(row.explanation, 1200),
        }
        yield from (Line(f"{label}: {text}", "item") for label, text in texts.items() if text)
    if chosen and (rest := len(pairing.worse or pairing.new_failures) - len(chosen)):
        yield Line(f"Worse rows that are left out here: {rest:,}. The JSON has their ids.", "aside")


def _reach(score: Difference) -> str:
    if score.detectable is None:
        return ""
    return f" They can show a change of {score.detectable:.2g} points or more, four times in five."


def _listed(label: str, ids: Sequence[str]) -> Line:
    some = ", ".join([*(clipped(name, 40) for name in ids[:5]), *["..."] * bool(ids[5:])])
    return Line(f"{label}: {count(len(ids), 'row')} ({some})." if ids else None, "warning")
