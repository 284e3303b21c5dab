"""Requests to a registry: one at a time, within its rate, and not at all while it is down."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from itertools import count
from typing import Any, TypeVar

from caims_core._base.lazy import PerProcess
from caims_core._base.version import __version__

T = TypeVar("T")
_SECONDS = 30  # Crossref's search and arXiv can take over ten
_MOST_BYTES = 10_000_000
_TRIES, _LONGEST_RETRY = 3, 15
_FIRST_REST, _LONGEST_REST = 60, 900


class Outage(Exception):
    """The registry gave no answer that can be relied on."""

    def __init__(self, cause: str, *, wait: float = 0.5, tries: int = _TRIES) -> None:
        super().__init__(cause)
        self.wait, self.tries = wait, tries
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


class Host:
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
        for tried in count(1):
            try:
                answer = ask()
                break
            except Outage as outage:
                if tried < outage.tries:
                    time.sleep(outage.wait * tried)
                    continue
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
