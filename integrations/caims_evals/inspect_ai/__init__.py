"""The CAIMS scorer and the trace audit for Inspect AI."""

from caims_core._base import require_package as _require_package

_require_package("caims_evals.inspect_ai", "inspect_ai", "caims-evals[inspect]")

from caims_evals.inspect_ai._audit import audit, audit_trace  # noqa: E402
from caims_evals.inspect_ai._scorer import caims  # noqa: E402
from caims_evals.inspect_ai._tasks import ask, read_tests  # noqa: E402

__all__ = ["ask", "audit", "audit_trace", "caims", "read_tests"]
