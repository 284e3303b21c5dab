"""Any result as one HTML page that needs no network."""

from caims_core.report._write import write

__all__ = ["write"]
