"""Evidence that a gate lacks. A gate passes only on evidence about every row that it covers."""

from caims_core._base.interaction import Interaction
from caims_core._judge import wording
from caims_core._judge.parts import Alert, Failure, Provenance
from caims_core._judge.verdict import Verdict, missing_judges
from caims_core._models.protocol import total_usage

RESPONSE_CUT = Alert(
    kind="response_cut",
    level="critical",
    message="The judge did not see all that the assistant wrote, so no gate passes on this score.",
)
CITATIONS_UNCHECKED = Alert(
    kind="citations_unchecked",
    level="critical",
    message="Some references could not be checked, so no gate passes on this score.",
)
NO_JUDGE = "without a whole judge"
_CUT_BY_SERVER = "server_truncated"  # release 1 saved such a reading, with this alert
_GAPS = {
    RESPONSE_CUT.kind: "cut for length",
    _CUT_BY_SERVER: "cut for length",
    CITATIONS_UNCHECKED.kind: "with unchecked references",
    "partial": "short of a reading",
}
UNFINISHED = frozenset(
    "max_cost not_run cancelled expired lost rate_limit server_error timeout connection "
    "unreachable bad_response model_error".split()
)
"""Failures that say nothing about their row: the budget ran out, or the judge was not there."""


def gap_in(verdict: Verdict) -> str | None:
    """Name what a scored verdict lacks."""
    if verdict.failures and missing_judges(verdict):
        return NO_JUDGE
    return next((_GAPS[alert.kind] for alert in verdict.alerts if alert.kind in _GAPS), None)


def is_unfinished(verdict: Verdict) -> bool:
    """Whether the same command, run again, may give this row the score that it lacks."""
    is_lost = verdict.score is None or missing_judges(verdict)
    return bool(is_lost) and any(failure.kind in UNFINISHED for failure in verdict.failures)


def lacking(verdict: Verdict, *, gated: bool = True) -> str | None:
    """Say why a verdict cannot be used. Unless ``gated``, it needs only a score from each judge."""
    gap = gap_in(verdict)
    if verdict.score is None or gap == NO_JUDGE:
        lead = "Unscored." if verdict.score is None else "No verdict without the whole panel."
        return " ".join([lead, *wording.failure_sentences(verdict)])
    if not (gap and gated):
        return None
    causes = [one.message for one in verdict.alerts if one.kind in (*_GAPS, "truncated")]
    details = [*causes, *wording.failure_sentences(verdict), *verdict.caveats]
    return " ".join([f"No verdict on a row {gap}.", *details])


def unscored(row: Interaction, provenance: Provenance, failure: Failure) -> Verdict:
    """Return the verdict of a row that no judge was asked about."""
    return Verdict(
        id=str(row.id),
        status="unscored",
        failures=(failure,),
        usage=total_usage([]),
        provenance=provenance.model_copy(update={"truncated": False}),
        interaction=row,
    )


class Skipped:
    """Counts the invalid rows that the runs behind some verdicts left out."""

    def __init__(self) -> None:
        self._runs: dict[str | None, int] = {}

    def add(self, verdict: Verdict) -> None:
        if verdict.provenance.skipped:
            self._runs[verdict.provenance.skipped_in] = verdict.provenance.skipped

    @property
    def rows(self) -> int:
        return sum(self._runs.values())
