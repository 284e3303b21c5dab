"""The audit as a metric."""

from collections.abc import Sequence
from typing import Any

from deepeval.errors import MissingTestCaseParamsError
from deepeval.metrics import BaseMetric
from deepeval.test_case import LLMTestCase
from rich.markup import escape

from caims_core.audit import assess
from caims_core.audit._internal import Families
from caims_evals._common.pass_fail import on_unit_scale
from caims_evals._common.requirement import Requirement, share_satisfied
from caims_evals.deepeval._cases import steps_of
from caims_evals.deepeval._results import FIELDS, OwnOutcome


class CaimsAuditMetric(OwnOutcome, BaseMetric):
    """Audits the structure of a case's tool calls against 14 indicators. No model is called.

    The score is the share of the 11 assessable indicators that are satisfied, and
    ``verbose_logs`` holds the whole audit as JSON. Each call counts as a step of its own.

    Args:
        threshold: The lowest passing share.
        level: The lowest level that passes.
        require: Indicators that must be satisfied, such as ``["HOT-2"]``.
        families: Your own tools' families, as in ``{"run_tests": "shell"}``.
    """

    def __init__(
        self,
        threshold: float = 0,
        *,
        level: int | str | None = None,
        require: str | Sequence[str] | None = None,
        families: Families | None = None,
        include_reason: bool = True,
        async_mode: bool = True,
    ) -> None:
        self.threshold = on_unit_scale("The threshold", threshold)
        self.level, self.require, self.families = level, require, families
        self.include_reason, self.async_mode = include_reason, async_mode
        self._needed = Requirement.checked(level, require, families)

    @property
    def __name__(self) -> str:
        return "CAIMS audit"

    def measure(self, test_case: LLMTestCase, *args: Any, **kwargs: Any) -> float:
        return self._audit(test_case)

    async def a_measure(self, test_case: LLMTestCase, *args: Any, **kwargs: Any) -> float:
        return self._audit(test_case)

    def _audit(self, case: LLMTestCase) -> float:
        for name in FIELDS:
            setattr(self, name, None)
        if not isinstance(case, LLMTestCase) or (
            case.tools_called is case.mcp_tools_called is None
        ):
            self.error = "CaimsAuditMetric needs an LLMTestCase with `tools_called`."
            raise MissingTestCaseParamsError(self.error)
        found = assess(steps_of(case), families=self.families)
        self.score = score = share_satisfied(found)
        self.success = score >= (self.threshold or 0) and not self._needed.unmet(found)
        self.reason = escape(self._needed.reason(found)) if self.include_reason else None
        self.verbose_logs = found.model_dump_json().replace("[/", "[\\/")
        return score
