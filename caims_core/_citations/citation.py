"""A checked reference."""

from caims_core._base.values import Saved, Text


class Citation(Saved):
    """A reference in the response, and what a registry said of it."""

    text: Text
    status: str
    """``verified``: the work exists, and nothing that is said of it is contradicted.

    ``mismatch``: it exists, but is clearly another work. ``not_found``: the registry says that
    there is no such work, or the identifier cannot exist. ``no_match``: a search of Crossref found
    nothing. ``unchecked``: it is a link, the registry was down, or the answer had over 20.
    """
    detail: Text | None = None
    """What was compared, or what went wrong."""
    supplied: bool = False
    """Whether the question, the context or a tool result gave it to the assistant."""
    retracted: bool | None = None
    """None where the registry cannot say."""
