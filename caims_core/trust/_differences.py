"""The difference between two runs: of the same rows, or of two samples."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from math import sqrt
from statistics import fmean
from typing import Any

from pydantic import Field

from caims_core._base.statistics import FEWEST, Moments, t_quantile, too_few
from caims_core._base.values import Saved, Text
from caims_core._judge.parts import Finding
from caims_core._runs.groups import NO_GROUP, Fault, fault_of, spread_out
from caims_core.trust._runs import MOST_VALUES, ComparedRow, Run
from caims_core.trust._slices import FoundSlice, RateChange, Slice, rate_change, slices_of

_POWER = 0.8
_MOVES_KEPT, _FAILURES_KEPT = 10, 20


class Difference(Saved):
    """New minus base. In a paired comparison, it covers the rows that both scored."""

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
    finding: Finding | None = None
    """The new answer's worst."""
    group: Text | None = None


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
    """The rows that both runs scored, or without pairs, those that the new one did."""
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
    """Up to 20 of the worse rows, chosen to show each fault and each group."""
    paired: bool = True
    pass_rate: RateChange | None = None
    worse: tuple[str, ...] = ()
    """The ids that newly fail, or that failed before and now have a critical finding."""
    better: tuple[str, ...] = ()
    """The reverse."""
    slices: tuple[Slice, ...] = ()
    """The groups of the fields that were asked for."""
    found_slices: tuple[FoundSlice, ...] = ()
    """If none was, the groups that fell in any field with 2 to 20 values. They gate nothing."""


def pairing_of(
    base: Run, new: Run, ids: Sequence[str] | None, level: float, threshold: float
) -> Pairing:
    """``ids`` are the rows that every run scored, or None for two samples."""
    paired = ids is not None
    shared = [name for name in base.scored if name in new.scored] if paired else None
    old, now = rows_of_run(base, shared), rows_of_run(new, shared)
    scoring = base.provenance.scoring
    keys = [
        key for key in old[0].figures if key in now[0].figures and not (base.mixed or new.mixed)
    ]
    figures = {key: difference(base, new, ids, key, level) for key in ("score", *keys)}
    fields = base.group_by or _fields_to_search(base, new)
    slices = slices_of(old, now, fields, threshold, (1 - level) / 2, paired)
    passes = ([(row.cluster, row.passes(threshold)) for row in rows] for rows in (old, now))
    leading = next((one.field for one in slices if one.fell or base.group_by), None)
    unpaired: dict[str, Any] = dict.fromkeys(
        ["moved", "new_failures", "only_in_base", "only_in_new", "unscored"], ()
    )
    return Pairing(
        base=base.name,
        new=new.name,
        n=len(now if ids is None else ids),
        paired=paired,
        score=figures.pop("score"),
        kpis={key: one for key, one in figures.items() if key in scoring.kpis},
        subscores={key: one for key, one in figures.items() if key not in scoring.kpis},
        findings=_finding_changes(old, now)
        if scoring.findings and new.provenance.scoring.findings
        else None,
        pass_rate=rate_change(next(passes), next(passes), paired),
        slices=tuple(slices) if base.group_by else (),
        found_slices=tuple(
            FoundSlice(**one.model_dump()) for one in slices if one.fell and not base.group_by
        ),
        **(unpaired if shared is None else _row_by_row(base, new, shared, threshold, leading)),
    )


def rows_of_run(run: Run, ids: Sequence[str] | None) -> list[ComparedRow]:
    return list(run.scored.values()) if ids is None else [run.scored[name] for name in ids]


def _fields_to_search(base: Run, new: Run) -> list[str]:
    def is_groups(field: str) -> bool:
        own = [run.fields.get(field, set()) for run in (base, new)]
        return max(map(len, own)) >= 2 and len(own[0] | own[1]) <= MOST_VALUES

    return list(filter(is_groups, base.fields | new.fields))


