"""Asks a registry: from the cache, else in shared batches, within its rate, and not while down."""

import hashlib
import json
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from importlib import import_module
from itertools import islice
from typing import Any, TypeVar
from xml.etree.ElementTree import ParseError

from caims_core._base.threads import PerProcess
from caims_core._base.version import __version__
from caims_core._citations.matching import Work
from caims_core._models.backoff import retrying
from caims_core._models.cache import ReplyCache

T = TypeVar("T")
_SECONDS = 30  # Crossref's search and arXiv can take over ten
_MOST_BYTES = 10_000_000
_TRIES, _LONGEST_RETRY = 3, 15
_FIRST_REST, _LONGEST_REST = 60, 900


class Outage(Exception):
    """The registry gave no answer that can be relied on."""

    def __init__(self, cause: str, *, wait: float | None = None, tries: int = _TRIES) -> None:
        super().__init__(cause)
        self.retry_after, self.tries = wait, tries
        """The seconds before another try, and how many are worth making in all."""


class Unreadable(Outage):
    """The reply was empty or of another shape, which may concern this one look-up."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, wait=0, tries=2)


@dataclass
class _Rate:
    """One host's limits, which hold for the whole process."""

    turn: threading.RLock = field(default_factory=threading.RLock)
    last: float = float("-inf")
    stated_gaps: dict[str, float] = field(default_factory=dict)


_rates: PerProcess[dict[str, _Rate]] = PerProcess(lambda: defaultdict(_Rate))
_client: PerProcess[Any] = PerProcess(lambda: import_module("httpx2").Client())


class Registry:
    def __init__(self, name: str, url: str, email: str | None) -> None:
        self.name, self.url = name, url.rstrip("/")
        self._agent = f"caims-evals/{__version__}" + f" (mailto:{email})" * bool(email)
        self._rest, self._resting_until = _FIRST_REST, 0.0

    @property
    def _rate(self) -> _Rate:
        return _rates.get()[f"{self.name} {self.url}"]

    @property
    def turn(self) -> threading.RLock:
        return self._rate.turn

    def wait(self, route: str, gap: float) -> None:
        """With the turn in hand, wait until a request may go. A stated rate outranks ours."""
        if time.monotonic() < self._resting_until:
            raise Outage("it is not answering", tries=1)
        time.sleep(
            max(self._rate.last + self._rate.stated_gaps.get(route, gap) - time.monotonic(), 0)
        )

    def get(self, route: str, path: str, query: Mapping[str, str]) -> tuple[int, bytes]:
        """Follows no redirect, so nothing is ever sent to a host that was not configured."""
        status, headers, body = self._send(path, query)
        stated = f"{headers.get('x-rate-limit-limit')}/{headers.get('x-rate-limit-interval')}"
        if rate := re.fullmatch(r"([1-9]\d{0,5})/(\d{1,2})s", stated):
            self._rate.stated_gaps[route] = min(int(rate[2]) / int(rate[1]), 5)
        if status == 429 or status >= 500:
            asked = headers.get("retry-after", "")[:9]
            wait = int(asked) if asked.isdecimal() else 1
            raise Outage(f"HTTP {status}", wait=wait, tries=_TRIES if wait <= _LONGEST_RETRY else 1)
        return status, body

    def with_retries(self, ask: Callable[[], T]) -> T:
        """After a look-up that failed every try, leave the host alone for a growing while."""
        try:
            answer = retrying(lambda error: getattr(error, "tries", 1))(ask)
        except Outage as outage:
            if not isinstance(outage, Unreadable) and time.monotonic() >= self._resting_until:
                self._resting_until = time.monotonic() + self._rest
                self._rest = min(2 * self._rest, _LONGEST_REST)
            raise
        self._rest = _FIRST_REST
        return answer

    def _send(self, path: str, query: Mapping[str, str]) -> tuple[int, Mapping[str, str], bytes]:
        client, httpx = _client.get(), import_module("httpx2")
        began, body = time.monotonic(), bytearray()
        try:
            options = {"params": query or None, "headers": {"User-Agent": self._agent}}
            with client.stream("GET", self.url + path, timeout=_SECONDS, **options) as reply:
                for chunk in reply.iter_bytes():
                    body += chunk
                    if len(body) > _MOST_BYTES or time.monotonic() - began > 2 * _SECONDS:
                        raise httpx.ReadTimeout("")
                return reply.status_code, reply.headers, bytes(body)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            tries = 2 if isinstance(error, httpx.TimeoutException) else _TRIES
            raise Outage(type(error).__name__, tries=tries) from None
        finally:
            self._rate.last = time.monotonic()


