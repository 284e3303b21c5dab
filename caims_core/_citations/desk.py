"""Look-ups of one kind: from the cache, else in batches that rows scored side by side share."""

import hashlib
import json
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from itertools import islice
from xml.etree.ElementTree import ParseError

from caims_core._base.cache import ReplyCache
from caims_core._base.lazy import PerProcess
from caims_core._citations.matching import Work
from caims_core._citations.transport import Host, Outage, Unreadable

Found = list[Work]
"""Empty is the registry's explicit no."""
Get = Callable[[str, dict[str, str]], tuple[int, bytes]]
Fetch = Callable[[Get, list[str]], dict[str, Found | Outage]]
_DAY = 86400
_KEPT_IF_FOUND, _KEPT_IF_NOT = 30 * _DAY, _DAY  # works get retracted, and new ones registered


class Desk:
    """``fetch`` must settle at least one of the keys that it is given. The rest are asked again."""

    def __init__(
        self,
        host: Host,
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
