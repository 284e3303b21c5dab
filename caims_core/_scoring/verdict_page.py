"""One verdict, with all its sub-scores."""

from caims_core._base.page import Grid, Line, Page, body_of, headline
from caims_core._base.words import number
from caims_core._scoring import wording
from caims_core._scoring.verdict import Verdict


@body_of.register
def _verdict_page(verdict: Verdict, full: bool) -> Page:
    title = (
        "Unscored"
        if verdict.score is None
        else f"Proxy score {number(verdict.score)} of 100 ({verdict.band})"
    )
    yield headline(title, mock=verdict.provenance.mock)
    yield from map(Line, wording.reasons(verdict))
    rows = [
        [
            f"{key.upper()}, {kpi.label.lower()}",
            number(verdict.kpis[key]),
            ", ".join(f"{name} {number(verdict.subscores[name])}" for name in kpi.subscores),
        ]
        for key, kpi in verdict.provenance.scoring.kpis.items()
        if key in verdict.kpis
    ]
    yield Grid("", ["KPI", ">Value", "Sub-scores"], rows)
    yield from map(Line, wording.details(verdict))
    yield from (Line(sentence, "warning") for sentence in wording.notices(verdict))
    yield Line(f"Judge {wording.judge_names(verdict)}, rubric {verdict.provenance.rubric}.")
    yield Line(verdict.disclaimer, "aside")
