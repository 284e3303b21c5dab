"""When a call may go to a server: the one retry policy, back-off, and warming its prompt cache."""

import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from tenacity import RetryCallState, Retrying, retry_if_exception

from caims_core._base.errors import ModelError
from caims_core._base.threads import Slots, pause, seconds_left
from caims_core._models.protocol import Request
from caims_core._models.rejections import Rejection

ATTEMPTS = 6
_ATTEMPTS_IN_A_MINUTE = 9  # their waits outlast a quota that is counted by the minute
_FIRST_WAIT, _LONGEST_WAIT = 0.5, 60.0
_WARM_UP_SECONDS = 4.0  # the cache can be read once the reply has begun, which we do not see
_WARM_SECONDS = 270.0  # Anthropic keeps an unused entry for five minutes
_jitter = random.SystemRandom()  # leaves the user's seeded generator alone


def retrying(attempts_for: Callable[[BaseException], int]) -> Retrying:
    """Try again after the error's ``retry_after``, or else after a wait that doubles.

    ``attempts_for`` says how many attempts in all an error is worth.
    """

    def error_of(state: RetryCallState) -> BaseException:
        assert state.outcome is not None
        return state.outcome.exception() or BaseException()

    def seconds(state: RetryCallState) -> float:
        if (stated := getattr(error_of(state), "retry_after", None)) is not None:
            return min(float(stated) * _jitter.uniform(1, 1.25), _LONGEST_WAIT)
        doubled = _FIRST_WAIT * 2.0 ** (state.attempt_number - 1)
        return min(doubled * _jitter.uniform(0.5, 1), _LONGEST_WAIT)

    return Retrying(
        retry=retry_if_exception(lambda error: isinstance(error, Exception)),
        stop=lambda state: state.attempt_number >= attempts_for(error_of(state)),
        wait=seconds,
        sleep=pause,
        reraise=True,
    )


@dataclass
class _WarmUp:
    wait_until: float
    used_at: float = math.inf
    is_warm: bool = False
    writing: threading.Lock = field(default_factory=threading.Lock)


class Backoff:
    """A 429 halves one model's calls in flight, and they then grow back one call at a time."""

    def __init__(self) -> None:
        self.longest_reply: int | None = None
        """In tokens. None until the model has answered."""
        self.is_absent = False
        self.only_slot = Slots(1)
        """For a server that takes one request at a time."""
        self._slots, self._lock = Slots(math.inf), threading.Lock()
        self._round, self._resume_at = 0, 0.0
        self._prompts: dict[int, _WarmUp] = {}

    def attempts_for(self, error: BaseException) -> int:
        if not (isinstance(error, ModelError) and error.retryable):
            return 1
        if error.kind == "not_json":  # the provider's own check of a reply, which is as any other
            return 2
        if error.kind == "rate_limit" and getattr(error, "retry_after", None) is None:
            return _ATTEMPTS_IN_A_MINUTE
        # A server that has never been there is a wrong address more likely than an outage, and
        # waiting for it on every row would turn a typo into hours.
        return 1 if self.is_absent and error.kind == "unreachable" else ATTEMPTS

    @contextmanager
    def admit(self) -> Iterator[None]:
        with self._slots:
            started_in = self._round
            pause(self._resume_at - time.monotonic())
            try:
                yield
            except Rejection as rejection:
                with self._lock:
                    # Calls that were sent together are refused together, which is one signal.
                    if rejection.status in (429, 529) and started_in == self._round:
                        self._shrink(rejection)
                raise
            with self._lock:
                self._slots.size += 1 / self._slots.size

    def _shrink(self, rejection: Rejection) -> None:
        if self._slots.size < 2:  # even one is too many, so nothing goes until the wait is over
            self._resume_at = time.monotonic() + min(rejection.retry_after or 0, _LONGEST_WAIT)
        self._round += 1
        self._slots.size = max(min(self._slots.size, self._slots.taken) / 2, 1)

    @contextmanager
    def warming(self, request: Request) -> Iterator[None]:
        """Let one call write a system prompt to the provider's cache before the others start.

        If that call fails, the next takes its place, within the same few seconds.
        """
        # Another schema is another entry in that cache.
        key, now = hash((request.system, str(request.json_schema))), time.monotonic()
        with self._lock:
            prompt = self._prompts.get(key)
            if prompt is None or now > prompt.used_at + _WARM_SECONDS:
                prompt = self._prompts[key] = _WarmUp(now + _WARM_UP_SECONDS)
            prompt.used_at = now
        may_wait = not prompt.is_warm and now < prompt.wait_until
        is_first = may_wait and prompt.writing.acquire(
            timeout=seconds_left(prompt.wait_until - now)
        )
        if is_first and prompt.is_warm:
            is_first = False
            prompt.writing.release()
        try:
            yield
            prompt.is_warm = True
        finally:
            if is_first:
                prompt.writing.release()
