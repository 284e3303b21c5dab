"""How many rows of a run pass, and the kinds of fault in them."""

from collections import defaultdict
from dataclasses import dataclass, field

from caims_core._base.statistics import wilson
from caims_core._rubric.arithmetic import Scoring
from caims_core._scoring.findings import is_fault, worst_first
from caims_core._scoring.limits import Limits
from caims_core._scoring.missing import lacking
from caims_core._scoring.moments import UNIT, Estimate, Moments
from caims_core._scoring.parts import Finding
from caims_core._scoring.verdict import Verdict

_EXAMPLES = 2


@dataclass
class Mode:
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
        self._modes: dict[str, Mode] = defaultdict(Mode)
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
        if not self.decided:
            return None
        rate, size = self.passed / self.decided, float(self._moments.clusters)
        if 1 < size < self.decided and (error := self._moments.standard_error()):
            size = min(rate * (1 - rate) / error**2, self.decided)
        return Estimate(rate, *wilson(rate, size))

    def conditions(self, scoring: Scoring) -> str:
        """Complete the words "rows reach"."""
        floors = (f"{key} {floor:g}" for key, floor in self.limits.for_a_row(scoring).items())
        return " and ".join([*floors, *["meet their criteria"] * self._has_criteria])

    def modes(self) -> dict[str, Mode]:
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
