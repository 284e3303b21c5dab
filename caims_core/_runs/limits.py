"""Whether a verdict passes: the same in every host and command."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Self

from caims_core._base.errors import ConfigError, choices
from caims_core._base.words import count
from caims_core._judge.arithmetic import Scoring
from caims_core._judge.missing import lacking
from caims_core._judge.parts import EMPTY
from caims_core._judge.verdict import Verdict, unmet_criteria


@dataclass(frozen=True)
class Check:
    met: bool
    sentence: str
    is_evidence: bool = False
    """Whether it is about having enough to decide on. Missing that outranks missing a limit."""
    is_remark: bool = False
    """Whether it only has to stand beside the decision. It is always met."""


@dataclass(frozen=True)
class Allowance:
    """How many rows may go unscored."""

    most: Fraction = Fraction(0)
    is_share: bool = False

    def allows(self, unscored: int, rows: int) -> bool:
        """A run with no score at all is never fine."""
        return unscored < rows and unscored <= self.most * (rows if self.is_share else 1)


@dataclass(frozen=True)
class Limits:
    """Every limit is one more condition, so adding one never lets anything pass."""

    threshold: float | None = None
    """The lowest score with which a row passes. None is the rubric's pass mark."""
    floors: Mapping[str, float] = field(default_factory=dict)
    """From 0 to 100, for the mean of ``score``, a KPI or a sub-score."""
    pass_rate: float | None = None
    """The share of a run's rows that must pass. With it, each row must reach the floors too."""
    allowance: Allowance = Allowance()
    group_pass_rate: float | None = None
    """As ``pass_rate``, for each group."""

    @property
    def counts_rows(self) -> bool:
        return self.pass_rate is not None or self.group_pass_rate is not None

    @classmethod
    def of_rows(cls, threshold: float | None, floors: Mapping[str, float]) -> Self:
        """Return the limits of a host, which decides row by row."""
        return cls(threshold, floors, pass_rate=0)

    def check_keys(self, scoring: Scoring, lead: str = "Unknown") -> None:
        known = [*scoring.kpis, *scoring.subscore_keys()]
        for key in self.floors.keys() - {"score", *known}:
            raise ConfigError(f"{lead} KPI or sub-score {key!r}. {choices(key, known)}")

    def for_a_row(self, scoring: Scoring) -> dict[str, float]:
        own = self.floors if self.counts_rows else {}
        mark = scoring.pass_mark if self.threshold is None else self.threshold
        return {"score": mark, **own} | {"score": max(mark, own.get("score", 0))}

    def missed(self, verdict: Verdict) -> list[str]:
        floors = self.for_a_row(verdict.provenance.scoring)
        return [key for key, floor in floors.items() if figure(verdict, key) < round(floor, 8)]

    def passes(self, verdict: Verdict) -> bool:
        return not (lacking(verdict) or is_barred(verdict) or self.missed(verdict))


def is_barred(verdict: Verdict) -> bool:
    """An empty answer and an unmet criterion each fail a row, even at a threshold of 0."""
    is_empty = any(alert.kind == EMPTY for alert in verdict.alerts)
    return is_empty or bool(unmet_criteria(verdict))


def figure(verdict: Verdict, key: str) -> float:
    """Return the score, a KPI or a sub-score, without the last digits that doubles get wrong."""
    return round(({"score": verdict.score or 0} | verdict.kpis | verdict.subscores)[key], 8)


def evidence_checks(
    rows: int,
    lost: Mapping[str, int],
    left_out: Mapping[str, int],
    allowance: Allowance,
    run: str | None = None,
) -> Iterator[Check]:
    """Check that enough rows have evidence. Both mappings count rows by what became of them.

    ``lost`` are among ``rows``, and ``left_out`` are not.
    """
    absent, lead = sum(left_out.values()), f"{run} has " if run else ""
    if missing := sum(lost.values()) + absent:
        allowed = allowance.allows(missing, rows + absent)
        where = "within --max-unscored" if allowed else "so the exit code is 3"
        what = f"{missing:,} of {count(rows + absent, 'row')} {_causes({**lost, **left_out})}"
        yield Check(allowed, f"{lead}{what}, {where}.", True)


def _causes(counts: Mapping[str, int]) -> str:
    return " or ".join(cause for cause, rows in counts.items() if rows)
