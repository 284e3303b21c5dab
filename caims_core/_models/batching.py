"""Fills the cache through providers' batch APIs, and picks up its batches after a restart.

The cache file records which batch each call went into. All else here is rebuilt from that record,
so it lives in a temporary database, which keeps memory flat and leaves no reply text behind.
"""

import json
import math
import re
import sqlite3
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from typing import Any

from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.values import dig
from caims_core._models.backend import FEWEST_TOKENS, Backend, UnfinishedReply, with_max_tokens
from caims_core._models.batch_apis import (
    CANCELLED,
    QUEUE_FULL,
    BatchApi,
    Json,
    batch_api,
    cancelled,
)
from caims_core._models.caller import FREE, Call, Caller, Outcome, paid_for
from caims_core._models.estimates import BATCH_SHARE, estimate
from caims_core._models.negotiation import blamed_parameter, refuses_max_tokens, with_fewer_tokens
from caims_core._models.protocol import Reply, Request, Usage, total_usage
from caims_core._models.quota import over_budget

_MOST_SENDS = 3
_BYTES_PER_TOKEN = 4  # of a batch's entry, with its JSON
_FIRST_POLL, _SLOWEST_POLL = 0.25, 60.0


@dataclass
class _Attempt:
    """How a call was last sent, and what it has cost so far."""

    sends: int = 0
    without: list[str] = field(default_factory=list)
    parameters: Json = field(default_factory=dict)
    paid: list[Json] = field(default_factory=list)
    room: int | None = None
    """The limit on a reply's tokens, once a larger one was refused. Caches hold this name."""

    def usage(self) -> Usage:
        return total_usage(Usage(**paid) for paid in self.paid)


