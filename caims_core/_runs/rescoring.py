"""Saved runs under other weights or another gate. No judge is called."""

from collections.abc import Iterable, Iterator, Mapping

from caims_core._base.errors import InputError
from caims_core._base.settings import Settings
from caims_core._judge.arithmetic import Scoring
from caims_core._judge.rubric import Rubric, adjusted
from caims_core._judge.verdict import Verdict, differences, under_rules


def rescored(
    runs: Mapping[str, Iterable[Verdict]],
    rubric: str | None,
    weights: str | None,
    gate: float | None,
) -> Iterator[Verdict]:
    """Yield the runs as one. A variable that is set for scoring never alters the saved rules."""
    given, other = Settings(weights=weights, gate=gate), rubric and Rubric.load(rubric)
    known, first = dict[str, Scoring](), None
    for name, saved in ((name, one) for name, verdicts in runs.items() for one in verdicts):
        key = saved.provenance.model_dump_json(include={"prompt_hash", "scoring"})
        if key not in known:
            base = saved.rescore(other) if other else saved
            known[key] = adjusted(base.provenance.scoring, given.weights, given.gate)
        verdict = under_rules(saved, known[key], other.name if other else saved.provenance.rubric)
        first = first or verdict
        if found := differences(first.provenance, verdict.provenance):
            raise InputError(
                f"{name}: {verdict.id} differs from {first.id} in {' and '.join(found)}, so "
                "a mean of both would mean nothing. Rescore each kind of result on its own."
            )
        if len(runs) > 1 and verdict.interaction is not None:
            verdict.interaction.metadata.setdefault("file", name)
        yield verdict
