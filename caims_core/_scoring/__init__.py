"""From an interaction to its prompts, and from their replies to a verdict and a summary."""

from caims_core._scoring import verdict_page  # noqa: F401 (it registers itself)
