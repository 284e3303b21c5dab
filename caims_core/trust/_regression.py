"""Whether a comparison passes its limits."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from caims_core._base.errors import ConfigError
from caims_core._base.statistics import FEWEST
from caims_core._runs.limits import Allowance, Check, Limits, evidence_checks
from caims_core._runs.selection import selection_checks
from caims_core.trust._comparison import Comparison
from caims_core.trust._differences import Pairing
from caims_core.trust._runs import Run

_NAMED = 10


@dataclass(frozen=True)
class RegressionLimits:
    margin: float | None = None
    """The fall in score that the whole interval may lie beyond. None makes no such test."""
    most_failures: int | None = None
    drops: Mapping[str, float] = field(default_factory=dict)
    """How far the mean of the score, a KPI or a sub-score may fall."""
    allowance: Allowance = field(default_factory=Allowance)

    @property
    def is_gate(self) -> bool:
        return self.margin is not None or self.most_failures is not None or bool(self.drops)

    def checks(self, result: Comparison, runs: Sequence[Run]) -> Iterator[Check]:
        for run in runs:
            Limits(floors=self.drops).check_keys(run.provenance.scoring, "--max-drop: unknown")
        for pairing in result.comparisons:
            yield from self._regression(pairing)
            yield from self._slices(pairing)
            yield from self._drops(pairing)
            if self.most_failures is not None:
                found, most = len(pairing.new_failures), self.most_failures
                sentence = f"New failures in {pairing.new}: {found:,}, with {most:,} allowed."
                yield Check(found <= most, sentence)
        yield from selection_checks(result.caveats)
        for run in runs:
            yield from self._evidence(run, runs[0])

    def _regression(self, pairing: Pairing) -> Iterator[Check]:
        if self.margin is None:
            return
        if (high := pairing.score.ci_high) is not None:
            met, beyond = (
                high >= -self.margin,
                f" of over {self.margin:g} points" * bool(self.margin),
            )
            beyond += " in its mean score" * bool(pairing.slices or pairing.found_slices)
            yield Check(met, f"{pairing.new} shows {'no' if met else 'a'} regression{beyond}.")
            return
        advice = f"Score at least {FEWEST} rows in both runs"
        if pairing.n >= FEWEST:
            advice = (
                "The rows of one conversation count as one. If they are independent, score them "
                "again with --map conversation_id= and no column. Otherwise add conversations"
            )
        problem = f"{pairing.new} cannot be tested for a regression ({pairing.score.reason})"
        yield Check(False, f"{problem}, so the exit code is 3. {advice}, or use --max-drop.", True)

    def _slices(self, pairing: Pairing) -> Iterator[Check]:
        is_gated = self.margin is not None and bool(pairing.slices)
        fell = [one for one in (*pairing.slices, *pairing.found_slices) if one.fell]
        for one in fell[:_NAMED] if self.is_gate else ():
            sentence = f"In {pairing.new}, {one}, which is beyond chance."
            how = (
                f" To gate on that, pass --fail-on-regression --group-by {shlex.quote(one.field)}."
            )
            yield (
                Check(False, sentence) if is_gated else Check(True, sentence + how, is_remark=True)
            )
        if is_gated and not fell:
            small = sum(one.too_small for one in pairing.slices)
            rest = f" {small:,} of {len(pairing.slices):,} are too small to tell." * bool(small)
            yield Check(True, f"No group of {pairing.new} fell beyond chance.{rest}")

    def _drops(self, pairing: Pairing) -> Iterator[Check]:
        known = {"score": pairing.score} | pairing.kpis | pairing.subscores
        for key, most in self.drops.items():
            if key not in known:
                raise ConfigError(f"--max-drop {key} needs runs whose rows were all scored alike.")
            fall = round(-known[key].diff, 6)
            change = f"fell by {fall:.4g}" if fall > 0 else "did not fall"
            yield Check(
                fall <= most, f"In {pairing.new}, the mean {key} {change}, with {most:g} allowed."
            )

    def _evidence(self, run: Run, base: Run) -> Iterator[Check]:
        rows = len(run.ids) + run.unsaved
        lost, left_out = {"unscored": rows - len(run.scored)}, {}
        if self.is_gate:
            lost |= Counter(row.gap for row in run.scored.values() if row.gap)
            absent = max(len(base.ids.keys() - run.ids.keys()) - run.unsaved, 0)
            absent *= not run.unpaired
            # A row that only this run skipped is among those that it lacks.
            skipped = max(run.skipped.rows - absent, min(run.skipped.rows, base.skipped.rows))
            left_out = {f"missing that {base.name} has": absent, "skipped as invalid": skipped}
        yield from evidence_checks(rows, lost, left_out, self.allowance, run.name)
