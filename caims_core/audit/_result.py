"""The result of an audit."""

from typing import Literal

from caims_core._base.page import Analysis
from caims_core._base.values import Saved, Text
from caims_core.audit._calls import FailedBy

AUDIT_DISCLAIMER = (
    "A level is a behavioural proxy: it describes the structure of a trace, and is no measure of "
    "consciousness or experience. The indicators are from Butlin, Long et al. (2023), "
    "arXiv:2308.08708."
)


class Evidence(Saved):
    summary: str
    counts: dict[str, int | None]
    """Those that the indicator rests on. None where the source cannot say."""
    calls: tuple[int, ...]
    """The first few calls behind those counts, numbered from 1 in the trace's order."""


class Indicator(Saved):
    id: str
    meaning: str
    status: Literal["satisfied", "absent", "not-assessable"]
    evidence: Evidence


class Gate(Saved):
    level: int
    name: str
    met: bool
    lacks: tuple[str, ...]


class CitedCall(Saved):
    index: int
    step: int
    name: Text
    family: str
    arguments: Text
    """Their beginning."""
    failed: bool | None
    """None with no result."""
    failed_by: FailedBy | None


class Audit(Analysis):
    """What one trace's tool calls show. Levels grow with a run's length and its choice of tools."""

    kind: Literal["audit"] = "audit"
    source: Text | None = None
    """The file, where there was one."""
    id: Text | None = None
    tool_calls: int
    failed_calls: int
    failed_by: dict[str, int]
    """What showed each failure: the format's flag, an exit code, or the result's text."""
    steps: int
    compactions: int | None
    level: int
    """The highest gate that is met, from 1 to 5. No trace can reach 5."""
    level_name: str
    signals: dict[str, int]
    indicators: tuple[Indicator, ...]
    theories: dict[str, bool]
    """Whether each family of theories is established."""
    gates: tuple[Gate, ...]
    calls: tuple[CitedCall, ...]
    """Those that the evidence points to."""
    warnings: tuple[Text, ...]
    disclaimer: str = AUDIT_DISCLAIMER

    @property
    def satisfied(self) -> tuple[str, ...]:
        """The ids of the indicators that are satisfied."""
        return tuple(one.id for one in self.indicators if one.status == "satisfied")


class Audits(Analysis):
    """Several traces, as one saved file."""

    kind: Literal["audits"] = "audits"
    audits: tuple[Audit, ...]
    errors: tuple[Text, ...] = ()
    """One for each file that could not be read."""
    disclaimer: str = AUDIT_DISCLAIMER
