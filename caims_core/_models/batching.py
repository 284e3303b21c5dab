"""Fills the cache through providers' batch APIs, and picks up its batches after a restart.

The cache file records which batch each call went into. All else here is rebuilt from that record,
so it lives in a temporary database, which keeps memory flat and leaves no reply text behind.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from caims_core._base.errors import ConfigError, ModelError
from caims_core._models.backend import Backend, UnfinishedReply
from caims_core._models.batch_apis import DISCOUNT, BatchApi, Json, batch_api
from caims_core._models.call import FREE, Call, Outcome
from caims_core._models.caller import Caller, paid_for
from caims_core._models.negotiation import blamed_parameter
from caims_core._models.protocol import Reply, Request, Usage, total_usage

_MOST_SENDS = 3
_FIRST_POLL, _SLOWEST_POLL = 0.25, 60.0


@dataclass
class _Attempt:
    """How a call was last sent, and what it has cost so far."""

    sends: int = 0
    without: list[str] = field(default_factory=list)
    parameters: Json = field(default_factory=dict)
    paid: list[Json] = field(default_factory=list)

    def usage(self) -> Usage:
        return total_usage(Usage(**paid) for paid in self.paid)


@dataclass
class _Outbox:
    api: BatchApi
    entries: list[bytes] = field(default_factory=list)
    attempts: dict[str, _Attempt] = field(default_factory=dict)
    size: int = 0


class Batching:
    """Making one checks that the models take batches, and sends nothing."""

    def __init__(
        self, models: Sequence[Backend], caller: Caller, say: Callable[[str], None]
    ) -> None:
        self._outboxes = {model.name: _Outbox(batch_api(model)) for model in models}
        if caller.cache is None:
            raise ConfigError(
                "--batch needs the cache, which holds the batches' ids and results. Leave out "
                "--no-cache, and unset CAIMS_CACHE."
            )
        self._caller, self._cache, self._say = caller, caller.cache, say
        self._open: dict[str, BatchApi] = {}
        self._ended: dict[str, Json | None] = {}
        """Each batch that has been collected, with its error if it failed as a whole."""
        self._reserved = 0.0
        self._lock = threading.Lock()
        self._scratch = sqlite3.connect("", check_same_thread=False)
        for table in ("results", "endings"):
            self._scratch.execute(f"CREATE TABLE {table} (key TEXT PRIMARY KEY, value TEXT)")

    def run(self, calls: Callable[[], Iterable[Call[Any]]]) -> None:
        """Send, wait and resend until every call is in the cache or has failed for good.

        From then on, the caller gives each call's outcome and sends nothing.
        """
        self._forget("")  # raises now if the cache cannot be written
        while True:
            self._reserved = 0.0
            for call in calls():
                self._advance(call)
            if self._caller.error is not None:
                raise self._caller.error
            for outbox in self._outboxes.values():
                self._submit(outbox)
            if not self._open:
                self._caller.settled = self._outcome
                return
            self._wait()

    def _outcome(self, call: Call[Any]) -> Outcome[Any]:
        """Return how a call ended. Its cost goes to the first row that asks."""
        with self._lock:
            ending = self._read("endings", call.key) or {}
            if usage := ending.pop("usage", None):
                self._write("endings", call.key, ending)
        paid = Usage(**usage) if usage else FREE
        if found := self._caller.recall(call):
            return replace(found, usage=paid, cached=usage is None)
        message = ending.get("message", "The reply is no longer in the cache.")
        return Outcome(paid, error=ModelError(message, kind=ending.get("kind", "lost")))

    def _advance(self, call: Call[Any]) -> None:
        outbox = self._outboxes[call.model.name]
        if call.key in outbox.attempts or self._read("endings", call.key):
            return
        found = self._cache.file.require(
            "SELECT batch, attempt FROM batch_calls WHERE key = ?", call.key
        )
        sent = found[0] if found else None
        if self._caller.recall(call):
            if sent is not None:
                self._forget(call.key)
        elif sent is None:
            self._enqueue(call, call.request, _Attempt())
        elif sent[0] in self._ended:
            result = self._read("results", f"{sent[0]} {call.key}") or self._ended[sent[0]]
            self._settle(call, _Attempt(**json.loads(sent[1])), result)
        else:
            self._open[sent[0]] = outbox.api

    def _settle(self, call: Call[Any], attempt: _Attempt, result: Json | None) -> None:
        api, reply = self._outboxes[call.model.name].api, None
        try:
            if result is None:
                raise ModelError("Its batch expired or was lost.", kind="expired", retryable=True)
            if result["status"] != 200:
                raise api.error(result)
            try:
                reply = api.model.reply(api.response(result["body"]), attempt.parameters)
            except UnfinishedReply as error:
                reply = error.reply
                raise
            finally:
                attempt.paid += [self._charge(reply)] if reply else []
            self._caller.remember(call, call.read(reply), reply)
        except ConfigError as error:  # the other results are paid for, so they are read first
            self._caller.error = self._caller.error or error
            self._forget(call.key)
        except ModelError as error:
            self._retry_or_end(call, attempt, error, reply)
        else:
            self._require_cache()
            self._end(call, attempt, None)

    def _charge(self, reply: Reply) -> Json:
        usage = paid_for(reply)
        cost = None if usage.cost_usd is None else usage.cost_usd * DISCOUNT
        if self._caller.quota.budget is not None:
            self._caller.quota.budget.spent += cost or 0
        return usage.model_dump() | {"cost_usd": cost}

    def _retry_or_end(
        self, call: Call[Any], attempt: _Attempt, error: ModelError, reply: Reply | None
    ) -> None:
        model = self._outboxes[call.model.name].api.model
        request: Request | None = None
        if reply is not None:
            request = call.ask_again(reply, error) if len(attempt.paid) < 2 else None
        elif parameter := blamed_parameter(error, model.optional(call.request), attempt.without):
            attempt.without.append(parameter)
            request, attempt.sends = call.request, attempt.sends - 1
        elif error.retryable and attempt.sends < _MOST_SENDS:
            request = call.request
        if request is None:
            self._end(call, attempt, error)
        else:
            self._enqueue(call, request, attempt)

    def _end(self, call: Call[Any], attempt: _Attempt, error: ModelError | None) -> None:
        failure = {"kind": error.kind, "message": str(error)} if error else {}
        self._write("endings", call.key, {"usage": attempt.usage().model_dump(), **failure})
        self._forget(call.key)

    def _enqueue(self, call: Call[Any], request: Request, attempt: _Attempt) -> None:
        if self._caller.error is not None:
            return
        if (budget := self._caller.quota.budget) is not None:
            most = DISCOUNT * (call.cost_range(self._caller.settings.prices) or (0, 0))[1]
            if budget.spent + self._reserved + most > budget.limit:
                if not self._reserved and not self._open:  # else a later round may find room
                    self._end(call, attempt, budget.refusal())
                return
            self._reserved += most
        outbox = self._outboxes[call.model.name]
        body, attempt.parameters = outbox.api.model.body(request, frozenset(attempt.without))
        entry = json.dumps(outbox.api.entry(call.key, body)).encode()
        full = len(outbox.entries) >= outbox.api.max_requests
        if full or outbox.size + len(entry) > outbox.api.max_bytes:
            self._submit(outbox)
        attempt.sends += 1
        outbox.entries.append(entry)
        outbox.attempts[call.key] = attempt
        outbox.size += len(entry) + 1

    def _submit(self, outbox: _Outbox) -> None:
        if not outbox.entries:
            return
        batch = outbox.api.submit(outbox.entries)
        attempts = {key: json.dumps(asdict(attempt)) for key, attempt in outbox.attempts.items()}
        rows = "SELECT key, ?, value FROM json_each(?)"  # one statement, so all or none
        self._cache.file.require(f"REPLACE INTO batch_calls {rows}", batch, json.dumps(attempts))
        self._open[batch] = outbox.api
        self._say(f"Sent {len(attempts):,} calls to {outbox.api.model.name} as batch {batch}.")
        outbox.entries, outbox.attempts, outbox.size = [], {}, 0

    def _wait(self) -> None:
        self._say(
            f"Waiting for {', '.join(self._open)}, which can take up to 24 hours. It is safe to "
            "stop, and to run the same command later."
        )
        pause = _FIRST_POLL
        while True:
            for batch, api in list(self._open.items()):
                if api.collect(batch, partial(self._keep, batch)):
                    self._ended.setdefault(batch, None)
                    del self._open[batch]
            if not self._open:
                return
            time.sleep(pause)
            pause = min(1.5 * pause, _SLOWEST_POLL)

    def _require_cache(self) -> None:
        """Raise unless the last reply was saved. Without it, batches are paid for and lost."""
        self._cache.flush()
        if self._cache.has_failed:
            path = self._cache.file.path
            raise ConfigError(f"The cache {path} cannot be used. Set CAIMS_CACHE_DIR.")

    def _forget(self, key: str) -> None:
        self._cache.file.require("DELETE FROM batch_calls WHERE key = ?", key)

    def _keep(self, batch: str, key: str | None, result: Json) -> None:
        if key is None:
            self._ended[batch] = result
        else:
            self._write("results", f"{batch} {key}", result)

    def _read(self, table: str, key: str) -> Json | None:
        row = self._scratch.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def _write(self, table: str, key: str, value: Json) -> None:
        self._scratch.execute(f"REPLACE INTO {table} VALUES (?, ?)", (key, json.dumps(value)))
