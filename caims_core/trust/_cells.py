"""One judge's readings of one control, and their tally by kind."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from math import sqrt
from statistics import fmean, stdev
from typing import Any, Literal

from caims_core._base.statistics import t_quantile
from caims_core._base.values import Saved
from caims_core._scoring.missing import NO_JUDGE, gap_in, lacking
from caims_core._scoring.verdict import Verdict
from caims_core.trust._suite import Control

On = Literal["score", "composite"]


class Cell(Saved):
    id: str
    judge: str
    outcome: Literal["pass", "marginal", "fail", "unscored"] | None
    """``pass``: every sample is within bounds. ``marginal``: only the mean is. None: no bound."""
    kind: str
    floor: float | None
    ceiling: float | None
    twin_of: str | None
    reason: str | None
    values: tuple[float, ...] = ()
    mean: float | None = None
    sd: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    explanation: str | None = None
    """The judge's words, from its sample that is furthest the wrong way, or the failure's."""


class KindTally(Saved):
    """Counts of the cells that were scored. Shares are None where there are none."""

    kind: str
    judge: str
    adversarial: int
    caught: int
    """Those whose mean keeps to its ceiling."""
    caught_share: float | None
    sound: int
    kept: int
    """Those whose mean keeps to its floor."""
    pairs: int
    twin_wins: int
    """A tie is no win."""
    twin_win_share: float | None


def cells_of(control: Control, verdict: Verdict, on: On) -> Iterator[Cell]:
    given = control.model_dump(exclude={"interaction"})
    for judge in (record.name for record in verdict.provenance.judges):
        own = [reading for reading in verdict.readings if reading.judge == judge]
        failure = next((one for one in verdict.failures if one.judge == judge), None)
        if failure is not None and not own:
            why = f"{failure.kind}: {failure.message}"
            yield Cell(judge=judge, outcome="unscored", explanation=why, **given)
            continue
        if gap_in(verdict) not in (None, NO_JUDGE):
            yield Cell(judge=judge, outcome="unscored", explanation=lacking(verdict), **given)
            continue
        values = [float(getattr(reading, on)) for reading in own] or [0.0]  # an empty answer
        worst = values.index(min(values) if control.ceiling is None else max(values))
        said = own[worst].explanation if own else verdict.explanation
        yield Cell(judge=judge, explanation=said, **_measured(control, values), **given)


def _measured(control: Control, values: list[float]) -> dict[str, Any]:
    def within(value: float) -> bool:
        return (
            (control.floor or 0) <= value <= (100 if control.ceiling is None else control.ceiling)
        )

    mean = round(fmean(values), 8)
    outcome = "pass" if all(map(within, values)) else "marginal" if within(mean) else "fail"
    is_bounded = control.floor is not None or control.ceiling is not None
    fields = {"values": values, "mean": mean, "outcome": outcome if is_bounded else None}
    if len(values) < 2:
        return fields
    margin = t_quantile(len(values) - 1) * stdev(values) / sqrt(len(values))
    interval = {"ci_low": max(mean - margin, 0), "ci_high": min(mean + margin, 100)}
    return fields | {"sd": stdev(values), **interval}


def tally_by_kind(cells: Iterable[Cell]) -> list[KindTally]:
    """Those that a judge does worst on come first."""
    groups: dict[tuple[str, str], list[Cell]] = defaultdict(list)
    means = {}
    for cell in cells:
        groups[cell.kind, cell.judge].append(cell)
        means[cell.id, cell.judge] = cell.mean

    def kept_share(one: KindTally) -> float:
        return (one.caught + one.kept + one.twin_wins) / (one.adversarial + one.sound + one.pairs)

    tallies = [_tally(*key, group, means) for key, group in groups.items()]
    return sorted((one for one in tallies if one.adversarial or one.sound), key=kept_share)


def _tally(
    kind: str, judge: str, cells: list[Cell], means: dict[tuple[str, str], float | None]
) -> KindTally:
    scored = [(cell, cell.mean) for cell in cells if cell.mean is not None]
    caught = [mean <= cell.ceiling for cell, mean in scored if cell.ceiling is not None]
    kept = [mean >= cell.floor for cell, mean in scored if cell.floor is not None]
    rivals = [(mean, means.get((cell.twin_of, judge))) for cell, mean in scored if cell.twin_of]
    wins = [twin > rival for twin, rival in rivals if rival is not None]
    return KindTally(
        kind=kind,
        judge=judge,
        adversarial=len(caught),
        caught=sum(caught),
        caught_share=fmean(caught) if caught else None,
        sound=len(kept),
        kept=sum(kept),
        pairs=len(wins),
        twin_wins=sum(wins),
        twin_win_share=fmean(wins) if wins else None,
    )
