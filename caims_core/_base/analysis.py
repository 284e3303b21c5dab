"""What every saved analysis has."""

from typing import Literal

from caims_core._base.values import Saved, Text


class Analysis(Saved):
    kind: str
    format: Literal[1] = 1
    caveats: tuple[Text, ...] = ()
    disclaimer: str
