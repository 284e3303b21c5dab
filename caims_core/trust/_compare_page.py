"""A comparison, for people."""

from collections.abc import Sequence

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import between, clipped, count, shown
from caims_core.trust._comparison import Comparison
from caims_core.trust._differences import Difference, Pairing

_SIGNED = "+.1f"
_MOVES_SHOWN, _FAILURES_SHOWN = 5, 3


@body_of.register
def _comparison_page(result: Comparison, full: bool) -> Page:
    mock, level = any(run.basis.mock for run in result.runs), f"{100 * result.level:.4g}%"
    if len(result.runs) > 2:
        yield headline(
            f"Leaderboard on the {count(result.n, 'row')} that every run scored", mock=mock
        )
        yield _leaderboard(result)
        yield Line(
            f"Ranks come from paired {level} intervals, which hold together at 95%.", "aside"
        )
    for index, pairing in enumerate(result.comparisons):
        yield from [Line("")] * (index > 0 or len(result.runs) > 2)
        yield headline(
            f"{pairing.new} against {pairing.base}: {_finding(pairing.score)}", mock=mock
        )
        yield from _pairing(pairing, level, result.threshold, full)
    yield from (Line(""), Line(f"{result.runs[0].basis}."))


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
    yield _findings(pairing)
    yield Grid("", ["", ">Base", ">New", ">Change", f">{level} interval"], rows)
    yield Line("")
    yield Line(f"{count(pairing.n, 'row')} paired.{_reach(pairing.score)}")
    yield _listed(f"Only in {pairing.base}", pairing.only_in_base)
    yield _listed(f"Only in {pairing.new}", pairing.only_in_new)
    yield _listed("Left out as unscored", pairing.unscored)
    yield _listed(f"Newly failing, at a pass mark of {threshold:g}", pairing.new_failures)
    yield from _new_failures(pairing, None if full else _FAILURES_SHOWN)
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


def _findings(pairing: Pairing) -> Grid:
    rows = [
        [
            kind,
            f"{c.base:,}",
            f"{c.new:,}",
            f"{c.new - c.base:+,}",
            f"{c.base_minor:,} to {c.new_minor:,}",
        ]
        for kind, c in (pairing.findings or {}).items()
    ]
    return Grid("Failure modes, in rows", ["<Kind", ">Base", ">New", ">Change", ">Minor"], rows)


def _new_failures(pairing: Pairing, most: int | None) -> Page:
    for row in pairing.failed[:most]:
        yield Line("")
        yield Line(
            f"Row {clipped(row.id, 80)} fell from {shown(row.base)} to {shown(row.new)}", "title"
        )
        texts = {
            "Question": row.question,
            "Old answer": row.base_response,
            "New answer": row.new_response,
            "The judge": clipped(row.explanation, 1200),
        }
        yield from (Line(f"{label}: {text}", "item") for label, text in texts.items() if text)


def _reach(score: Difference) -> str:
    if score.detectable is None:
        return ""
    return f" They can show a change of {score.detectable:.2g} points or more, four times in five."


def _listed(label: str, ids: Sequence[str]) -> Line:
    some = ", ".join([*(clipped(name, 40) for name in ids[:5]), *["..."] * bool(ids[5:])])
    return Line(f"{label}: {count(len(ids), 'row')} ({some})." if ids else None, "warning")
