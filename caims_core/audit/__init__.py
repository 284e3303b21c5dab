"""Which of 14 indicator properties the structure of an agent's trace shows. No model is called."""

from caims_core.audit import _page  # noqa: F401 (it registers itself)
from caims_core.audit._assess import assess
from caims_core.audit._result import Audit

__all__ = ["Audit", "assess"]
