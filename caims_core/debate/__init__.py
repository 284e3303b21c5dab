"""A debate between personas, in which every turn is scored."""

from caims_core.debate import _page  # noqa: F401 (it registers itself)
from caims_core.debate._personas import Persona
from caims_core.debate._result import Debate, Turn
from caims_core.debate._run import run, run_async

__all__ = ["Debate", "Persona", "Turn", "run", "run_async"]
