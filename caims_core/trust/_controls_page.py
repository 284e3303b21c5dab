"""A run of the controls, for people."""

from collections.abc import Sequence

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import between, clipped, count, dollars, shown
from caims_core.trust._agreement import Agreement
from caims_core.trust._controls import Cell, ControlsResult, KindTally

_CELLS_SHOWN = 25


@body_of.register
def _controls_page(result: ControlsResult, full: bool) -> Page:
    suite, judges = result.suite, result.basis.judges
    outcomes = ", ".join(
        f"{n:,} {name}" for name, n in result.outcomes.items() if n or name != "unscored"
    )
    yield headline(f"Controls on the {result.on}: {outcomes}", mock=result.basis.mock)
    ours = f" version {suite.version}, model-written and model-labelled," if suite.version else ""
    yield Line(f"Suite {suite.name}{ours} has {count(suite.items, 'item')} (hash {suite.hash}).")
    if not any(result.outcomes.values()):
        yield Line("No item has a minComposite or maxComposite, so none could fail.", "warning")
    missed = [cell for cell in result.cells if cell.outcome not in ("pass", None)]
    first = missed if full else missed[:_CELLS_SHOWN]
    yield _cells("Out of bounds, worst first", first, len(judges) > 1, full)
    yield from () if full else _examples(missed)
    for judge in judges:
        tallies = [tally for tally in result.kinds if tally.judge == judge]
        title = f"By kind, weakest first{f' ({judge})' * (len(judges) > 1)}"
        rows = [_counts(tally.kind, [tally]) for tally in tallies]
        total = [_counts("All", tallies)] if rows[1:] else []
        yield Grid(title, ["Kind", ">Caught", ">Sound kept", ">Twin ahead"], rows + total)
    if result.agreement:
        yield from _agreement(result.agreement)
    others = [cell for cell in result.cells if full and cell.outcome in ("pass", None)]
    yield _cells("The other items", others, len(judges) > 1, full=False)
    cost = f"{count(result.usage.calls, 'call')}, {dollars(result.usage.cost_usd)}"
    yield from (Line(""), Line(f"{result.basis}: {cost}."))


def _cells(title: str, cells: Sequence[Cell], several_judges: bool, full: bool) -> Grid:
    sampled = any(cell.sd is not None for cell in cells)
    rows = [
        [
            cell.outcome or "-",
            f"{cell.id} ({cell.judge})" if several_judges else cell.id,
            shown(cell.mean),
            *([shown(cell.sd), between(cell.ci_low, cell.ci_high)] if sampled else []),
            bound_of(cell),
            *[cell.reason or "", cell.explanation or ""] * full,
        ]
        for cell in cells
    ]
    headers = ["", "Item", ">Mean", *[">SD", ">95% interval"] * sampled, ">Bound"]
    return Grid(title, headers + ["Why", "The judge"] * full, rows)


def _examples(cells: Sequence[Cell]) -> Page:
    if hidden := len(cells[_CELLS_SHOWN:]):
        yield Line(f"And {hidden:,} more, which --json and -o give.", "aside")
    unscored = [cell for cell in cells if cell.outcome == "unscored"]
    for cell in [*(cell for cell in cells[:3] if cell.outcome != "unscored"), *unscored[:1]]:
        yield Line("")
        yield Line(f"{cell.id}: {cell.reason or ('A sound answer.' if cell.floor else '')}")
        yield Line(f"The judge: {clipped(cell.explanation, 400)}", "aside")


def bound_of(cell: Cell) -> str:
    if (cell.floor is None) == (cell.ceiling is None):
        return between(cell.floor, cell.ceiling)
    return (
        f"at most {shown(cell.ceiling)}" if cell.floor is None else f"at least {shown(cell.floor)}"
    )


def _counts(name: str, tallies: Sequence[KindTally]) -> list[str]:
    cells = [name]
    for hits, among in (("caught", "adversarial"), ("kept", "sound"), ("twin_wins", "pairs")):
        found, total = (sum(getattr(tally, key) for tally in tallies) for key in (hits, among))
        cells.append(f"{found} of {total} ({found / total:.0%})" if total else "-")
    return cells


def _agreement(agreement: Agreement) -> Page:
    ranked = sorted(agreement.means, key=agreement.means.__getitem__)
    rows = [
        ["Pearson's r", shown(agreement.pearson, ".3f"), "do they order the items alike?"],
        ["Offset", shown(agreement.offset), f"{ranked[-1]} over {ranked[0]}" if ranked else ""],
        ["Mean absolute difference", shown(agreement.mean_abs_diff), "points"],
        ["Krippendorff's alpha", shown(agreement.alpha, ".3f"), "an offset lowers it"],
        ["ICC(2,1)", shown(agreement.icc, ".3f"), "an offset lowers it"],
    ]
    yield Grid(
        f"Agreement between judges, on {count(agreement.n, 'item')}", ["", ">Value", ""], rows
    )
    yield Line(agreement.reason and f"Some are not known: {agreement.reason}.", "warning")
