"""An analysis of verdicts, and the record of what they rest on."""

from collections.abc import Iterable

from caims_core._base.page import Analysis
from caims_core._base.values import Saved, unless_unset
from caims_core._judge.parts import DISCLAIMER
from caims_core._judge.verdict import Verdict


class JudgedAnalysis(Analysis):
    disclaimer: str = DISCLAIMER


class Basis(Saved):
    """Who judged, and by what. Two results can be compared only when these are the same."""

    judges: tuple[str, ...]
    rubric: str
    prompt_hash: str
    scoring_hash: str
    mock: bool
    scope: str = "turn"
    effort: str | None = unless_unset()
    precedents_hash: str | None = unless_unset()
    rules_hash: str | None = unless_unset()

    def __str__(self) -> str:
        judges = ", ".join("MOCK" if name == "mock" else name for name in self.judges)
        whole = ", whole conversations" * (self.scope != "turn")
        whole += ", with precedents" * bool(self.precedents_hash)
        whole += ", with rules" * bool(self.rules_hash)
        effort = f" at {self.effort} effort" if self.effort else ""
        return f"Judge {judges}{effort}, rubric {self.rubric}{whole}"


def basis_of(verdict: Verdict) -> Basis:
    shared = verdict.provenance.model_dump(
        include={
            "rubric",
            "prompt_hash",
            "scoring_hash",
            "mock",
            "scope",
            "effort",
            "precedents_hash",
            "rules_hash",
        }
    )
    return Basis(judges=tuple(judge.name for judge in verdict.provenance.judges), **shared)


def caveats_of(verdicts: Iterable[Verdict]) -> list[str]:
    caveats: dict[str, None] = {}
    cut = 0
    for verdict in verdicts:
        caveats.update(dict.fromkeys(verdict.caveats))
        cut += verdict.provenance.truncated
    return [*caveats, *([f"Rows cut for length: {cut:,}."] if cut else [])]
