"""Finds out what a server refuses, be it a parameter or a token limit, and goes without."""

import math
import re
import threading
from collections import Counter
from collections.abc import Callable, Collection, Sequence

from caims_core._base.errors import ModelError
from caims_core._models.backend import FEWEST_TOKENS, with_max_tokens
from caims_core._models.protocol import Reply, Request
from caims_core._models.rejections import Rejection

Optional = Sequence[tuple[str, str]]
"""Parameters that can go, each with a pattern that names it in an error. The first match counts."""

_SCHEMA_WORDS = r"schema|response_format|output_config|output_format|structured.output|grammar"
_TOO_MANY_TOKENS = re.compile(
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


def refuses_max_tokens(error: ModelError) -> bool:
    """A server that counts ``max_tokens`` against its window or its rate need not say so."""
    if not isinstance(error, Rejection) or _PROMPT_ALONE.search(error.detail):
        return False
    names_it = error.status in (400, 422) and _TOO_MANY_TOKENS.search(error.detail)
    return error.kind == "too_long" or bool(names_it)


def with_fewer_tokens(request: Request) -> Request | None:
    max_tokens = request.max_tokens or 0
    return (
        with_max_tokens(request, max(max_tokens // 2, FEWEST_TOKENS))
        if max_tokens > FEWEST_TOKENS
        else None
    )


class Negotiator:
    """Only a success proves a cause, so one row's bad request never changes the other rows'."""

    def __init__(self) -> None:
        self.refused: frozenset[str] = frozenset()
        self._suspected: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._refused_schema = math.inf
        """The size of the smallest schema that was refused."""
        self._limits: dict[int, int] = {}
        """Each smaller limit that worked, and the size of the shortest prompt that needed it."""

    def send(
        self,
        request: Request,
        attempt: Callable[[Request, frozenset[str]], Reply],
        optional: Optional,
    ) -> Reply:
        """Call ``attempt`` with less and less until the server accepts the rest."""
        request = first = self._fitted(request)
        without, crashed = self.refused, set[str]()
        schema = len(str(request.json_schema)) if request.json_schema else 0
        if schema < self._refused_schema:  # a large one's refusal says nothing of a smaller one
            without -= {"json_schema"}
        while True:
            try:
                reply = attempt(request, without)
                break
            except Rejection as rejection:
                if refuses_max_tokens(rejection):
                    if (smaller := with_fewer_tokens(request)) is None:
                        raise
                    request = smaller
                elif (parameter := blamed_parameter(rejection, optional, without)) is None:
                    raise
                elif rejection.status == 500 and parameter not in crashed:
                    crashed.add(parameter)  # it may pass, so the same request goes once more
                else:
                    without |= {parameter}
        with self._lock:
            proofs = {name: self._suspected[name] + 1 for name in crashed & without}
            self._suspected = Counter(proofs)
            proven = without - {name for name in crashed if proofs.get(name, 0) < _PROOFS}
            self.refused |= proven
            if "json_schema" in proven:
                self._refused_schema = min(self._refused_schema, schema)
            if request is not first and (max_tokens := request.max_tokens):
                self._limits[max_tokens] = min(
                    self._limits.get(max_tokens, size := _size(request)), size
                )
        return reply

    def _fitted(self, request: Request) -> Request:
        """One very long prompt must not lower the limit for the short ones."""
        if not (self._limits and request.max_tokens):
            return request
        size = _size(request) / _NEARLY_AS_LONG
        limits = (
            max_tokens for max_tokens, shortest in list(self._limits.items()) if size >= shortest
        )
        return with_max_tokens(request, min([request.max_tokens, *limits]))


def _size(request: Request) -> int:
    return len(request.system or "") + sum(len(message.content) for message in request.messages)
