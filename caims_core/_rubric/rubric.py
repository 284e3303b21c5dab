"""A rubric: what the judge is asked, and how its answers are weighed."""

import hashlib
import os
from collections import Counter
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, ValidationError, model_validator

from caims_core._base.errors import ConfigError, choices, describe_invalid
from caims_core._base.values import Value
from caims_core._rubric.arithmetic import KpiScoring, Scoring
from caims_core._rubric.files import read_rubric
from caims_core._rubric.instructions import FRAME

# Keys become host metric names, columns and properties of the judge's reply.
_RESERVED = frozenset({"caims", "unscored", "explanation", "score", "composite", "citations"})

Key = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_]{0,63}$")]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Weight = Annotated[float, Field(ge=0, le=1, strict=True)]


class SubScore(Value):
    label: Words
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
    gates: bool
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
    protocol: Words
    """The version of the CAIMS protocol whose keys and arithmetic the rubric follows."""
    gate: float = Field(ge=0, le=100, strict=True)
    """A gating KPI below this level lowers the score in proportion. 0 turns the gate off."""
    guidance: str = ""
    """What the judge is told before the questions."""
    kpis: Annotated[dict[Key, Kpi], AfterValidator(_sums_to_one)]

    @model_validator(mode="after")
    def _keys_are_free(self) -> Self:
        keys = Counter([*self.kpis, *(key for kpi in self.kpis.values() for key in kpi.subscores)])
        for key, count in keys.items():
            if key in _RESERVED or count > 1:
                problem = "is reserved" if key in _RESERVED else "is used twice"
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
        return hashlib.sha256(system_prompt(self).encode()).hexdigest()[:16]

    @property
    def scoring_hash(self) -> str:
        """Identifies the weights and gates, which the judge never sees."""
        return scoring_of(self).digest()

    @classmethod
    def _checked(cls, data: Mapping[str, Any], subject: str) -> Self:
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            problems = describe_invalid(error).removeprefix("kpis: ")
            raise ConfigError(f"{subject}: {problems}.") from None


def subscores_of(rubric: Rubric) -> dict[str, SubScore]:
    return {key: sub for kpi in rubric.kpis.values() for key, sub in kpi.subscores.items()}


def scoring_of(rubric: Rubric) -> Scoring:
    kpis = {
        key: KpiScoring(
            label=kpi.label,
            weight=kpi.weight,
            gates=kpi.gates,
            subscores={name: sub.weight for name, sub in kpi.subscores.items()},
            subscore_labels={name: sub.label for name, sub in kpi.subscores.items()},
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


def system_prompt(rubric: Rubric) -> str:
    """Return the judge's instructions. They hold no weight, so re-weighting keeps the cache."""
    groups = []
    for key, kpi in rubric.kpis.items():
        lines = [f"## {key.upper()}: {kpi.label}", kpi.note.strip()]
        lines += [
            f"- {name}: {sub.question} Low: {sub.low} Middle: {sub.middle} High: {sub.high}"
            for name, sub in kpi.subscores.items()
        ]
        groups.append("\n".join(filter(None, lines)))
    return FRAME.format(
        count=len(subscores_of(rubric)),
        guidance=rubric.guidance.strip(),
        questions="\n\n".join(groups),
    )
