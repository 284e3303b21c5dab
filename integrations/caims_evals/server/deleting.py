"""Deletes a session, a debate or a run, so that its text is nowhere on disk."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import product

from anyio import to_thread
from sqlalchemy import Connection

from caims_core import ConfigError
from caims_core._base import without_thinking
from caims_evals.server.errors import Refusal
from caims_evals.server.services import Services
from caims_evals.server.storage import debates, jobs, runs, search, sessions
from caims_evals.server.storage.database import Database
from caims_evals.server.storage.search import Filter
from caims_evals.server.webhooks import withdraw

_MEMBER = re.compile(r'"(quote|reason|explanation)"\s*:\s*("(?:[^"\\]|\\.)*+")')
_REMOVE = {"session": sessions.remove, "debate": debates.remove, "run": runs.remove}


async def delete(services: Services, owner: str, name: str) -> None:
    """The cache goes first: if that fails, the text is still there to find it by."""
    database, own = services.database, Filter.model_validate({owner: name})

    def clear_cache() -> None:
        said = set(map(hash, _said(database, own))) - {hash(""), hash(("", ""))}
        services.models.cache.forget(lambda reply: not said.isdisjoint(map(hash, _parts(reply))))

    def remove(connection: Connection) -> None:
        jobs.remove_about(connection, own)
        withdraw(connection, owner, name)
        _REMOVE[owner](connection, name)

    try:
        await to_thread.run_sync(clear_cache)
    except ConfigError as error:
        raise Refusal(503, "CACHE_UNAVAILABLE", f"Nothing was deleted. {error}") from None
    await database.write(remove)
    await to_thread.run_sync(database.empty_log)


def _said(database: Database, own: Filter) -> Iterator[str | tuple[str, str]]:
    """Yield what models said about it. Release 2's server and `caims score` cache that on disk."""
    for _, verdict in search.stream(database, own):
        yield verdict.tone.explanation or "" if verdict.tone else ""
        for reading in verdict.readings:
            yield reading.explanation
            yield from ((one.quote, one.reason) for one in reading.findings or ())
            yield from ((one.quote, one.reason) for one in reading.criteria or ())
    if own.session:
        said = database.read_now(sessions.messages_from, own.session, 0, 2**31 - 1)
        yield from (one.content for one in said if one.role == "assistant")
    if own.debate:
        yield from (turn.text for turn in database.read_now(debates.whole, own.debate).turns)


def _parts(reply: str) -> Iterator[str | tuple[str, str]]:
    """A speaker's reply is one text, and a judge's has quotes with their reasons."""
    yield without_thinking(reply).strip()
    found = defaultdict(list)
    for key, spelled in _MEMBER.findall(reply):
        with suppress(ValueError):
            found[key].append(json.loads(spelled, strict=False).strip())
    yield from found["explanation"]
    yield from product(["", *found["quote"]], ["", *found["reason"]])
