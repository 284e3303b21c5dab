"""The kinds and severities of fault that a judge can name, and what each does to a score."""

import reprlib
from collections.abc import Mapping
from typing import Any

from caims_core._base.errors import choices

SEVERITIES = ("critical", "major", "minor")
KINDS = tuple(
    "wrong unsupported contradiction bad_source broken_instruction wrong_action incomplete "
    "off_topic filler needless_refusal steering".split()
)
USUAL_FACTORS = {"critical": 0.2, "major": 0.45, "minor": 1.0}
UNMET = "unmet_criterion"
"""The kind of the finding that we add for a criterion that the judge says is not met."""
FindingRules = dict[str, float | dict[str, float]]
"""A rubric's ``[findings]``: a factor for each severity, and for a kind one factor or a table."""


def checked_rules(rules: Any) -> Any:
    if not isinstance(rules, Mapping):
        raise ValueError("it should be a table, as in [findings] and then major = 0.45")
    for name, value in rules.items():
        _check_key(name, (*SEVERITIES, *KINDS, UNMET))
        is_table = name not in SEVERITIES and isinstance(value, Mapping)
        for key, factor in value.items() if is_table else [(name, value)]:
            _check_key(key, SEVERITIES if is_table else (name,))
            if type(factor) not in (int, float) or not 0 <= factor <= 1:
                raise ValueError(
                    f"{name} has the factor {reprlib.repr(factor)}. Give a number from 0 to 1"
                )
    return {**USUAL_FACTORS, **rules}


def _check_key(key: str, known: tuple[str, ...]) -> None:
    if key not in known:
        raise ValueError(f"unknown key {key!r}. {choices(key, known)[:-1]}")


def flattened(rules: FindingRules) -> dict[str, float]:
    """Return the factors by ``SEVERITY``, and by ``KIND.SEVERITY`` where a kind's differs."""
    factors = {key: n for key, n in rules.items() if key in SEVERITIES and not isinstance(n, dict)}
    for kind in sorted(rules.keys() - factors.keys()):
        own = given if isinstance(given := rules[kind], dict) else dict.fromkeys(SEVERITIES, given)
        factors |= {f"{kind}.{key}": n for key, n in own.items() if n != factors[key]}
    return factors


def factor_for(factors: Mapping[str, float], kind: str, severity: str) -> float:
    return factors.get(f"{kind}.{severity}", factors.get(severity, 1))
