"""The flags that set a run's limits, and the exit code that they decide."""

from collections.abc import Iterable
from contextlib import suppress
from fractions import Fraction

from caims_core import ConfigError
from caims_core._judge import Scoring
from caims_core._runs import Allowance, Check, Limits
from caims_evals._common.pass_fail import on_scale
from caims_evals.cli import _flags as flags
from caims_evals.cli._flags import Exit


def allowance_of(given: str) -> Allowance:
    is_share = not given.strip().isdecimal()
    try:
        most = Fraction(given.strip().removesuffix("%")) / (100 if "%" in given else 1)
    except (ValueError, ZeroDivisionError):
        most = Fraction(-1)
    if most < 0 or (most > 1 and is_share):
        raise ConfigError(f"--max-unscored takes a count or a share, as in 2%, not {given}.")
    return Allowance(most, is_share)


def limits_of(gates: flags.Gates, scoring: Scoring) -> Limits:
    """Of two limits on one figure, the stricter holds."""
    minimums, rates = flags.pairs(gates.minimums, "--min", "eq=60"), gates.min_pass_rate or []
    floors = {key: on_scale(f"--min {key}", floor) for key, floor in minimums.items()}
    if means := [on_scale("--fail-under", floor) for floor in gates.fail_under or ()]:
        floors = {"score": max(floors.pop("score", 0), *means)} | floors
    in_groups = gates.min_group_pass_rate or []
    for flag, given in (("--min-pass-rate", rates), ("--min-group-pass-rate", in_groups)):
        for rate in given:
            if not 0 <= rate <= 1:
                raise ConfigError(f"{flag} takes a share, such as 0.95, not {rate:g}.")
    threshold = None if gates.threshold is None else on_scale("--threshold", gates.threshold)
    whole_rate, group_rate = max(rates, default=None), max(in_groups, default=None)
    limits = Limits(threshold, floors, whole_rate, allowance_of(gates.max_unscored), group_rate)
    limits.check_keys(scoring, "--min: unknown")
    return limits


def drops_of(given: list[str] | None) -> dict[str, float]:
    drops = dict[str, float]()
    for key, text in flags.pairs(given, "--max-drop", "hallucination=10").items():
        with suppress(ValueError):
            drops[key] = float(text)
        if not 0 <= drops.get(key, -1) <= 100:
            raise ConfigError(f"--max-drop {key} takes from 0 to 100 points, not {text!r}.")
    return drops


def exit_code(checks: Iterable[Check]) -> Exit:
    missed = (Exit.UNSCORED if one.is_evidence else Exit.MISSED for one in checks if not one.met)
    return max(missed, default=Exit.FINE)
