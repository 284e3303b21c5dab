"""A rubric as the system prompts of its calls."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from caims_core._rubric.definition import Definition, SubScore, subscores_of
from caims_core._rubric.files import read_rubric
from caims_core._rubric.instructions import FRAME


@dataclass(frozen=True)
class Part:
    """The questions of one call. Its prompt holds no weight, so re-weighting keeps the cache."""

    prompt: str
    subscores: dict[str, SubScore]


def parts_of(rubric: Definition) -> list[Part]:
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
def _standard() -> Definition:
    return Definition(**read_rubric("caims-1"))


def _part(rubric: Definition, keys: Collection[str], guidance: str) -> Part:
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
