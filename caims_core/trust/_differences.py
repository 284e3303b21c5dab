"""The paired difference between two runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from caims_core._base.statistics import FEWEST, t_quantile, too_few
from caims_core._base.values import Saved
from caims_core._scoring.moments import Moments
from caims_core.trust._runs import Run

_POWER = 0.8
_MOVES_KEPT = 10


class Difference(Saved):
    """New minus base, over the rows that both scored."""

    base: float
    new: float
    diff: float
    ci_low: float | None = None
    ci_high: float | None = None
    detectable: float | None = None
    """The smallest true change that these rows would show four times in five."""
    reason: str | None = None
    """Why there is no interval."""


class Move(Saved):
    id: str
    base: float
    new: float
    question: str
    explanation: str | None
    """What the judge said of the new answer."""


class Pairing(Saved):
    base: str
    new: str
    n: int
    """The rows that both runs scored."""
    score: Difference
    kpis: dict[str, Difference]
    moved: tuple[Move, ...]
    """The rows whose score changed most, either way."""
    new_failures: tuple[str, ...]
    """The ids that reach the threshold in the base run and not in the new one."""
    only_in_base: tuple[str, ...]
    only_in_new: tuple[str, ...]
    unscored: tuple[str, ...]
    """The ids that both runs have, but not both scored."""


def pairing_of(base: Run, new: Run, ids: Sequence[str], level: float, threshold: float) -> Pairing:
    def scores(name: str) -> tuple[float, float]:
        return base.scored[name].figures["score"], new.scored[name].figures["score"]

    shared = [name for name in base.scored if name in new.scored]
    changed = [name for name in shared if len(set(scores(name))) > 1]
    changed.sort(key=lambda name: min(scores(name)) - max(scores(name)))
    kpis = [key for key in base.provenance.scoring.kpis if key in new.provenance.scoring.kpis]
    return Pairing(
        base=base.name,
        new=new.name,
        n=len(ids),
        score=difference(base, new, ids, "score", level),
        kpis={
            key: difference(base, new, ids, key, level)
            for key in kpis
            if not (base.mixed or new.mixed)
        },
        moved=tuple(
            Move(
                id=name,
                base=scores(name)[0],
                new=scores(name)[1],
                question=new.scored[name].question,
                explanation=new.scored[name].explanation,
            )
            for name in changed[:_MOVES_KEPT]
        ),
        new_failures=tuple(n for n in changed if scores(n)[0] >= threshold > scores(n)[1]),
        only_in_base=tuple(name for name in base.ids if name not in new.ids),
        only_in_new=tuple(name for name in new.ids if name not in base.ids),
        unscored=tuple(
            name
            for name in base.ids
            if name in new.ids and not (name in base.scored and name in new.scored)
        ),
    )


def difference(base: Run, new: Run, ids: Sequence[str], key: str, level: float) -> Difference:
    before, after = ([run.scored[name].figures[key] for name in ids] for run in (base, new))
    changes = (b - a for a, b in zip(before, after, strict=True))
    moments = clustered(changes, (base.scored[name].cluster for name in ids))
    means = Difference(base=fmean(before), new=fmean(after), diff=moments.mean())
    if moments.clusters < FEWEST:
        unit = "rows" if moments.clusters == len(ids) else "conversations"
        return means.model_copy(update={"reason": too_few(moments.clusters, unit).reason})
    error, freedom = moments.standard_error(), moments.clusters - 1
    margin = t_quantile(freedom, (1 + level) / 2) * error
    rest = {"ci_low": means.diff - margin, "ci_high": means.diff + margin}
    detectable = margin + t_quantile(freedom, _POWER) * error if error else None
    return means.model_copy(update=rest | {"detectable": detectable})


def clustered(values: Iterable[float], clusters: Iterable[str]) -> Moments:
    grouped: dict[str, list[float]] = defaultdict(list)
    for value, cluster in zip(values, clusters, strict=True):
        grouped[cluster].append(value)
    return Moments.of(grouped.values())
