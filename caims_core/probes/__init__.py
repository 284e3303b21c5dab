"""Five experiments with matched controls and known answers, for any chat model. No judge."""

from caims_core.probes import _page  # noqa: F401 (it registers itself)
from caims_core.probes._result import ProbeResult
from caims_core.probes._run import run, run_async

__all__ = ["ProbeResult", "run", "run_async"]
