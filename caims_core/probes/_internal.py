"""What our own adapters may use from this folder, beside its public names."""

from caims_core.probes._items import SUITE_VERSION as SUITE_VERSION
from caims_core.probes._replies import Response as Response
from caims_core.probes._replies import Trial as Trial
from caims_core.probes._replies import read_trial as read_trial
from caims_core.probes._result import CAVEAT as CAVEAT
from caims_core.probes._run import MAX_TOKENS as MAX_TOKENS
from caims_core.probes._run import ProbeRun as ProbeRun
from caims_core.probes._suite import ITEMS as ITEMS
from caims_core.probes._suite import Suite as Suite
from caims_core.probes._suite import headline_figures as headline_figures
from caims_core.probes._suite import is_measured as is_measured
