"""Runs a control suite."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Literal, get_args

from caims_core._base.bridge import run_sync
from caims_core._base.errors import ConfigError
from caims_core._base.values import Saved
from caims_core._engine.scorer import Scorer
from caims_core._models.protocol import Usage, total_usage
from caims_core._scoring.analysis import Basis, JudgedAnalysis, basis_of, caveats_of
from caims_core._scoring.limits import Check
from caims_core._scoring.verdict import Verdict
from caims_core.trust._agreement import Agreement, agreement_of
from caims_core.trust._cells import Cell, KindTally, On, cells_of, tally_by_kind
from caims_core.trust._suite import ControlSuite, interactions_in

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
    return run_sync(partial(run_controls_async, suite, scorer, on=on, on_progress=on_progress))


async def run_controls_async(
    suite: ControlSuite,
    scorer: Scorer | None = None,
    *,
    on: On = "score",
    on_progress: Callable[[int, int], None] | None = None,
) -> ControlsResult:
    """As `run_controls`, under asyncio or trio."""
    check_on(on)
    run, done, verdicts = (scorer or Scorer()).__caims_run__(), count(1), list[Verdict]()
    if on_progress is not None:
        run.on_progress = lambda verdict: on_progress(next(done), len(suite.items))
    await run.stream(interactions_in(suite), verdicts.append)
    return result_of(suite, verdicts, on)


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
