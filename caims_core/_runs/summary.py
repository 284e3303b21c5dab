"""Sums up a run one verdict at a time, without keeping the verdicts."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

from caims_core._base.statistics import UNIT, Estimate, Moments
from caims_core._base.words import count, dollars
from caims_core._judge.arithmetic import Scoring
from caims_core._judge.findings import is_fault, worst_first
from caims_core._judge.missing import Skipped, gap_in, lacking
from caims_core._judge.parts import Finding
from caims_core._judge.verdict import Verdict
from caims_core._models.protocol import total_usage
from caims_core._runs.limits import Limits

_EXAMPLES = 2


@dataclass
class FindingCount:
    """One kind of finding."""

    rows: int = 0
    """Those in which it lowered the score."""
    harmless: int = 0
    """Those in which it was named and did not, as a minor one usually does not."""
    examples: list[tuple[tuple[bool, bool], str, Finding]] = field(default_factory=list)
    """Each has its rank and its row's id. Those that count come first, then those with a quote."""


class Outcomes:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.decided = self.passed = 0
        self._has_criteria = False
        self._modes: dict[str, FindingCount] = defaultdict(FindingCount)
        self._moments = Moments()
        self._conversations: dict[str, tuple[int, int]] = {}

    def add(self, verdict: Verdict) -> None:
        self._add_findings(verdict)
        if lacking(verdict):
            return
        passed = self.limits.passes(verdict)
        self._has_criteria |= bool(verdict.criteria)
        self.decided, self.passed = self.decided + 1, self.passed + passed
        conversation = verdict.interaction and verdict.interaction.conversation_id
        hits, rows = self._conversations.get(conversation or "", (0, 0))
        if rows:
            self._moments.change(hits * UNIT, rows, -1)
        self._moments.change((hits + passed) * UNIT, rows + 1, +1)
        if conversation:
            self._conversations[conversation] = hits + passed, rows + 1

    def pass_rate(self) -> Estimate | None:
        """A share with Wilson's interval. Turns of one conversation count as fewer rows."""
        return self._moments.share() if self.decided else None

    def conditions(self, scoring: Scoring) -> str:
        """Complete the words "rows reach"."""
        floors = (f"{key} {floor:g}" for key, floor in self.limits.for_a_row(scoring).items())
        return " and ".join([*floors, *["meet their criteria"] * self._has_criteria])

    def modes(self) -> dict[str, FindingCount]:
        """The commonest come first."""
        return dict(sorted(self._modes.items(), key=lambda m: (-m[1].rows, -m[1].harmless, m[0])))

    def _add_findings(self, verdict: Verdict) -> None:
        scoring = verdict.provenance.scoring
        worst = {one.kind: one for one in reversed(worst_first(verdict.findings, scoring))}
        for kind, finding in worst.items():
            mode, is_harmless = self._modes[kind], not is_fault(finding, scoring)
            mode.rows += not is_harmless
            mode.harmless += is_harmless
            example = (is_harmless, not finding.found), verdict.id, finding
            mode.examples = sorted([*mode.examples, example], key=lambda one: one[0])[:_EXAMPLES]


_WEAKEST_KEPT = 5


class Means:
    """Means leave out unscored rows, so they are always shown with ``scored`` of ``rows``."""

    def __init__(self, limits: Limits | None = None) -> None:
        self.rows = self.scored = 0
        self.outcomes = Outcomes(limits or Limits())
        self._moments: dict[str, Moments] = defaultdict(Moments)
        self._conversations: dict[str, tuple[int, ...]] = {}

    @property
    def unscored(self) -> int:
        return self.rows - self.scored

    def add(self, verdict: Verdict) -> None:
        self.rows += 1 + verdict.provenance.unsaved
        if verdict.score is None:
            return
        self.scored += 1
        self.outcomes.add(verdict)
        figures = {"score": verdict.score, **verdict.kpis}
        conversation = verdict.interaction and verdict.interaction.conversation_id
        count, *totals = self._conversations.get(conversation or "", (0,) * (len(figures) + 1))
        for index, (key, value) in enumerate(figures.items()):
            if count:
                self._moments[key].change(totals[index], count, -1)
            totals[index] += round(value * UNIT)
            self._moments[key].change(totals[index], count + 1, +1)
        if conversation:
            self._conversations[conversation] = (count + 1, *totals)

    def estimate(self, key: str = "score") -> Estimate | None:
        """Return the mean of the score or a KPI. The turns of one conversation are one cluster."""
        return self._moments[key].estimate() if key in self._moments else None


