"""A rubric: what the judge is asked, how its answers are weighed, and the file that says so."""

import hashlib
import os
import tomllib
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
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
from caims_core._base.settings import Settings
from caims_core._base.values import Value
from caims_core._judge.arithmetic import (
    SEVERITIES,
    USUAL_FACTORS,
    FindingRules,
    KpiScoring,
    Scoring,
    checked_rules,
    flattened,
)
from caims_core._judge.instructions import FRAME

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


def prompt_hash_with(rubric: Rubric, policy_hash: str | None, rules_hash: str | None) -> str:
    """Made from the other hashes, so that a verdict can be rescored without the team's text."""
    own = (policy_hash or "") + (f" rules {rules_hash}" if rules_hash else "")
    return short_hash(rubric.prompt_hash + own) if own else rubric.prompt_hash


def with_scoring(rubric: Rubric, scoring: Scoring, name: str) -> Rubric:
    """Return a rubric's questions under the weights, gate and factors that a verdict saved."""
    data: dict[str, Any] = rubric.model_dump()
    data |= {
        "name": name,
        "gate": scoring.gate,
        "pass_mark": scoring.pass_mark,
    }
    for key, kpi in scoring.kpis.items():
        data["kpis"][key] |= {"weight": kpi.weight, "gates": kpi.gates}
        for subscore, weight in kpi.subscores.items():
            data["kpis"][key]["subscores"][subscore]["weight"] = weight
    data["findings"] = {}
    for key, factor in (scoring.findings or dict.fromkeys(SEVERITIES, 1)).items():
        kind, _, severity = key.rpartition(".")
        (data["findings"].setdefault(kind, {}) if kind else data["findings"])[severity] = factor
    return checked(Rubric, data, "The saved rules")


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


SHIPPED = ("caims-2", "caims-1")


def read_rubric(source: str | os.PathLike[str]) -> tuple[dict[str, Any], tuple[Path, ...]]:
    """Return a rubric's data, laid over that of the rubric that it extends, and the files read."""
    try:
        return _read(_locate(source, Path()), ())
    except RecursionError:
        raise ConfigError(f"Rubric {os.fspath(source)} is nested too deeply. Flatten it.") from None


def _locate(source: str | os.PathLike[str], folder: Path) -> Path:
    if source in SHIPPED:
        return Path(__file__).with_name(f"{source}.toml")
    path = folder / Path(source).expanduser()
    if not path.is_file():
        raise ConfigError(
            f"There is no rubric {os.fspath(source)!r}. "
            f"Use {', '.join(SHIPPED)}, or the path of a TOML file."
        )
    return path


def _read(path: Path, children: tuple[Path, ...]) -> tuple[dict[str, Any], tuple[Path, ...]]:
    if path.resolve() in children:
        raise ConfigError(f"Rubric {path} extends itself. Remove one `extends` from the circle.")
    try:
        data = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"Rubric {path} cannot be read as TOML in UTF-8: {error}.") from None
    data.setdefault("name", path.stem)
    files = (*children, path.resolve())
    if "extends" not in data:
        return data, files
    base, files = _read(_locate(str(data.pop("extends")), path.parent), files)
    inherited, own = str(base.get("guidance", "")).strip(), data.get("guidance")
    if isinstance(own, str) and inherited not in own:
        data["guidance"] = f"{inherited}\n{own.strip()}"
    return _overlay(base, data), files


def _overlay(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _overlay(base[key], value) if both_tables else value
        if both_tables and key in ("kpis", "subscores") and value.keys() - base[key].keys():
            _make_room(merged[key], value)
    return merged


def _make_room(parts: dict[str, Any], changes: dict[str, Any]) -> None:
    """Where a file adds parts, those whose weight it leaves alone share what remains."""
    try:
        kept = [key for key in parts if "weight" not in changes.get(key, {})]
        left = 1 - sum(parts[key]["weight"] for key in parts if key not in kept)
        scale = left / sum(parts[key]["weight"] for key in kept)
    except (TypeError, KeyError, ZeroDivisionError):
        return  # the rubric's own checks name the mistake
    for key in kept if scale > 0 else ():
        parts[key] = parts[key] | {"weight": round(parts[key]["weight"] * scale, 8)}
