"""The CAIMS assertions for promptfoo. Importing this loads only the standard library."""

from caims_evals.promptfoo._client import get_assert, get_audit_assert

__all__ = ["get_assert", "get_audit_assert"]