class Summary(Means):
    def __init__(self, limits: Limits | None = None) -> None:
        super().__init__(limits)
        self.partial = self.truncated = self.readings = self.cached = self.paid_rows = 0
        self.with_precedents: int | None = None
        self.gaps: Counter[str] = Counter()
        """Scored rows that a gate cannot use, by cause."""
        self.skipped = Skipped()
        self.first: Verdict | None = None
        self.usage = total_usage([])
        self.failures: Counter[str] = Counter()
        """Rows that lost a reading, by cause."""
        self.failure_examples: dict[str, str] = {}
        self.alerts: Counter[str] = Counter()
        self.bands: Counter[str] = Counter()
        self.limited: Counter[str] = Counter()
        """Rows whose score is under their composite, by what lowered it."""
        self.caveats: Counter[str] = Counter()
        self.citations: Counter[str] = Counter()
        self.tones: Counter[str] = Counter()
        self.emq = 0
        """The sum over the rows that ``tones`` counts by cluster."""
        self.weakest: list[Verdict] = []
        self._subscores: Counter[str] = Counter()

    def add(self, verdict: Verdict) -> None:
        super().add(verdict)
        self.first = self.first or verdict
        self.skipped.add(verdict)
        if verdict.precedents is not None:
            self.with_precedents = (self.with_precedents or 0) + bool(verdict.precedents)
        self.partial += verdict.status == "partial"
        self.truncated += verdict.provenance.truncated
        self.readings += len(verdict.readings)
        self.cached += sum(reading.cached for reading in verdict.readings)
        if verdict.usage.calls or verdict.usage.cost_usd != 0:
            self.usage = total_usage([self.usage, verdict.usage])
            self.paid_rows += 1
        for kind in {failure.kind for failure in verdict.failures}:
            self.failures[kind] += 1 + verdict.provenance.unsaved
        for failure in verdict.failures:
            self.failure_examples.setdefault(failure.kind, f"{verdict.id}: {failure.message}")
        for kind in {alert.kind for alert in verdict.alerts}:
            self.alerts[kind] += 1
        for caveat in verdict.caveats:
            self.caveats[caveat] += 1
        for citation in verdict.citations or ():
            self.citations[citation.status] += 1
        if verdict.tone is not None:
            self.tones[verdict.tone.cluster] += 1
            self.emq += verdict.tone.emq
        if verdict.score is not None:
            self._add_scored(verdict, verdict.score)

    def spending(self) -> str:
        """Say what the run cost, in all and for each row, and what the provider's cache saved."""
        usage = self.usage
        parts = [dollars(usage.cost_usd)]
        if usage.cost_usd and self.rows > 1:
            each = usage.cost_usd / self.paid_rows
            which = "row" if self.paid_rows == self.rows else "row that needed a call"
            parts[0] += f" (${each:.{5 if each < 0.001 else 4}f} per {which})"
        if usage.timed_out:
            parts.append(f"with {count(usage.timed_out, 'timed-out call')} at the worst case")
        if usage.cache_read_tokens is not None and usage.input_tokens:
            share = usage.cache_read_tokens / usage.input_tokens
            parts.append(f"{share:.0%} of the input read from the provider's prompt cache")
        return ", ".join(parts)

    def mean(self, key: str) -> float | None:
        """Return the mean of the score, a KPI or a sub-score."""
        if key in self._subscores:
            return round(self._subscores[key] / self.scored / UNIT, 8)
        estimate = self.estimate(key)
        return None if estimate is None else estimate.mean

    def _add_scored(self, verdict: Verdict, score: float) -> None:
        if gap := gap_in(verdict):
            self.gaps[gap] += 1
        self.bands[str(verdict.band)] += 1
        if verdict.limited_by:
            self.limited[verdict.limited_by] += 1
        if len(self.weakest) < _WEAKEST_KEPT or score < (self.weakest[-1].score or 0):
            ranked = sorted([*self.weakest, verdict], key=lambda one: one.score or 0)
            self.weakest = ranked[:_WEAKEST_KEPT]
        for key, value in verdict.subscores.items():
            self._subscores[key] += round(value * UNIT)
