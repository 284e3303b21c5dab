"""Exit codes."""

from enum import IntEnum


class Exit(IntEnum):
    FINE = 0
    MISSED = 1
    BAD_SETUP = 2
    UNSCORED = 3
    """Outranks ``MISSED``: a mean over the rows that were left proves nothing."""
    BUG = 4
    INTERRUPTED = 130
