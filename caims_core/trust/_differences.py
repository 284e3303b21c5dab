"""The paired difference between two runs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any

from pydantic import Field

from caims_core._base.statistics import FEWEST, Moments, t_quantile, too_few
from caims_core._base.values import Saved
from caims_core.trust._runs import Run

_POWER = 0.8
_MOVES_KEPT, _FAILURES_KEPT = 10, 20


class Difference(Saved):
    """New minus base, over the rows that both scored."""

    base: float
    new: float
    diff: float
    ci_low: float | None = None
    ci_high: float | None = None
    detectable: float | None = None
    """The minimum detectable effect, at 80% power."""
    reason: str | None = None
    """Why there is no interval."""


class Move(Saved):
    id: str
    base: float
    new: float
    question: str
    explanation: str | None
    """What the judge said of the new answer."""


class NewFailure(Move):
    """The texts are shortened."""

    base_response: str
    new_response: str


class FindingChange(Saved):
    """The paired rows in which a kind of finding lowered the score, and those where it did not."""

    base: int
    new: int
    base_minor: int
    new_minor: int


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
    """The ids that pass in the base run and not in the new one."""
    only_in_base: tuple[str, ...]
    only_in_new: tuple[str, ...]
    unscored: tuple[str, ...]
    """The ids that both runs have, but not both scored."""
    subscores: dict[str, Difference] = Field(default_factory=dict)
    """Those that have a limit."""
    findings: dict[str, FindingChange] | None = None
    """By kind, the largest rise first. None unless both runs have findings."""
    failed: tuple[NewFailure, ...] = ()
    """The new failures that fell furthest."""


def pairing_of(base: Run, new: Run, ids: Sequence[str], level: float, threshold: float) -> Pairing:
    def scores(name: str) -> tuple[float, float]:
        return base.scored[name].figures["score"], new.scored[name].figures["score"]

    shared = [name for name in base.scored if name in new.scored]
    changed = [name for name in shared if len(set(scores(name))) > 1]
    changed.sort(key=lambda name: min(scores(name)) - max(scores(name)))
    kpis = [key for key in base.provenance.scoring.kpis if key in new.provenance.scoring.kpis]
    first = [run.scored[ids[0]].figures for run in (base, new)]
    subscores = [
        key for key in base.provenance.scoring.subscore_keys() if all(key in f for f in first)
    ]
    failures = [
        name
        for name in shared
        if base.scored[name].passes(threshold) and not new.scored[name].passes(threshold)
    ]
    failures.sort(key=lambda name: scores(name)[1] - scores(name)[0])

    def differences(keys: Sequence[str]) -> dict[str, Difference]:
        is_mixed = base.mixed or new.mixed
        return {key: difference(base, new, ids, key, level) for key in keys if not is_mixed}

    def move(name: str) -> dict[str, Any]:
        (before, after), row = scores(name), new.scored[name]
        told = {"question": row.question, "explanation": row.explanation}
        return {"id": name, "base": before, "new": after, **told}

    return Pairing(
        base=base.name,
        new=new.name,
        n=len(ids),
        score=difference(base, new, ids, "score", level),
        kpis=differences(kpis),
        subscores=differences(subscores),
        findings=_finding_changes(base, new, shared),
        moved=tuple(Move(**move(name)) for name in changed[:_MOVES_KEPT]),
        new_failures=tuple(failures),
        failed=tuple(
            NewFailure(
                base_response=base.scored[name].response,
                new_response=new.scored[name].response,
                **move(name),
            )
            for name in failures[:_FAILURES_KEPT]
        ),
        only_in_base=tuple(name for name in base.ids if name not in new.ids),
        only_in_new=tuple(name for name in new.ids if name not in base.ids),
        unscored=tuple(
            name
            for name in base.ids
            if name in new.ids and not (name in base.scored and name in new.scored)
        ),
    )


def _finding_changes(base: Run, new: Run, ids: Sequence[str]) -> dict[str, FindingChange] | None:
    if not (base.provenance.scoring.findings and new.provenance.scoring.findings):
        return None
    old, now = (
        Counter(fault for name in ids for fault in run.scored[name].faults.items())
        for run in (base, new)
    )
    kinds = sorted({kind for kind, _ in old + now}, key=lambda k: (old[k, True] - now[k, True], k))
    return {
        kind: FindingChange(
            base=old[kind, True],
            new=now[kind, True],
            base_minor=old[kind, False],
            new_minor=now[kind, False],
        )
        for kind in kinds
    }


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
