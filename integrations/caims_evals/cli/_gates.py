"""The flags that set a run's limits, and the exit code that they decide."""

import math
from collections.abc import Iterable
from fractions import Fraction

from caims_core import ConfigError
from caims_core._scoring.limits import Allowance, Check, Limits
from caims_evals.cli import _flags as flags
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


def allowance_of(given: str) -> Allowance:
    is_share = not given.strip().isdecimal()
    try:
        most = Fraction(given.strip().removesuffix("%")) / (100 if "%" in given else 1)
    except (ValueError, ZeroDivisionError):
        most = Fraction(-1)
    if most < 0 or (most > 1 and is_share):
        raise ConfigError(f"--max-unscored takes a count or a share, as in 2%, not {given}.")
    return Allowance(most, is_share)


def limits_of(gates: flags.Gates) -> Limits:
    minimums, rate = flags.pairs(gates.minimums, "--min", "eq=60"), gates.min_pass_rate
    floors = {key: on_scale(f"--min {key}", floor) for key, floor in minimums.items()}
    if gates.fail_under is not None:
        floors = {"score": on_scale("--fail-under", gates.fail_under)} | floors
    if rate is not None and not 0 <= rate <= 1:
        raise ConfigError(f"--min-pass-rate takes a share, such as 0.95, not {rate:g}.")
    if rate is not None and not floors:
        raise ConfigError("--min-pass-rate needs a limit to pass: add --fail-under or --min.")
    return Limits(floors, rate, allowance_of(gates.max_unscored))


def exit_code(checks: Iterable[Check]) -> Exit:
    missed = (Exit.UNSCORED if one.is_evidence else Exit.MISSED for one in checks if not one.met)
    return max(missed, default=Exit.FINE)
