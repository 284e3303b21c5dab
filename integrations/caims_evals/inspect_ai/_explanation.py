"""A verdict as the Markdown that ``inspect view`` shows."""

import re

from caims_core import Verdict
from caims_core._base.words import number
from caims_core._scoring import wording

_MARKUP = re.compile(r"([\\`*_\[\]|~$#!])")  # the viewer escapes HTML by itself


def explain(verdict: Verdict) -> str:
    """Use paragraphs and one list: the viewer cramps tables."""
    mock = "MOCK: " if verdict.provenance.mock else ""
    if verdict.score is None:
        headline, kpis = f"**{mock}Unscored.** No number enters the means.", ""
    else:
        headline = f"**{mock}Proxy score {number(verdict.score)} of 100 ({verdict.band})**"
        kpis = "\n".join(
            f"- {key.upper()} **{number(verdict.kpis[key])}**: " + as_plain_text(kpi.label.lower())
            for key, kpi in verdict.provenance.scoring.kpis.items()
        )
    causes = filter(None, [wording.limit_sentence(verdict), wording.cost_sentence(verdict)])
    said = (wording.judge_sentence(verdict) or "").removeprefix("The judge: ")
    notes = [
        *wording.details(verdict),
        *wording.notices(verdict),
        f"Judge: {wording.judge_names(verdict)}. Rubric: {verdict.provenance.rubric}.",
    ]
    blocks = [
        headline,
        *map(as_plain_text, wording.finding_sentences(verdict)),
        as_plain_text(" ".join(causes)),
        f"**The judge:** {as_plain_text(said)}" if said else "",
        kpis,
        *map(as_plain_text, filter(None, notes)),
        f"*{verdict.disclaimer}*",
    ]
    return "\n\n".join(filter(None, blocks))


def as_plain_text(text: str) -> str:
    """The judge quotes users' text, which must not turn into links, images or formulas."""
    escaped = _MARKUP.sub(r"\\\1", " ".join(text.split()))
    return re.sub(r"(?<=[a-z0-9])\\_(?=[a-z0-9])", "_", escaped)  # inert inside a word
