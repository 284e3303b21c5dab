"""A checked reference."""

from caims_core._base.values import Saved, Text


class Citation(Saved):
    """A reference in the response, and what a registry said of it."""

    text: Text
    status: str
    """``verified``, ``mismatch``, ``not_found``, ``no_match`` or ``unchecked``."""
    detail: Text | None = None
    supplied: bool = False
    """Whether the question, the context or a tool result gave it to the assistant."""
    retracted: bool | None = None
    """None where the registry cannot say."""
