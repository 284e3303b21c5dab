"""The CAIMS metrics for DeepEval."""

from caims_core._base import require_package as _require_package

_require_package("caims_evals.deepeval", "deepeval", "caims-evals[deepeval]")

from caims_evals.deepeval._audit import CaimsAuditMetric  # noqa: E402
from caims_evals.deepeval._cases import read_tests  # noqa: E402
from caims_evals.deepeval._metrics import CaimsMetric, ConversationalCaimsMetric  # noqa: E402

__all__ = ["CaimsAuditMetric", "CaimsMetric", "ConversationalCaimsMetric", "read_tests"]
