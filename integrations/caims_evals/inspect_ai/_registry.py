"""Inspect's entry point: importing this registers the scorer and the tasks."""

from caims_evals.inspect_ai._audit import audit, audit_trace
from caims_evals.inspect_ai._controls import controls
from caims_evals.inspect_ai._probes import probes
from caims_evals.inspect_ai._scorer import caims
from caims_evals.inspect_ai._tasks import conversations, replay

__all__ = ["audit", "audit_trace", "caims", "controls", "conversations", "probes", "replay"]
