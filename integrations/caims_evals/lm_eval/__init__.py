"""The CAIMS tasks for lm-eval."""

from caims_core._base import require_package as _require_package

_require_package("caims_evals.lm_eval", "lm_eval", "caims-evals[lm-eval]")

from caims_evals.lm_eval._probes import ProbesTask  # noqa: E402
from caims_evals.lm_eval._task import CaimsTask  # noqa: E402

__all__ = ["CaimsTask", "ProbesTask"]
