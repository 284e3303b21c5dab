"""The CAIMS scorer in the eval frameworks that teams already run, and on the command line."""

from typing import TYPE_CHECKING

from caims_core._base.exports import lazy_exports

if TYPE_CHECKING:
    from caims_evals.readers.controls import load_controls
    from caims_evals.readers.files import read_interactions
else:
    __getattr__, __dir__ = lazy_exports(
        __name__, {"readers.controls": "load_controls", "readers.files": "read_interactions"}
    )

del TYPE_CHECKING, lazy_exports

__all__ = ["load_controls", "read_interactions"]
