"""What verdicts add up to: themes, comparisons of runs, and how far the judge can be trusted."""

from caims_core.trust import _compare_page, _controls_page, _themes_page, _validate_page  # noqa: F401 (they register)
from caims_core.trust._comparison import Comparison, compare
from caims_core.trust._controls import ControlsResult, run_controls, run_controls_async
from caims_core.trust._learning import Learning, learn
from caims_core.trust._suite import Control, ControlSuite
from caims_core.trust._themes import Themes, themes
from caims_core.trust._validation import Validation, validate

__all__ = [
    "Comparison",
    "Control",
    "ControlSuite",
    "ControlsResult",
    "Learning",
    "Themes",
    "Validation",
    "compare",
    "learn",
    "run_controls",
    "run_controls_async",
    "themes",
    "validate",
]
