"""The CAIMS assertion for promptfoo. Importing this loads only the standard library."""

from caims_evals.promptfoo._client import get_assert

__all__ = ["get_assert"]