def _row_by_row(
    base: Run, new: Run, shared: Sequence[str], threshold: float, field: str | None
) -> dict[str, Any]:
    def scores(name: str) -> tuple[float, float]:
        return base.scored[name].figures["score"], new.scored[name].figures["score"]

    def move(name: str) -> dict[str, Any]:
        (before, after), row = scores(name), new.scored[name]
        told = {"question": row.question, "explanation": row.explanation}
        return {"id": name, "base": before, "new": after, **told}

    def fault(name: str) -> Fault:
        old, row = base.scored[name], new.scored[name]
        group = field and f"{field} {old.groups.get(field) or row.groups.get(field, NO_GROUP)}"
        return fault_of(row.worst, name, group)

    by_fall = sorted(shared, key=lambda name: scores(name)[1] - scores(name)[0])
    gravities = {n: [run.scored[n].gravity(threshold) for run in (base, new)] for n in by_fall}
    worse = [name for name, (was, now) in gravities.items() if now > was]
    changed = [name for name in shared if len(set(scores(name))) > 1]
    changed.sort(key=lambda name: min(scores(name)) - max(scores(name)))
    return {
        "moved": tuple(Move(**move(name)) for name in changed[:_MOVES_KEPT]),
        "new_failures": tuple(name for name in worse if not gravities[name][0]),
        "worse": tuple(worse),
        "better": tuple(name for name, (was, now) in reversed(gravities.items()) if now < was),
        "failed": tuple(
            NewFailure(
                base_response=base.scored[name].response,
                new_response=new.scored[name].response,
                finding=new.scored[name].worst,
                group=fault(name)[2],
                **move(name),
            )
            for name in spread_out(worse, fault, _FAILURES_KEPT)
        ),
        "only_in_base": tuple(name for name in base.ids if name not in new.ids),
        "only_in_new": tuple(name for name in new.ids if name not in base.ids),
        "unscored": tuple(n for n in base.ids if n in new.ids and n not in gravities),
    }


def _finding_changes(
    base: Sequence[ComparedRow], new: Sequence[ComparedRow]
) -> dict[str, FindingChange]:
    old, now = (Counter(f for row in rows for f in row.faults.items()) for rows in (base, new))

    def rise(kind: str) -> float:
        return now[kind, True] / len(new) - old[kind, True] / len(base)

    return {
        kind: FindingChange(
            base=old[kind, True],
            new=now[kind, True],
            base_minor=old[kind, False],
            new_minor=now[kind, False],
        )
        for kind in sorted({kind for kind, _ in old + now}, key=lambda kind: (-rise(kind), kind))
    }


def difference(
    base: Run, new: Run, ids: Sequence[str] | None, key: str, level: float
) -> Difference:
    """A t interval over conversations: of the paired changes, or else Welch's."""
    sides = [rows_of_run(run, ids) for run in (base, new)]
    before, after = ([row.figures[key] for row in rows] for rows in sides)
    if ids is None:
        parts = [clustered(before, sides[0]), clustered(after, sides[1])]
        change = parts[1].mean() - parts[0].mean()
    else:
        parts = [clustered((b - a for a, b in zip(before, after, strict=True)), sides[0])]
        change = parts[0].mean()
    means = Difference(base=fmean(before), new=fmean(after), diff=change)
    if (fewest := min(parts, key=lambda part: part.clusters)).clusters < FEWEST:
        unit = "rows" if fewest.clusters == fewest.count else "conversations"
        return means.model_copy(update={"reason": too_few(fewest.clusters, unit).reason})
    variances = [(part.standard_error() ** 2, part.clusters - 1) for part in parts]
    error, spread = sqrt(sum(v for v, _ in variances)), sum(v**2 / n for v, n in variances)
    freedom = error**4 / spread if spread else fewest.clusters - 1
    margin = t_quantile(freedom, (1 + level) / 2) * error
    rest = {"ci_low": change - margin, "ci_high": change + margin}
    detectable = margin + t_quantile(freedom, _POWER) * error if error else None
    return means.model_copy(update=rest | {"detectable": detectable})


def clustered(values: Iterable[float], rows: Iterable[ComparedRow]) -> Moments:
    grouped: dict[str, list[float]] = defaultdict(list)
    for value, row in zip(values, rows, strict=True):
        grouped[row.cluster].append(value)
    return Moments.of(grouped.values())
