"""What every saved analysis has."""

from typing import Literal

from caims_core._base.page import Line, Page, as_html, body_of
from caims_core._base.values import Saved, Text


class Analysis(Saved):
    kind: str
    format: Literal[1] = 1
    caveats: tuple[Text, ...] = ()
    disclaimer: str

    def _repr_html_(self) -> str:
        return as_html(page_of(self))


def page_of(result: Analysis) -> Page:
    yield from body_of(result, False)
    yield from footer_of(result)


def footer_of(result: Analysis) -> Page:
    yield from (Line(caveat, "warning") for caveat in result.caveats)
    yield Line(result.disclaimer, "aside")
