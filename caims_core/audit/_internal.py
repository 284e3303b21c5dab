"""What our own adapters may use from this folder, beside its public names."""

from caims_core.audit._calls import Families as Families
from caims_core.audit._calls import Roles as Roles
from caims_core.audit._page import outline as outline
from caims_core.audit._result import AUDIT_DISCLAIMER as AUDIT_DISCLAIMER
from caims_core.audit._result import Audits as Audits
from caims_core.audit._rules import ASSESSABLE as ASSESSABLE
from caims_core.audit._rules import INDICATORS as INDICATORS
