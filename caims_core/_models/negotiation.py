"""Finds out what a server refuses, be it a parameter or the room to reply, and goes without."""

import re
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Sequence

from caims_core._base.errors import ModelError
from caims_core._models.protocol import Reply, Request
from caims_core._models.rejections import Rejection
from caims_core._models.room import LEAST_ROOM, with_room

Optional = Sequence[tuple[str, str]]
"""Parameters that can go, each with a pattern that names it in an error. The first match counts."""

_SCHEMA_WORDS = r"schema|response_format|output_config|output_format|structured.output|grammar"
_TOO_MUCH_ROOM = re.compile(
    r"max_?(completion_|output_|new_)?tokens.{0,80}(too (large|high|big)|less than|at most|exceed"
    r"|range|maximum|[<>]=? ?\d)",
    re.I,
)
_PROMPT_ALONE = re.compile(r"(prompt|input) is too long|messages resulted in", re.I)
_PROOFS = 3
_NEARLY_AS_LONG = 0.75


def schema_and_effort(request: Request) -> list[tuple[str, str]]:
    """Anthropic has both in one object, so only the word itself clears the schema of blame."""
    schema = [("json_schema", _SCHEMA_WORDS)] if request.json_schema else []
    if request.effort is None:
        return schema
    return [("effort", "effort"), *schema, ("effort", "output_config|reasoning|thinking")]


def blamed_parameter(error: ModelError, optional: Optional, without: Collection[str]) -> str | None:
    """Return the parameter, not yet left out, that a rejection names."""
    if not isinstance(error, Rejection) or error.status not in (400, 422, 500, 501):
        return None
    named = (key for key, words in optional if re.search(words, error.detail, re.I))
    return next((parameter for parameter in named if parameter not in without), None)


def refuses_room(error: ModelError) -> bool:
    """A server that counts the room against its window or its rate need not say so."""
    if not isinstance(error, Rejection) or _PROMPT_ALONE.search(error.detail):
        return False
    names_it = error.status in (400, 422) and _TOO_MUCH_ROOM.search(error.detail)
    return error.kind == "too_long" or bool(names_it)


def less_room(request: Request) -> Request | None:
    room = request.max_tokens or 0
    return with_room(request, max(room // 2, LEAST_ROOM)) if room > LEAST_ROOM else None


class Negotiator:
    """Only a success proves a cause, so one row's bad request never changes the other rows'."""

    def __init__(self) -> None:
        self.refused: frozenset[str] = frozenset()
        self._suspected: Counter[str] = Counter()
        self._rooms: dict[int, int] = {}
        """Each smaller room that worked, and the size of the shortest prompt that needed it."""

    async def send(
        self,
        request: Request,
        attempt: Callable[[Request, frozenset[str]], Awaitable[Reply]],
        optional: Optional,
    ) -> Reply:
        """Call ``attempt`` with less and less until the server accepts the rest."""
        request = first = self._fitted(request)
        without, crashed = self.refused, set[str]()
        while True:
            try:
                reply = await attempt(request, without)
                break
            except Rejection as rejection:
                if refuses_room(rejection):
                    if (smaller := less_room(request)) is None:
                        raise
                    request = smaller
                elif (parameter := blamed_parameter(rejection, optional, without)) is None:
                    raise
                elif rejection.status == 500 and parameter not in crashed:
                    crashed.add(parameter)  # it may pass, so the same request goes once more
                else:
                    without |= {parameter}
        self._suspected = Counter({name: self._suspected[name] + 1 for name in crashed & without})
        self.refused |= without - {name for name in crashed if self._suspected[name] < _PROOFS}
        if request is not first and (room := request.max_tokens):
            self._rooms[room] = min(self._rooms.get(room, size := _size(request)), size)
        return reply

    def _fitted(self, request: Request) -> Request:
        """One very long prompt must not take the room away from the short ones."""
        if not (self._rooms and request.max_tokens):
            return request
        size = _size(request) / _NEARLY_AS_LONG
        rooms = (room for room, shortest in list(self._rooms.items()) if size >= shortest)
        return with_room(request, min([request.max_tokens, *rooms]))


def _size(request: Request) -> int:
    return len(request.system or "") + sum(len(message.content) for message in request.messages)
