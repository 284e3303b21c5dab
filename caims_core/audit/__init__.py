"""Which of 14 indicator properties the structure of an agent's trace shows. No model is called."""

from caims_core.audit import _page  # noqa: F401 (it registers itself)
from caims_core.audit._assess import assess
from caims_core.audit._result import Audit

# isort: split
# For our own adapters. These are not public.
from caims_core.audit._calls import Families as Families
from caims_core.audit._calls import Roles as Roles
from caims_core.audit._page import outline as outline
from caims_core.audit._result import AUDIT_DISCLAIMER as AUDIT_DISCLAIMER
from caims_core.audit._result import Audits as Audits
from caims_core.audit._rules import ASSESSABLE as ASSESSABLE
from caims_core.audit._rules import INDICATORS as INDICATORS

__all__ = ["Audit", "assess"]
