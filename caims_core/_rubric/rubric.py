"""A rubric: what the judge is asked, and how its answers are weighed."""

import hashlib
import os
from collections.abc import Mapping
from typing import Self

from caims_core._base.errors import ConfigError, choices
from caims_core._base.settings import Settings
from caims_core._rubric.arithmetic import Scoring
from caims_core._rubric.definition import Definition, checked, scoring_of, subscores_of
from caims_core._rubric.files import read_rubric
from caims_core._rubric.instructions import FRAME


class Rubric(Definition):
    """The questions put to the judge, and the weights and gate that make a score of its answers.

    Example:
        >>> Rubric.load("caims-2").with_weights({"aq": 0.28, "eq": 0.30}).with_gate(60).gate
        60.0
    """

    @classmethod
    def load(cls, source: str | os.PathLike[str], /) -> Self:
        """Load ``"caims-2"``, ``"caims-1"`` or a TOML file."""
        return checked(cls, read_rubric(source)[0], f"Rubric {os.fspath(source)}")

    def with_weights(self, weights: Mapping[str, float], /) -> Self:
        """Return a copy with these KPI weights. With those not named, they must sum to 1."""
        if not isinstance(weights, Mapping):
            raise ConfigError('weights must map KPIs to numbers, as in {"aq": 0.28, "eq": 0.30}.')
        data = self.model_dump(exclude_unset=True)
        for key, weight in weights.items():
            if key not in self.kpis:
                raise ConfigError(f"Weight on unknown KPI {key!r}. {choices(key, self.kpis)}")
            data["kpis"][key]["weight"] = weight
        return checked(type(self), data, "Cannot use these weights")

    def with_gate(self, gate: float, /) -> Self:
        """Return a copy with another gate, from 0 (off) to 100."""
        if isinstance(gate, float) and 0 < gate < 1:
            raise ConfigError(f"The gate runs from 0 to 100 in every host: write {gate * 100:g}.")
        return checked(
            type(self), self.model_dump(exclude_unset=True) | {"gate": gate}, "Cannot use this gate"
        )

    @property
    def prompt_hash(self) -> str:
        """Identifies what the judge reads. Readings compare only when it is the same."""
        return short_hash(instructions_of(self))

    @property
    def scoring_hash(self) -> str:
        """Identifies the weights, gates and factors, which the judge never sees."""
        return scoring_of(self).digest()


def instructions_of(rubric: Definition) -> str:
    """Return the system prompt. It holds no weight, so re-weighting keeps the cache."""
    groups = []
    for key, kpi in rubric.kpis.items():
        questions = [
            f"- {reply_key(name)}: {sub.question} "
            f"Low: {sub.low} Middle: {sub.middle} High: {sub.high}"
            for name, sub in kpi.subscores.items()
        ]
        lines = [f"## {key.upper()}: {kpi.label}", kpi.note.strip(), *questions]
        groups.append("\n".join(filter(None, lines)))
    count, guidance = len(subscores_of(rubric)), rubric.guidance.strip()
    return FRAME.format(count=count, guidance=guidance, questions="\n\n".join(groups))


def reply_key(subscore: str) -> str:
    """Return the key under which the judge grades a question. Its reply has two of its own."""
    return f"{subscore}_grade" if subscore in ("findings", "criteria") else subscore


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def prompt_hash_with(rubric: Rubric, policy_hash: str | None) -> str:
    """Made from the policy's hash, so that a saved verdict can be rescored without the policy."""
    return short_hash(rubric.prompt_hash + policy_hash) if policy_hash else rubric.prompt_hash


def adjusted(scoring: Scoring, weights: Mapping[str, float] | None, gate: float | None) -> Scoring:
    """Change the weights and gate of saved rules, by the same checks as a rubric's."""
    words = dict.fromkeys(["label", "question", "low", "middle", "high"], "-")
    kpis = {
        key: kpi.model_dump(include={"label", "weight", "gates"})
        | {"subscores": {name: words | {"weight": share} for name, share in kpi.subscores.items()}}
        for key, kpi in scoring.kpis.items()
    }
    outline = {"name": "-", "protocol": "-", "gate": scoring.gate, "kpis": kpis}
    rubric = checked(Rubric, outline, "The saved rules").with_weights(weights or {})
    rubric = rubric if gate is None else rubric.with_gate(gate)
    weighted = {
        key: kpi.model_copy(update={"weight": rubric.kpis[key].weight})
        for key, kpi in scoring.kpis.items()
    }
    return scoring.model_copy(update={"kpis": weighted, "gate": rubric.gate})


RubricSource = Rubric | str | os.PathLike[str]


def choose_rubric(source: RubricSource | None, settings: Settings) -> Rubric:
    """Load a rubric and apply the weights and gate. The environment never alters a `Rubric`."""
    if isinstance(source, Rubric):
        rubric, applies = source, settings.model_fields_set
    else:
        rubric, applies = Rubric.load(source or settings.rubric), {"weights", "gate"}
    if settings.weights is not None and "weights" in applies:
        rubric = rubric.with_weights(settings.weights)
    if settings.gate is not None and "gate" in applies:
        rubric = rubric.with_gate(settings.gate)
    return rubric
