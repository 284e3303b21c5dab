"""Lets one call write a system prompt to the provider's cache before the others start."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import anyio

_LONGEST_WAIT = 4.0  # the cache can be read once the reply has begun, which we do not see
_LIFETIME = 270.0  # Anthropic keeps an unused entry for five minutes
_SHORTEST_CACHED = 4000  # characters; providers cache from 1,024 tokens


@dataclass
class _Prompt:
    wait_until: float
    used_at: float = math.inf
    is_warm: bool = False
    writing: anyio.Lock = field(default_factory=lambda: anyio.Lock(fast_acquire=True))


class WarmUp:
    """Serves one model on one event loop."""

    def __init__(self) -> None:
        self._prompts: dict[int, _Prompt] = {}

    @asynccontextmanager
    async def turn(self, system: str | None) -> AsyncIterator[None]:
        """If the first call fails, the next takes its place, within the same few seconds."""
        if len(system or "") < _SHORTEST_CACHED:
            yield
            return
        prompt, now, is_first = self._prompts.get(hash(system)), anyio.current_time(), False
        if prompt is None or now > prompt.used_at + _LIFETIME:
            prompt = self._prompts[hash(system)] = _Prompt(now + _LONGEST_WAIT)
        prompt.used_at = now
        if not prompt.is_warm and now < prompt.wait_until:
            with anyio.CancelScope(deadline=prompt.wait_until):
                await prompt.writing.acquire()
                if not (is_first := not prompt.is_warm):
                    prompt.writing.release()
        try:
            yield
            prompt.is_warm = True
        finally:
            if is_first:
                prompt.writing.release()
