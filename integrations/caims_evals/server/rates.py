"""Limits each caller's requests to each route, in fixed windows of a minute."""

import math
import re
import time

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter

from caims_evals.server.errors import Refusal

SIGN_IN = "POST /sign-in"
DEFAULTS = {  # mostly the original's, whose 20 scores a minute would fail an eval run
    "POST (/api)?/chat": 30,
    "POST /api/score": 3000,
    "POST /api/session": 10,
    "POST /api/debate": 10,
    "POST /api/debate/[^/]+": 20,
    "GET /api/session": 60,
    "POST /api/(session|debate)/.+/score": 30,
    "POST /(jobs|rows/score)": 10,
    SIGN_IN: 10,
}


class Rates:
    """Each process counts for itself."""

    def __init__(self, per_minute: int | None) -> None:
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._routes = [
            (re.compile(route, re.DOTALL), RateLimitItemPerMinute(per_minute or usual))
            for route, usual in DEFAULTS.items()
            if per_minute != 0
        ]

    def count(self, route: str, caller: str) -> dict[str, str]:
        """Return the headers that say what is left, or raise."""
        for pattern, limit in self._routes:
            if pattern.fullmatch(route):
                is_allowed = self._limiter.hit(limit, pattern.pattern, caller)
                reset, left = self._limiter.get_window_stats(limit, pattern.pattern, caller)
                headers = {
                    "x-ratelimit-remaining": str(left),
                    "x-ratelimit-reset": str(math.ceil(reset)),
                }
                if is_allowed:
                    return headers
                wait = max(math.ceil(reset - time.time()), 1)
                message = f"This route takes {limit.amount} requests a minute. Wait {wait} s."
                raise Refusal(429, "RATE_LIMITED", message, headers | {"retry-after": str(wait)})
        return {}
