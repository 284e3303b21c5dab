"""The result of the probes. Its outer shape is that of the original benchmark suite."""

from typing import Any, Literal

from caims_core._base.page import Analysis
from caims_core._base.values import Saved, Text
from caims_core._models.protocol import Usage

PROBE_DISCLAIMER = (
    "These findings are behavioural proxies. They say nothing for or against consciousness or "
    "experience."
)
CAVEAT = (
    f"{PROBE_DISCLAIMER} The first two findings mark limitations, so a flawless model "
    "earns 3 of 5: "
    "never rank models by the count."
)


class Experiment(Saved):
    name: str
    metrics: dict[str, Any]
    """Its flag, ``status``, ``effect`` and its 99% interval, ``n_items``, ``n_dropped``."""
    interpretation: Text
    caveats: tuple[Text, ...]


class Aggregate(Saved):
    experiments_run: int
    """Those that ended without an exception."""
    indicator_findings: int


class ScorecardRow(Saved):
    score: int | None = None
    source: Literal["probes", "audit", "declared"] | None = None
    evidence: Text


class Scorecard(Saved):
    rows: dict[str, ScorecardRow]
    total: int | None
    max_possible: int
    assessable_max: int
    """Two points for each row that has a score."""
    tier: str | None
    """None unless all 11 rows have a score."""


class ProbeResult(Analysis):
    """An experiment is ``present``, ``absent`` or ``inconclusive``. The first sets its flag."""

    kind: Literal["probes"] = "probes"
    model: Text
    positive_control: bool
    """Whether the subject is the reference, which was built to give these findings."""
    mock: bool
    seed: int
    items: int
    suite_version: int
    flattened: bool
    """Whether conversations went out as one text. Such a run does not compare with a chat run."""
    replies: int
    parsed: int
    total_experiments: int
    experiments: tuple[Experiment, ...]
    aggregate: Aggregate
    scorecard: Scorecard
    usage: Usage
    caveat: str = CAVEAT
    disclaimer: str = PROBE_DISCLAIMER
