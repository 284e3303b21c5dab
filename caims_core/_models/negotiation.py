"""Finds out which optional parameters a server refuses, and leaves them out."""

import re
from collections.abc import Awaitable, Callable, Collection, Mapping

from caims_core._base.errors import ModelError
from caims_core._models.protocol import Reply
from caims_core._models.rejections import Rejection

SCHEMA_WORDS = r"schema|response_format|output_config|output_format|structured.output|grammar"


def blamed_parameter(
    error: ModelError, optional: Mapping[str, str], without: Collection[str]
) -> str | None:
    """Return the parameter, not yet left out, that a rejection names."""
    if not isinstance(error, Rejection) or error.status not in (400, 422, 500, 501):
        return None
    named = (key for key, words in optional.items() if re.search(words, error.detail, re.I))
    return next((parameter for parameter in named if parameter not in without), None)


class Negotiator:
    """Sends a request again without a parameter that the server names in its rejection."""

    def __init__(self) -> None:
        self._refused: frozenset[str] = frozenset()

    async def send(
        self,
        attempt: Callable[[frozenset[str]], Awaitable[Reply]],
        optional: Mapping[str, str],
    ) -> Reply:
        """Call ``attempt`` with the parameters to leave out until the server accepts the rest.

        ``optional`` maps each parameter that can go to the pattern that names it in an error.
        """
        without = self._refused
        while True:
            try:
                reply = await attempt(without)
            except Rejection as rejection:
                if (parameter := blamed_parameter(rejection, optional, without)) is None:
                    raise
                without |= {parameter}
            else:
                # Only a success proves the cause. One row's bad request must not change the rest.
                self._refused |= without
                return reply