@dataclass
class _Outbox:
    api: BatchApi
    entries: list[bytes] = field(default_factory=list)
    attempts: dict[str, _Attempt] = field(default_factory=dict)
    size: int = 0
    queue_bytes: float = math.inf
    """What the provider lets wait at once. Once that is known, one batch is open at a time."""
    queue_requests: float = math.inf

    def queue_takes(self, entry: bytes) -> bool:
        fits = (
            self.size + len(entry) <= self.queue_bytes and len(self.entries) < self.queue_requests
        )
        return fits or not self.entries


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
        self._too_large: set[str] = set()
        self._postponed: dict[str, tuple[Request, _Attempt]] = {}
        """Second tries that wait for a later round."""
        self._is_cancelled = False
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
            self._enqueue(call, *self._postponed.pop(call.key, (call.request, _Attempt())))
        elif sent[0] in self._too_large:
            attempt = _Attempt(**json.loads(sent[1]))
            self._forget(call.key)
            self._enqueue(call, call.request, replace(attempt, sends=attempt.sends - 1))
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
                reply = api.model.reply(result["body"], attempt.parameters)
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
        cost = None if usage.cost_usd is None else usage.cost_usd * BATCH_SHARE
        if self._caller.quota.budget is not None:
            self._caller.quota.budget.spent += cost or 0
        return usage.model_dump() | {"cost_usd": cost}

    def _retry_or_end(
        self, call: Call[Any], attempt: _Attempt, error: ModelError, reply: Reply | None
    ) -> None:
        model = self._outboxes[call.model.name].api.model
        request: Request | None = None
        is_certain = not error.retryable or attempt.sends > 1  # a server's error may pass
        if reply is not None:
            request = call.ask_again(reply, error) if len(attempt.paid) < 2 else None
        elif refuses_max_tokens(error):
            if request := with_fewer_tokens(
                with_max_tokens(call.request, attempt.room or call.request.max_tokens)
            ):
                attempt.room, attempt.sends = request.max_tokens, attempt.sends - 1
        elif is_certain and (
            parameter := blamed_parameter(error, model.optional(call.request), attempt.without)
        ):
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
        request = with_max_tokens(request, attempt.room or request.max_tokens)
        affordable, most = self._within_budget(call.model, request)
        is_shrunk = affordable is not request
        if self._is_cancelled:
            self._end(call, attempt, cancelled())
        elif is_shrunk and (self._reserved or self._open):  # a later round may afford more
            self._postpone(call, request, attempt)
        elif affordable is None:
            self._end(call, attempt, over_budget(self._caller.settings.max_cost or 0))
        elif self._add(call, affordable, attempt):
            self._reserved += most
        else:
            self._postpone(call, request, attempt)

    def _within_budget(self, model: Backend, request: Request) -> tuple[Request | None, float]:
        """Return the request with the tokens that the budget can buy, and its worst cost."""
        budget, prices = self._caller.quota.budget, self._caller.settings.prices
        if budget is None or not (cost := estimate(model, request, prices, in_batch=True)):
            return request, 0
        max_tokens = cost.tokens_within(max(budget.limit - budget.spent - self._reserved, 0))
        if max_tokens == cost.max_tokens:
            return request, cost.worst
        return with_max_tokens(
            request, max_tokens
        ) if max_tokens >= FEWEST_TOKENS else None, cost.at(max_tokens)

    def _add(self, call: Call[Any], request: Request, attempt: _Attempt) -> bool:
        """Return False if the provider's queue cannot take it in this round."""
        outbox = self._outboxes[call.model.name]
        if outbox.queue_requests < math.inf and outbox.api in self._open.values():
            return False
        body, attempt.parameters = outbox.api.model.body(request, frozenset(attempt.without))
        entry = json.dumps(outbox.api.entry(call.key, body)).encode()
        if not outbox.queue_takes(entry):
            return False
        full = len(outbox.entries) >= outbox.api.max_requests
        if full or outbox.size + len(entry) > outbox.api.max_bytes:
            self._submit(outbox)
        attempt.sends += 1
        outbox.entries.append(entry)
        outbox.attempts[call.key] = attempt
        outbox.size += len(entry) + 1
        return True

    def _postpone(self, call: Call[Any], request: Request, attempt: _Attempt) -> None:
        if attempt.sends or attempt.paid or attempt.without or attempt.room:
            self._postponed[call.key] = request, attempt
            self._forget(call.key)

    def _submit(self, outbox: _Outbox) -> None:
        if not outbox.entries:
            return
        attempts = {key: json.dumps(asdict(attempt)) for key, attempt in outbox.attempts.items()}
        rows = "SELECT key, ?, value FROM json_each(?)"  # one statement, so all or none

        def record(batch: str) -> None:
            self._cache.file.require(
                f"REPLACE INTO batch_calls {rows}", batch, json.dumps(attempts)
            )
            self._open[batch] = outbox.api
            self._say(f"Sent {len(attempts):,} calls to {outbox.api.model.name} as batch {batch}.")

        outbox.api.submit(outbox.entries, record)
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
        self._is_cancelled |= result == CANCELLED
        if key is not None:
            self._write("results", f"{batch} {key}", result)
            return
        self._ended[batch] = result
        if dig(result, "body", "code") == QUEUE_FULL:
            self._shrink_batches(batch, str(dig(result, "body", "message")))

    def _shrink_batches(self, batch: str, message: str) -> None:
        """A batch of one that does not fit has met other batches, and is an ordinary failure."""
        ((size,),) = self._cache.file.require(
            "SELECT COUNT(*) FROM batch_calls WHERE batch = ?", batch
        )
        outbox = self._outboxes[self._open[batch].model.name]
        outbox.queue_requests = max(min(outbox.queue_requests, size // 2), 1)
        if limit := re.search(r"Limit: (\d[\d,]{0,15})", message):
            outbox.queue_bytes = int(limit[1].replace(",", "")) * _BYTES_PER_TOKEN
        if size > 1:
            self._too_large.add(batch)
            self._say(f"Batch {batch} is over your limit of queued tokens. Sending smaller ones.")

    def _read(self, table: str, key: str) -> Json | None:
        row = self._scratch.execute(f"SELECT value FROM {table} WHERE key = ?", (key,)).fetchone()
        return json.loads(row[0]) if row else None

    def _write(self, table: str, key: str, value: Json) -> None:
        self._scratch.execute(f"REPLACE INTO {table} VALUES (?, ?)", (key, json.dumps(value)))
