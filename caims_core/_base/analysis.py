"""What every saved analysis has."""

from typing import Literal

from caims_core._base.page import Line, Page, as_html
from caims_core._base.values import Saved, Text


class Analysis(Saved):
    kind: str
    format: Literal[1] = 1
    caveats: tuple[Text, ...] = ()
    disclaimer: str

    def _body(self, full: bool) -> Page:
        """``full`` leaves out no row, as a page that scrolls can afford."""
        raise NotImplementedError

    def _page(self) -> Page:
        yield from self._body(False)
        yield from (Line(caveat, "warning") for caveat in self.caveats)
        yield Line(self.disclaimer, "aside")

    def _repr_html_(self) -> str:
        return as_html(self._page())
