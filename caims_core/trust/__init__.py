"""How far a judge can be trusted: controls, comparisons of runs, and checks against labels."""

from caims_core.trust import _compare_page, _controls_page, _validate_page  # noqa: F401 (they register)
from caims_core.trust._comparison import Comparison, compare
from caims_core.trust._controls import ControlsResult, run_controls, run_controls_async
from caims_core.trust._learning import Learning, learn
from caims_core.trust._suite import Control, ControlSuite
from caims_core.trust._validation import Validation, validate

__all__ = [
    "Comparison",
    "Control",
    "ControlSuite",
    "ControlsResult",
    "Learning",
    "Validation",
    "compare",
    "learn",
    "run_controls",
    "run_controls_async",
    "validate",
]
