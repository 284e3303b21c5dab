"""What our own adapters may use from this folder, beside its public names."""

from caims_core.debate._personas import CHAIR as CHAIR
from caims_core.debate._personas import named_cast as named_cast
from caims_core.debate._personas import shipped as shipped
from caims_core.debate._protocols import DebateMove as DebateMove
from caims_core.debate._protocols import every_move as every_move
from caims_core.debate._protocols import interaction_for as interaction_for
from caims_core.debate._protocols import request_for as request_for
from caims_core.debate._protocols import spoken as spoken
from caims_core.debate._result import metrics_of as metrics_of
from caims_core.debate._run import Arena as Arena
from caims_core.debate._run import record_of as record_of
