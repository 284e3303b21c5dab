"""What a rubric's file may hold, and how a mistake in one is named."""

from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from caims_core._base.errors import ConfigError, choices
from caims_core._base.values import Value
from caims_core._rubric.arithmetic import KpiScoring, Scoring
from caims_core._rubric.factors import USUAL_FACTORS, FindingRules, checked_rules, flattened

D = TypeVar("D", bound="Definition")
# Keys become host metric names, columns and properties of the judge's reply.
_RESERVED = (
    "caims unscored explanation score composite citations id question response status band "
    "limited_by failures alerts judges rubric truncated mock cost_usd caveats disclaimer "
    "evidence_level tone_emq"
)

Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Weight = Annotated[float, Field(ge=0, le=1, strict=True)]


class SubScore(Value):
    label: Words | None = None
    """The virtue in plain words, for people."""
    weight: Weight
    question: Words
    """A yes-or-no question for which yes is good: the local judge is asked it as it stands."""
    low: Words
    middle: Words
    high: Words


def _sums_to_one(parts: Mapping[str, Any]) -> Mapping[str, Any]:
    total = sum(part.weight for part in parts.values())
    if abs(total - 1) > 0.01 + 1e-9:
        listed = ", ".join(f"{key} {part.weight:g}" for key, part in parts.items())
        raise ValueError(f"the weights must sum to 1, but sum to {total:g} ({listed})")
    return parts


class Kpi(Value):
    label: Words
    weight: Weight
    gates: bool = False
    note: str = ""
    """What the judge is told about all of this KPI's questions."""
    subscores: Annotated[dict[Key, SubScore], AfterValidator(_sums_to_one)]


class Definition(Value):
    name: Words
    protocol: Words = "custom"
    """The version of the CAIMS protocol whose keys and arithmetic the rubric follows."""
    gate: float = Field(default=70, ge=0, le=100, strict=True)
    """A gating KPI below this level lowers the score in proportion. 0 turns the gate off."""
    pass_mark: float = Field(default=70, ge=0, le=100, strict=True)
    """The lowest score with which a row passes, unless a threshold is given."""
    guidance: str = ""
    """What the judge is told before the questions."""
    kpis: Annotated[dict[Key, Kpi], AfterValidator(_sums_to_one)]
    findings: Annotated[FindingRules, BeforeValidator(checked_rules)] = Field(
        default_factory=lambda: dict[str, Any](USUAL_FACTORS)
    )
    """The factor by which the worst finding scales the score, by its severity or its kind."""

    @model_validator(mode="after")
    def _keys_are_free(self) -> Self:
        keys = Counter([*self.kpis, *(key for kpi in self.kpis.values() for key in kpi.subscores)])
        for key, count in keys.items():
            if key in _RESERVED.split() or count > 1:
                problem = "is used twice" if count > 1 else "is reserved"
                raise ValueError(f"the key {key!r} {problem}; choose another")
        return self


def checked(kind: type[D], data: Mapping[str, Any], subject: str) -> D:
    try:
        return kind.model_validate(data)
    except ValidationError as error:
        problems = "; ".join(map(_describe, error.errors(include_url=False)[:5]))
        raise ConfigError(f"{subject}: {problems.removeprefix('kpis: ')}.") from None


def _describe(problem: Mapping[str, Any]) -> str:
    """Name the key at fault as TOML spells it, and the fix."""
    *table, key = (str(part) for part in problem["loc"] or [""])
    where, kind = ".".join([*table, key]).removesuffix(".[key]"), problem["type"]
    owners: dict[int, type[Value]] = {0: Definition, 2: Kpi}
    fields = owners.get(len(table), SubScore).model_fields
    fixes = {
        "missing": f"it is missing. Add it under [{'.'.join(table)}]" if table else "it is missing",
        "extra_forbidden": f"unknown key. {choices(key, fields)[:-1]}",
        "string_pattern_mismatch": "use lower-case letters, digits and _, starting with a letter",
    }
    message = fixes.get(kind, problem["msg"].removeprefix("Value error, ").replace("Input", "it"))
    return f"{where}: {message}" if where else message


def subscores_of(rubric: Definition) -> dict[str, SubScore]:
    return {key: sub for kpi in rubric.kpis.values() for key, sub in kpi.subscores.items()}


def scoring_of(rubric: Definition) -> Scoring:
    kpis = {
        key: KpiScoring(
            label=kpi.label,
            weight=kpi.weight,
            gates=kpi.gates,
            subscores={name: sub.weight for name, sub in kpi.subscores.items()},
            subscore_labels={name: sub.label or name for name, sub in kpi.subscores.items()},
        )
        for key, kpi in rubric.kpis.items()
    }
    findings = flattened(rubric.findings)
    return Scoring(kpis=kpis, gate=rubric.gate, findings=findings, pass_mark=rubric.pass_mark)
