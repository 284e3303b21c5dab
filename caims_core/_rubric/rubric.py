"""A rubric: what the judge is asked, and how its answers are weighed."""

import hashlib
import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationError, model_validator

from caims_core._base.errors import ConfigError, choices
from caims_core._base.values import Value
from caims_core._rubric.arithmetic import KpiScoring, Scoring
from caims_core._rubric.files import read_rubric
from caims_core._rubric.instructions import FRAME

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


class Rubric(Value):
    """The questions put to the judge, and the weights and gate that make a score of its answers.

    Example:
        >>> Rubric.load("caims-1").with_weights({"cq": 0.17, "eq": 0.30}).with_gate(60).gate
        60.0
    """

    name: Words
    protocol: Words = "custom"
    """The version of the CAIMS protocol whose keys and arithmetic the rubric follows."""
    gate: float = Field(default=70, ge=0, le=100, strict=True)
    """A gating KPI below this level lowers the score in proportion. 0 turns the gate off."""
    guidance: str = ""
    """What the judge is told before the questions."""
    kpis: Annotated[dict[Key, Kpi], AfterValidator(_sums_to_one)]

    @model_validator(mode="after")
    def _keys_are_free(self) -> Self:
        keys = Counter([*self.kpis, *(key for kpi in self.kpis.values() for key in kpi.subscores)])
        for key, count in keys.items():
            if key in _RESERVED.split() or count > 1:
                problem = "is used twice" if count > 1 else "is reserved"
                raise ValueError(f"the key {key!r} {problem}; choose another")
        return self

    @classmethod
    def load(cls, source: str | os.PathLike[str], /) -> Self:
        """Load ``"caims-1"``, ``"caims-1-assistant"`` or a TOML file."""
        return cls._checked(read_rubric(source), f"Rubric {os.fspath(source)}")

    def with_weights(self, weights: Mapping[str, float], /) -> Self:
        """Return a copy with these KPI weights. With those not named, they must sum to 1."""
        if not isinstance(weights, Mapping):
            raise ConfigError('weights must map KPIs to numbers, as in {"cq": 0.17, "eq": 0.30}.')
        data = self.model_dump()
        for key, weight in weights.items():
            if key not in self.kpis:
                raise ConfigError(f"Weight on unknown KPI {key!r}. {choices(key, self.kpis)}")
            data["kpis"][key]["weight"] = weight
        return self._checked(data, "Cannot use these weights")

    def with_gate(self, gate: float, /) -> Self:
        """Return a copy with another gate, from 0 (off) to 100."""
        if isinstance(gate, float) and 0 < gate < 1:
            raise ConfigError(f"The gate runs from 0 to 100 in every host: write {gate * 100:g}.")
        return self._checked(self.model_dump() | {"gate": gate}, "Cannot use this gate")

    @property
    def prompt_hash(self) -> str:
        """Identifies what the judge reads. Readings compare only when it is the same."""
        return hashlib.sha256("".join(part.prompt for part in parts_of(self)).encode()).hexdigest()[
            :16
        ]

    @property
    def scoring_hash(self) -> str:
        """Identifies the weights and gates, which the judge never sees."""
        return scoring_of(self).digest()

    @classmethod
    def _checked(cls, data: Mapping[str, Any], subject: str) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problems = "; ".join(map(_described, error.errors(include_url=False)[:5]))
            raise ConfigError(f"{subject}: {problems.removeprefix('kpis: ')}.") from None


def _described(problem: Mapping[str, Any]) -> str:
    """Name the key at fault as TOML spells it, and the fix."""
    *table, key = (str(part) for part in problem["loc"] or [""])
    where, kind = ".".join([*table, key]).removesuffix(".[key]"), problem["type"]
    owners: dict[int, type[Value]] = {0: Rubric, 2: Kpi}
    fields = owners.get(len(table), SubScore).model_fields
    fixes = {
        "missing": f"it is missing. Add it under [{'.'.join(table)}]" if table else "it is missing",
        "extra_forbidden": f"unknown key. {choices(key, fields)[:-1]}",
        "string_pattern_mismatch": "use lower-case letters, digits and _, starting with a letter",
    }
    message = fixes.get(kind, problem["msg"].removeprefix("Value error, ").replace("Input", "it"))
    return f"{where}: {message}" if where else message


def subscores_of(rubric: Rubric) -> dict[str, SubScore]:
    return {key: sub for kpi in rubric.kpis.values() for key, sub in kpi.subscores.items()}


def scoring_of(rubric: Rubric) -> Scoring:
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
    return Scoring(kpis=kpis, gate=rubric.gate)


def adjusted(scoring: Scoring, weights: Mapping[str, float] | None, gate: float | None) -> Scoring:
    """Change the weights and gate of saved rules, by the same checks as a rubric's."""
    words = dict.fromkeys(["label", "question", "low", "middle", "high"], "-")
    kpis = {
        key: kpi.model_dump(include={"label", "weight", "gates"})
        | {"subscores": {name: words | {"weight": share} for name, share in kpi.subscores.items()}}
        for key, kpi in scoring.kpis.items()
    }
    outline = {"name": "-", "protocol": "-", "gate": scoring.gate, "kpis": kpis}
    rubric = Rubric._checked(outline, "The saved rules").with_weights(weights or {})
    rubric = rubric if gate is None else rubric.with_gate(gate)
    weighted = {
        key: kpi.model_copy(update={"weight": rubric.kpis[key].weight})
        for key, kpi in scoring.kpis.items()
    }
    return scoring.model_copy(update={"kpis": weighted, "gate": rubric.gate})


@dataclass(frozen=True)
class Part:
    """The questions of one call. Its prompt holds no weight, so re-weighting keeps the cache."""

    prompt: str
    subscores: dict[str, SubScore]


def parts_of(rubric: Rubric) -> list[Part]:
    """Split off what a rubric adds to the standard one, so that it cannot shift the 19."""
    standard, keys = _standard(), subscores_of(rubric).keys()
    inherited = subscores_of(standard).keys()
    if not keys > inherited:
        return [_part(rubric, keys, rubric.guidance)]
    own_guidance = "" if rubric.guidance == standard.guidance else rubric.guidance
    return [
        _part(rubric, inherited, rubric.guidance),
        _part(rubric, keys - inherited, own_guidance),
    ]


@cache
def _standard() -> Rubric:
    return Rubric.load("caims-1")


def _part(rubric: Rubric, keys: Collection[str], guidance: str) -> Part:
    groups, chosen = [], {key: sub for key, sub in subscores_of(rubric).items() if key in keys}
    for key, kpi in rubric.kpis.items():
        questions = [
            f"- {name}: {sub.question} Low: {sub.low} Middle: {sub.middle} High: {sub.high}"
            for name, sub in kpi.subscores.items()
            if name in chosen
        ]
        if questions:
            lines = [f"## {key.upper()}: {kpi.label}", kpi.note.strip(), *questions]
            groups.append("\n".join(filter(None, lines)))
    prompt = FRAME.format(
        count=len(chosen), guidance=guidance.strip(), questions="\n\n".join(groups)
    )
    return Part(prompt, chosen)
