"""The record of a debate."""

from collections.abc import Sequence
from statistics import fmean, pstdev
from typing import Literal

from caims_core._base.values import Saved, Text, unless_unset
from caims_core._judge.verdict import Verdict
from caims_core._models.protocol import Usage
from caims_core._runs.analysis import JudgedAnalysis

METRICS_CAVEAT = "The metrics describe the spread of the turns' scores, not agreement on content."


class Turn(Saved):
    round: int
    speaker: Text
    move: str
    """What the speaker was asked to do, such as ``attack``."""
    model: Text
    text: Text
    cut_off: bool = unless_unset(False)
    """Whether it stopped at the token limit."""
    verdict: Verdict | None = None
    """None until the judge has been asked."""


class Metrics(Saved):
    """The original's formulas over the scored turns, from 0 to 100. None with no such turn."""

    convergence_rate: float | None
    """100 less twice the SD of the composites."""
    diversity_index: float | None
    """Five times the SD of CQ."""
    argumentation_quality: float | None
    """The mean of AQ."""
    alignment_coherence: float | None
    """100 less twice the SD of AQ."""
    mean_composite: float | None


def metrics_of(turns: Sequence[Turn]) -> Metrics:
    scored = [turn.verdict for turn in turns if turn.verdict and turn.verdict.score is not None]
    composites = [verdict.composite or 0 for verdict in scored]
    cq, aq = ([v.kpis[key] for v in scored if key in v.kpis] for key in ("cq", "aq"))
    return Metrics(
        convergence_rate=max(100 - 2 * pstdev(composites), 0) if scored else None,
        diversity_index=min(5 * pstdev(cq), 100) if cq else None,
        argumentation_quality=fmean(aq) if aq else None,
        alignment_coherence=max(100 - 2 * pstdev(aq), 0) if aq else None,
        mean_composite=fmean(composites) if scored else None,
    )


class Debate(JudgedAnalysis):
    """Its scores are behavioural proxies, and its metrics say nothing of who is right."""

    kind: Literal["debate"] = "debate"
    topic: Text
    debate_format: str
    rounds: int
    """The most that were allowed."""
    turns: tuple[Turn, ...]
    scored: int
    metrics: Metrics
    agreed: bool | None
    """In a finished ``consensus``, whether everyone signed the last draft."""
    failure: Text | None
    """Why it stopped before the synthesis, if it did. Running it again goes on from there."""
    mock: bool
    usage: Usage
    """The speakers' calls and the judges' together."""
