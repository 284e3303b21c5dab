"""Runs a control suite, and tallies each judge's readings of each control."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from math import sqrt
from statistics import fmean, stdev
from typing import Any, Literal, get_args

from caims_core._base.errors import ConfigError
from caims_core._base.statistics import t_quantile
from caims_core._base.threads import called_on_loop, in_thread
from caims_core._base.values import Saved
from caims_core._judge.missing import NO_JUDGE, gap_in, lacking
from caims_core._judge.scorer import Scorer
from caims_core._judge.verdict import Verdict
from caims_core._models.protocol import Usage, total_usage
from caims_core._runs.analysis import Basis, JudgedAnalysis, basis_of, caveats_of
from caims_core._runs.limits import Check
from caims_core.trust._agreement import Agreement, agreement_of
from caims_core.trust._suite import Control, ControlSuite, interactions_in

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


_OUTCOMES = ("fail", "unscored", "marginal", "pass")


class SuiteRecord(Saved):
    name: str
    version: int | None
    hash: str
    items: int


class ControlsResult(JudgedAnalysis):
    """How each judge did on each control. Every figure is a behavioural proxy from 0 to 100."""

    kind: Literal["controls"] = "controls"
    suite: SuiteRecord
    on: On
    """The number that the bounds and the agreement were applied to."""
    basis: Basis
    outcomes: dict[str, int]
    """How many cells pass, are marginal, fail, or are unscored."""
    cells: tuple[Cell, ...]
    """Failures first, the furthest out of bounds before the rest."""
    kinds: tuple[KindTally, ...]
    agreement: Agreement | None
    """None with one judge."""
    usage: Usage


def run_controls(
    suite: ControlSuite,
    scorer: Scorer | None = None,
    *,
    on: On = "score",
    on_progress: Callable[[int, int], None] | None = None,
) -> ControlsResult:
    """Score every control with each of the scorer's judges and samples.

    Args:
        suite: From ``caims_evals.load_controls``, or built by hand.
        scorer: None takes the judges from the settings.
        on: Whether the bounds apply to the score or to the composite.
        on_progress: Is given the number of items done, and of all items.
    """
    check_on(on)
    verdicts = []
    for verdict in (scorer or Scorer()).score_many(interactions_in(suite)):
        verdicts.append(verdict)
        if on_progress is not None:
            on_progress(len(verdicts), len(suite.items))
    return result_of(suite, verdicts, on)


async def run_controls_async(
    suite: ControlSuite,
    scorer: Scorer | None = None,
    *,
    on: On = "score",
    on_progress: Callable[[int, int], None] | None = None,
) -> ControlsResult:
    """As `run_controls`, under asyncio or trio."""
    told = called_on_loop(on_progress)
    return await in_thread(partial(run_controls, suite, scorer, on=on, on_progress=told))


def check_on(on: object) -> None:
    if on not in get_args(On):
        raise ConfigError(f"on cannot be {on!r}. Use score or composite.")


def result_of(suite: ControlSuite, verdicts: Sequence[Verdict], on: On) -> ControlsResult:
    pairs = zip(suite.items, verdicts, strict=True)
    cells = [cell for item, verdict in pairs for cell in cells_of(item, verdict, on)]
    means: dict[str, dict[str, float]] = defaultdict(dict)
    for cell in cells:
        if cell.mean is not None:
            means[cell.id][cell.judge] = cell.mean
    basis, outcomes = basis_of(verdicts[0]), Counter(cell.outcome for cell in cells)
    caveats = caveats_of(verdicts)
    if lost := sum(len(verdict.failures) for verdict in verdicts):
        caveats.append(f"Readings lost to the judge's failures: {lost:,}.")
    return ControlsResult(
        suite=SuiteRecord(
            name=suite.name, version=suite.version, hash=suite.hash, items=len(verdicts)
        ),
        on=on,
        basis=basis,
        outcomes={outcome: outcomes[outcome] for outcome in reversed(_OUTCOMES)},  # type: ignore[index]
        cells=tuple(sorted(cells, key=_worst_first)),
        kinds=tuple(tally_by_kind(cells)),
        agreement=agreement_of(list(means.values()), basis.judges) if basis.judges[1:] else None,
        usage=total_usage(verdict.usage for verdict in verdicts),
        caveats=tuple(caveats),
    )


def checks_of(result: ControlsResult) -> list[Check]:
    failed, unscored = result.outcomes["fail"], result.outcomes["unscored"]
    checks = [Check(not failed, f"Controls out of bounds: {failed:,} of {len(result.cells):,}.")]
    lost = Check(False, f"Controls unscored: {unscored:,}, so the exit code is 3.", True)
    return checks + [lost] * bool(unscored)


def _worst_first(cell: Cell) -> tuple[int, float]:
    mean, ceiling = cell.mean or 0, 100 if cell.ceiling is None else cell.ceiling
    return (*_OUTCOMES, None).index(cell.outcome), min(ceiling - mean, mean - (cell.floor or 0))