Found = list[Work]
"""Empty is the registry's explicit no."""
Get = Callable[[str, dict[str, str]], tuple[int, bytes]]
Fetch = Callable[[Get, list[str]], dict[str, Found | Outage]]
_DAY = 86400
_KEPT_IF_FOUND, _KEPT_IF_NOT = 30 * _DAY, _DAY  # works get retracted, and new ones registered


class Lookup:
    """``fetch`` must settle at least one of the keys that it is given. The rest are asked again."""

    def __init__(
        self,
        host: Registry,
        route: str,
        fetch: Fetch,
        cache: ReplyCache | None,
        *,
        gap: float,
        batch: int = 1,
    ) -> None:
        self.host, self._route, self._fetch, self._cache = host, route, fetch, cache
        self._gap, self._batch = gap, batch
        self._lock = PerProcess(threading.Lock)
        self._waiting: PerProcess[dict[str, Future[Found | Outage]]] = PerProcess(dict)

    def find(self, keys: Sequence[str], *, keep: bool) -> dict[str, Found | Outage]:
        results: dict[str, Found | Outage] = {}
        futures = {}
        with self._lock.get():
            for key in keys:
                if (known := self._recall(key)) is not None:
                    results[key] = known
                else:
                    futures[key] = self._waiting.get().setdefault(key, Future())
        for key, future in futures.items():
            while not future.done():
                with self.host.turn:
                    if not future.done():
                        self._serve(keep)
            results[key] = future.result()
        return results

    def _serve(self, keep: bool) -> None:
        waiting, keys = self._waiting.get(), list[str]()

        def get(path: str, query: dict[str, str]) -> tuple[int, bytes]:
            self.host.wait(self._route, self._gap)
            return self.host.get(self._route, path, query)

        def ask() -> dict[str, Found | Outage]:
            self.host.wait(self._route, self._gap)  # first, so that more keys can join the batch
            with self._lock.get():
                keys[:] = islice(waiting, self._batch)
            try:
                return self._fetch(get, keys)
            except (ValueError, LookupError, TypeError, AttributeError, ParseError):
                raise Unreadable("its reply could not be read") from None

        try:
            settled = self.host.with_retries(ask)
        except Outage as outage:
            with self._lock.get():
                settled = dict.fromkeys(keys or waiting, outage)
        with self._lock.get():
            for key, found in settled.items():
                if keep and not isinstance(found, Outage):
                    self._remember(key, found)
                waiting.pop(key).set_result(found)

    def _key(self, key: str) -> str:
        return hashlib.sha256(json.dumps([self.host.url, self._route, key]).encode()).hexdigest()

    def _recall(self, key: str) -> Found | None:
        saved = json.loads((self._cache and self._cache.get(self._key(key))) or "{}")
        is_fresh = time.time() < saved.get("expires", 0)
        return [Work.model_validate(work) for work in saved["works"]] if is_fresh else None

    def _remember(self, key: str, found: Found) -> None:
        if self._cache is not None:
            expires = time.time() + (_KEPT_IF_FOUND if found else _KEPT_IF_NOT)
            saved = {"expires": expires, "works": [work.model_dump() for work in found]}
            self._cache.put(self._key(key), f"registry/{self.host.name}", json.dumps(saved))
