"""Whether a verdict passes: the same in every host and command."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from caims_core._base.errors import ConfigError, choices
from caims_core._base.words import count
from caims_core._rubric.arithmetic import Scoring
from caims_core._scoring.missing import lacking
from caims_core._scoring.parts import EMPTY
from caims_core._scoring.verdict import Verdict


@dataclass(frozen=True)
class Check:
    met: bool
    sentence: str
    is_evidence: bool = False
    """Whether it is about having enough to decide on. Missing that outranks missing a limit."""
    is_warning: bool = False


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
    floors: Mapping[str, float] = field(default_factory=dict)
    """From 0 to 100, for ``score``, a KPI or a sub-score. With none, a row needs `pass_mark`."""
    pass_rate: float | None = None
    """The share of a run's rows that must pass. With None, the floors apply to its means."""
    allowance: Allowance = Allowance()

    def check_keys(self, scoring: Scoring, lead: str = "Unknown") -> None:
        known = [*scoring.kpis, *scoring.subscore_keys()]
        for key in self.floors.keys() - {"score", *known}:
            raise ConfigError(f"{lead} KPI or sub-score {key!r}. {choices(key, known)}")

    def for_a_row(self, scoring: Scoring) -> Mapping[str, float]:
        return self.floors or {"score": pass_mark(scoring)}

    def missed(self, verdict: Verdict) -> list[str]:
        floors = self.for_a_row(verdict.provenance.scoring)
        return [key for key, floor in floors.items() if figure(verdict, key) < round(floor, 8)]

    def passes(self, verdict: Verdict) -> bool:
        """An empty answer never passes, even at a floor of 0."""
        is_empty = any(alert.kind == EMPTY for alert in verdict.alerts)
        return not (lacking(verdict) or is_empty or self.missed(verdict))


class Default(float):
    """A released default threshold, which gives way to the `pass_mark` of the rubric in use."""

    def __repr__(self) -> str:
        return f"{self:g}"


def pass_mark(scoring: Scoring) -> float:
    """Under ``caims-1``, plain right answers score just under 70."""
    return 50 if scoring.findings is None else 70


def figure(verdict: Verdict, key: str) -> float:
    """Return the score, a KPI or a sub-score, without the last digits that doubles get wrong."""
    return round(({"score": verdict.score or 0} | verdict.kpis | verdict.subscores)[key], 8)


def evidence_checks(
    rows: int,
    lost: Mapping[str, int],
    left_out: Mapping[str, int],
    scoring: Scoring,
    allowance: Allowance,
    run: str | None = None,
) -> Iterator[Check]:
    """Check that enough rows have evidence. Both mappings count rows by what became of them.

    ``lost`` are among ``rows``, and ``left_out`` are not. Release 1 documented leaving those out,
    so under its rubrics a tenth may be.
    """
    absent, lead = sum(left_out.values()), f"{run} has " if run else ""
    if scoring.findings is None and 10 * absent <= rows + absent:
        if absent:
            what = f"{absent:,} of {count(rows + absent, 'row')} {_causes(left_out)}"
            yield Check(
                True, f"{lead}{what}. Under caims-2 that would fail.", True, is_warning=True
            )
        left_out, absent = {}, 0
    if missing := sum(lost.values()) + absent:
        allowed = allowance.allows(missing, rows + absent)
        where = "within --max-unscored" if allowed else "so the exit code is 3"
        what = f"{missing:,} of {count(rows + absent, 'row')} {_causes({**lost, **left_out})}"
        yield Check(allowed, f"{lead}{what}, {where}.", True)


def _causes(counts: Mapping[str, int]) -> str:
    return " or ".join(cause for cause, rows in counts.items() if rows)
