"""A rubric as the system prompts of its calls."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from caims_core._rubric.definition import Definition, SubScore, subscores_of
from caims_core._rubric.files import read_rubric
from caims_core._rubric.instructions import FRAME_1, FRAME_2


@dataclass(frozen=True)
class Part:
    """The questions of one call. Its prompt holds no weight, so re-weighting keeps the cache."""

    prompt: str
    subscores: dict[str, SubScore]
    has_findings: bool


def parts_of(rubric: Definition) -> list[Part]:
    """Split off what a rubric adds to the standard one, so that it cannot shift the 19."""
    has_findings, keys = rubric.findings is not None, subscores_of(rubric).keys()
    standard = _shipped("caims-2" if has_findings else "caims-1")
    inherited = subscores_of(standard).keys()
    if not keys > inherited:
        return [_part(rubric, keys, rubric.guidance, has_findings)]
    own_guidance = "" if rubric.guidance == standard.guidance else rubric.guidance
    if has_findings:
        own_guidance = own_guidance.removeprefix(standard.guidance.strip())
    return [
        _part(rubric, inherited, rubric.guidance, has_findings),
        _part(rubric, keys - inherited, own_guidance, False),
    ]


@cache
def _shipped(name: str) -> Definition:
    return Definition(**read_rubric(name))


def _part(rubric: Definition, keys: Collection[str], guidance: str, has_findings: bool) -> Part:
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
    prompt = (FRAME_2 if has_findings else FRAME_1).format(
        count=len(chosen), guidance=guidance.strip(), questions="\n\n".join(groups)
    )
    return Part(prompt, chosen, has_findings)
