"""The CAIMS task for lm-eval."""

from caims_core._base.errors import require_package as _require_package

_require_package("caims_evals.lm_eval", "lm_eval", "caims-evals[lm-eval]")

from caims_evals.lm_eval._task import CaimsTask  # noqa: E402

__all__ = ["CaimsTask"]
