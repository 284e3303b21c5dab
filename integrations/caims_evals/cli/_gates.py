"""The limits that decide a run's exit code."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction

from caims_core import ConfigError, Verdict
from caims_core._base.errors import choices
from caims_core._base.words import count
from caims_core._rubric.arithmetic import Scoring
from caims_core._scoring.assemble import EMPTY
from caims_core._scoring.summary import Summary
from caims_core._scoring.verdict import is_borderline, missing_judges
from caims_evals.cli._exit import Exit


def on_scale(flag: str, given: object) -> float:
    try:
        value = float(str(given))
    except ValueError:
        value = math.nan
    if not 0 <= value <= 100 or 0 < value < 1:
        hint = f": write {value * 100:g}" if 0 < value < 1 else ""
        raise ConfigError(f"{flag} takes a score from 0 to 100, not {given}{hint}.")
    return value


class Allowance:
    """``--max-unscored``."""

    def __init__(self, given: str) -> None:
        self._is_count = given.strip().isdecimal()
        try:
            self._most = Fraction(given.strip().removesuffix("%")) / (100 if "%" in given else 1)
        except (ValueError, ZeroDivisionError):
            self._most = Fraction(-1)
        if self._most < 0 or (self._most > 1 and not self._is_count):
            raise ConfigError(f"--max-unscored takes a count or a share, as in 2%, not {given}.")

    def allows(self, unscored: int, rows: int) -> bool:
        """A run with no score at all is never fine."""
        return unscored < rows and unscored <= self._most * (1 if self._is_count else rows)


class Gates:
    def __init__(
        self,
        fail_under: float | None,
        minimums: Mapping[str, str],
        pass_rate: float | None,
        max_unscored: str,
    ) -> None:
        self._floors = {} if fail_under is None else {"score": on_scale("--fail-under", fail_under)}
        self._floors |= {key: on_scale(f"--min {key}", floor) for key, floor in minimums.items()}
        self._pass_rate, self._allowance = pass_rate, Allowance(max_unscored)
        self._passed = self._borderline = 0
        if pass_rate is not None and not 0 <= pass_rate <= 1:
            raise ConfigError(f"--min-pass-rate takes a share, such as 0.95, not {pass_rate:g}.")
        if pass_rate is not None and not self._floors:
            raise ConfigError("--min-pass-rate needs a limit to pass: add --fail-under or --min.")

    def check_keys(self, scoring: Scoring) -> None:
        known = [*scoring.kpis, *scoring.subscore_keys()]
        for key in self._floors.keys() - {"score", *known}:
            raise ConfigError(f"--min: unknown KPI or sub-score {key!r}. {choices(key, known)}")

    def add(self, verdict: Verdict) -> None:
        self._borderline += is_borderline(verdict, self._floors.get("score", 0))
        if self._pass_rate is None or verdict.score is None or missing_judges(verdict):
            return
        figures = {"score": verdict.score} | verdict.kpis | verdict.subscores
        reached = all(round(figures[key], 8) >= floor for key, floor in self._floors.items())
        self._passed += reached and all(alert.kind != EMPTY for alert in verdict.alerts)

    def remarks(self) -> list[str]:
        if not self._borderline:
            return []
        rows, floor = count(self._borderline, "row"), self._floors["score"]
        return [f"Borderline: {rows} with readings on both sides of {floor:g}."]

    def outcome(self, summary: Summary) -> tuple[Exit, list[tuple[bool, str]]]:
        """Return the exit code, and for each limit whether it was met and a sentence."""
        lines = list(self._limits(summary)) if summary.scored else []
        code = Exit.FINE if all(met for met, _ in lines) else Exit.MISSED
        if lost := summary.unscored + (summary.judge_missing if self._floors else 0):
            allowed = self._allowance.allows(lost, summary.rows)
            what = "unscored" if lost == summary.unscored else "unscored or without a whole judge"
            where = "within --max-unscored" if allowed else "so the exit code is 3"
            lines.append((allowed, f"{lost:,} of {count(summary.rows, 'row')} {what}, {where}."))
            code = code if allowed else Exit.UNSCORED
        return code, lines

    def _limits(self, summary: Summary) -> Iterator[tuple[bool, str]]:
        if self._pass_rate is None:
            for key, floor in self._floors.items():
                met = (mean := summary.mean(key) or 0) >= floor
                shown = f"{mean:.4g}" if (float(f"{mean:.4g}") >= floor) == met else str(mean)
                yield met, f"The mean {key}, {shown}, {'meets' if met else 'is under'} {floor:g}."
        elif rows := summary.scored - summary.judge_missing:
            met = self._passed >= Fraction(str(self._pass_rate)) * rows
            limits = " and ".join(f"{key} {floor:g}" for key, floor in self._floors.items())
            share = f"{math.floor(1000 * self._passed / rows) / 10:g}%"
            outcome = f"{'meets' if met else 'is under'} {100 * self._pass_rate:g}%"
            yield met, f"{self._passed:,} of {rows:,} rows reach {limits}: {share} {outcome}."
