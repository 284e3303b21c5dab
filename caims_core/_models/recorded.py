"""A model that gives the replies in a file, so that the tutorial runs with no key."""

import hashlib
import json
from functools import cached_property
from pathlib import Path

from caims_core._base.errors import ConfigError
from caims_core._models.backend import Backend
from caims_core._models.protocol import Reply, Request, Usage

RECORDED_CAVEAT = (
    "RECORDED: no judge was called. These replies come from a file, and are not a measurement."
)


def key_of(request: Request) -> str:
    said = [request.system, *(message.content for message in request.messages)]
    return hashlib.sha256(json.dumps(said).encode()).hexdigest()[:16]


class RecordedModel(Backend):
    """Each line of its file has a request's `key_of` as ``request``, and the ``reply`` as JSON."""

    fingerprint = None
    is_free, reports_parameters = True, False

    def __init__(self, name: str, path: str) -> None:
        self.name, self._path = name, Path(path)

    @cached_property
    def _replies(self) -> dict[str, str]:
        try:
            rows = map(json.loads, self._path.read_bytes().splitlines())
            return {row["request"]: json.dumps(row["reply"]) for row in rows}
        except (OSError, ValueError, KeyError, TypeError):
            raise ConfigError(
                f"{self._path} holds no recorded replies. Run this in the folder that "
                "`caims init tutorial` wrote."
            ) from None

    def send(self, request: Request, /) -> Reply:
        if (text := self._replies.get(key := key_of(request))) is None:
            raise ConfigError(
                f"{self._path} has no reply to the request {key}. It covers only the tutorial's "
                "own steps, so for anything else, name a real judge."
            )
        return Reply(text=text, usage=Usage(calls=1, input_tokens=0, output_tokens=0, cost_usd=0))
