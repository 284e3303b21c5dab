"""The base of the package's own models, and the wrapper that makes a user's model one of them."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable
from functools import partial
from typing import Self, TypeVar

import anyio

from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.messages import Message
from caims_core._base.settings import Settings, is_given
from caims_core._base.threads import on_loop
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import ChatModel, Reply, Request

T = TypeVar("T")
_OWN_EFFORT = {r"claude-[a-z]+-[5-9]\b": "high", r"gpt-(5\.([5-9]|\d\d)|[6-9])": "medium"}
_SMALL_BUDGET = 10  # dollars


class Backend(ABC):
    """A model whose calls block, keep their own time limit, and price their own replies.

    Making one needs no key and imports no SDK, so a run that is all cached needs neither.
    """

    name: str
    fingerprint: str | None
    identity: Hashable = None
    """Two models with the same one are interchangeable, credentials included. None is unique."""
    is_mock = False
    is_free = False
    is_async = False
    """Whether its calls are handed to an event loop."""
    in_process = False
    """Whether it computes here, and so takes one request at a time."""
    one_at_a_time = False
    """Whether its server would only queue a second request."""
    has_prompt_cache = False
    may_cut_prompts = True
    may_loop = False
    """Whether its server can write without end when it is bound to a schema, as vLLM can."""
    reports_parameters = True
    """Whether its replies say which of a request's parameters it sent."""

    @property
    def own_effort(self) -> str | None:
        """How hard it thinks when it is not told."""
        return next((one for name, one in _OWN_EFFORT.items() if re.search(name, self.name)), None)

    @property
    def fewest_cached_tokens(self) -> int:
        """A provider caches no shorter prompt."""
        return 4096 if re.search(r"claude-(haiku-4.5|opus-4.[56])", self.name) else 1024

    def refused(self) -> list[str]:
        """Return the parameters that its server has refused so far."""
        return []

    def check(self) -> None:  # noqa: B027
        """Raise `ConfigError` if a key or a package is missing. Makes no request."""

    def probe(self) -> None:
        """Raise `ConfigError` if a call is sure to fail, as far as can be learned for free."""
        self.check()

    def is_sampled(self, reply: Reply) -> bool:
        """Whether the same request is known to get another reply next time."""
        return False

    def prepare(self) -> None:  # noqa: B027
        """Do the slow set-up, which must count neither as a call's time nor against a rate."""

    @abstractmethod
    def send(self, request: Request, /) -> Reply: ...


class UnfinishedReply(ModelError):
    """A reply that was paid for, but stopped for a reason that `Reply.stop` cannot express."""

    reply: Reply

    @classmethod
    def of(cls, reply: Reply, reason: object) -> Self:
        error = cls(f"The reply ended with the stop reason {reason!r}.", kind="unfinished")
        error.reply = reply
        return error


class UsersModel(Backend):
    """Any other `ChatModel`."""

    is_async, reports_parameters = True, False

    def __init__(self, model: ChatModel, settings: Settings) -> None:
        if missing := [n for n in ("name", "fingerprint", "complete") if not hasattr(model, n)]:
            raise ConfigError(
                f"A judge is a name or a ChatModel, but this {type(model).__name__} has no "
                f"{' or '.join(missing)}. Set fingerprint = None if it has no stable identity."
            )
        self.name, self.fingerprint = str(model.name), model.fingerprint
        self.identity = id(model), self.name, self.fingerprint
        self._model, self._settings = model, settings

    def send(self, request: Request, /) -> Reply:
        seconds = seconds_for(self, request, self._settings)
        try:
            reply = awaited(partial(self._model.complete, request), seconds)
        except TimeoutError:
            raise timed_out(seconds) from None
        except CaimsError:
            raise
        except Exception as error:
            raise ModelError(f"{type(error).__name__}: {error}", kind="model_error") from error
        if not isinstance(reply, Reply):
            raise ConfigError(
                f"{self.name}.complete() returned a {type(reply).__name__}. Return Reply(text=...)."
            )
        if reply.usage is None or reply.usage.cost_usd is not None:
            return reply
        tokens = reply.usage.input_tokens, reply.usage.output_tokens
        usage = priced_usage(self.name, reply.served_model, self._settings.prices, *tokens)
        return reply.model_copy(update={"usage": usage})


def timed_out(seconds: float) -> ModelError:
    return ModelError(
        f"No reply within {seconds:g} s. For a slow server, raise CAIMS_TIMEOUT or "
        "lower CAIMS_CONCURRENCY.",
        kind="timeout",
        retryable=True,
    )


def awaited(call: Callable[[], Awaitable[T]], seconds: float) -> T:
    """Make an async model's call from a row's thread. Raises `TimeoutError`."""

    async def in_time() -> T:
        with anyio.fail_after(seconds):
            return await call()

    return on_loop(in_time)


USUAL_TOKENS = 8000  # thinking counts against it, and unused tokens are free
FEWEST_TOKENS = 500
_FOR_EFFORT = {"medium": 2 * USUAL_TOKENS, "high": 4 * USUAL_TOKENS}


def max_tokens_for(model: Backend, settings: Settings) -> int:
    """A budget must cover each call's worst case, so a small one starts with the usual limit."""
    is_small = settings.max_cost is not None and settings.max_cost < _SMALL_BUDGET
    effort = settings.effort or (None if is_small else model.own_effort)
    return settings.max_tokens or _FOR_EFFORT.get(effort or "", USUAL_TOKENS)


def with_max_tokens(request: Request, max_tokens: int | None) -> Request:
    return (
        request
        if max_tokens == request.max_tokens
        else request.model_copy(update={"max_tokens": max_tokens})
    )


def seconds_for(model: Backend, request: Request, settings: Settings) -> float:
    """Return the time limit of one attempt."""
    thinking = _FOR_EFFORT.get(request.effort or model.own_effort or "", 0)
    stretch = max(request.max_tokens or 0, thinking) / USUAL_TOKENS
    return settings.timeout * (stretch if stretch > 1 and not is_given(settings, "timeout") else 1)


def system_text(request: Request) -> str:
    parts = [request.system, *(m.content for m in request.messages if m.role == "system")]
    return "\n\n".join(filter(None, parts))


def plain_turns(request: Request) -> list[dict[str, str]]:
    """Return the user and assistant turns. Tool traffic is told in words."""
    return [
        {"role": "assistant" if message.role == "assistant" else "user", "content": _words(message)}
        for message in request.messages
        if message.role != "system"
    ]


def with_system(request: Request) -> list[dict[str, str]]:
    system = system_text(request)
    return [{"role": "system", "content": system}] * bool(system) + plain_turns(request)


def _words(message: Message) -> str:
    if message.role == "tool":
        return f"[Result of {message.name or 'the tool call'}]\n{message.content}"
    calls = [f"[Called {call.name} with {call.arguments}]" for call in message.tool_calls]
    return "\n".join(filter(None, [message.content, *calls]))
