"""Whether a verdict, or a whole run, passes: the same in every host and command."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction

from caims_core._base.errors import ConfigError, choices
from caims_core._base.words import count
from caims_core._rubric.arithmetic import Scoring
from caims_core._scoring import wording
from caims_core._scoring.parts import EMPTY
from caims_core._scoring.summary import Summary
from caims_core._scoring.verdict import Verdict, is_borderline, missing_judges


@dataclass(frozen=True)
class Check:
    met: bool
    sentence: str
    is_evidence: bool = False
    """Whether it is about having enough to decide on. Missing that outranks missing a limit."""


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
    """From 0 to 100, for ``score``, a KPI or a sub-score."""
    pass_rate: float | None = None
    """The share of a run's rows that must pass. With None, the floors apply to its means."""
    allowance: Allowance = Allowance()

    def check_keys(self, scoring: Scoring, lead: str = "Unknown") -> None:
        known = [*scoring.kpis, *scoring.subscore_keys()]
        for key in self.floors.keys() - {"score", *known}:
            raise ConfigError(f"{lead} KPI or sub-score {key!r}. {choices(key, known)}")

    def missed(self, verdict: Verdict) -> list[str]:
        return [key for key, floor in self.floors.items() if figure(verdict, key) < round(floor, 8)]

    def passes(self, verdict: Verdict) -> bool:
        """An empty answer never passes, even at a floor of 0."""
        is_empty = any(alert.kind == EMPTY for alert in verdict.alerts)
        return not (lacking(verdict) or is_empty or self.missed(verdict))


class Gate:
    """Applies limits to a run, one verdict at a time."""

    def __init__(self, limits: Limits) -> None:
        self.limits, self.summary = limits, Summary()
        self._passed = self._borderline = 0

    def add(self, verdict: Verdict) -> None:
        self.summary.add(verdict)
        self._borderline += is_borderline(verdict, self.limits.floors.get("score", 0))
        self._passed += self.limits.pass_rate is not None and self.limits.passes(verdict)

    def remarks(self) -> Iterator[str]:
        if self._borderline:
            rows, floor = count(self._borderline, "row"), self.limits.floors["score"]
            yield f"Borderline: {rows} with readings on both sides of {floor:g}."

    def checks(self) -> Iterator[Check]:
        summary = self.summary
        if summary.scored:
            yield from self._means() if self.limits.pass_rate is None else self._rate()
        if lost := summary.unscored + (summary.judge_missing if self.limits.floors else 0):
            allowed = self.limits.allowance.allows(lost, summary.rows)
            what = "unscored" if lost == summary.unscored else "unscored or without a whole judge"
            where = "within --max-unscored" if allowed else "so the exit code is 3"
            yield Check(allowed, f"{lost:,} of {count(summary.rows, 'row')} {what}, {where}.", True)

    def _means(self) -> Iterator[Check]:
        for key, floor in self.limits.floors.items():
            met = (mean := self.summary.mean(key) or 0) >= floor
            shown = f"{mean:.4g}" if (float(f"{mean:.4g}") >= floor) == met else str(mean)
            yield Check(
                met, f"The mean {key}, {shown}, {'meets' if met else 'is under'} {floor:g}."
            )

    def _rate(self) -> Iterator[Check]:
        rate = self.limits.pass_rate or 0
        if rows := self.summary.scored - self.summary.judge_missing:
            met = self._passed >= Fraction(str(rate)) * rows
            limits = " and ".join(f"{key} {floor:g}" for key, floor in self.limits.floors.items())
            share = f"{math.floor(1000 * self._passed / rows) / 10:g}%"
            outcome = f"{'meets' if met else 'is under'} {100 * rate:g}%"
            yield Check(
                met, f"{self._passed:,} of {rows:,} rows reach {limits}: {share} {outcome}."
            )


def figure(verdict: Verdict, key: str) -> float:
    """Return the score, a KPI or a sub-score, without the last digits that doubles get wrong."""
    return round(({"score": verdict.score or 0} | verdict.kpis | verdict.subscores)[key], 8)


def lacking(verdict: Verdict) -> str | None:
    """Say why a gate cannot use a verdict: it has no score, or lacks a whole judge."""
    if verdict.score is not None and not missing_judges(verdict):
        return None
    lead = "Unscored." if verdict.score is None else "No verdict without the whole panel."
    return " ".join([lead, *wording.failure_sentences(verdict)])
