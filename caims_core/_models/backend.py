"""The base of the package's own models, and the wrapper that makes a user's model one of them."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from typing import Self

import anyio

from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.settings import Settings
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import ChatModel, Reply, Request
from caims_core._models.room import seconds_for


class Backend(ABC):
    """A `ChatModel` that keeps its own time limit and prices its own replies.

    Making one needs no key and imports no SDK, so a run that is all cached needs neither.
    """

    name: str
    fingerprint: str | None
    identity: Hashable = None
    """Two models with the same one are interchangeable, credentials included. None is unique."""
    is_mock = False
    is_free = False
    in_process = False
    """Whether it computes here, and so takes one request at a time."""
    one_at_a_time = False
    """Whether its server would only queue a second request."""
    has_prompt_cache = False
    may_cut_prompts = True
    reports_parameters = True
    """Whether its replies say which of a request's parameters it sent."""

    def refused(self) -> list[str]:
        """Return the parameters that its server has refused so far."""
        return []

    def check(self) -> None:  # noqa: B027
        """Raise `ConfigError` if a key or a package is missing. Makes no request."""

    async def probe(self) -> None:
        """Raise `ConfigError` if a call is sure to fail, as far as can be learned for free."""
        self.check()

    def is_sampled(self, reply: Reply) -> bool:
        """Whether the same request is known to get another reply next time."""
        return False

    async def prepare(self) -> None:  # noqa: B027
        """Do the slow set-up, which must count neither as a call's time nor against a rate."""

    @abstractmethod
    async def complete(self, request: Request, /) -> Reply: ...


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

    reports_parameters = False

    def __init__(self, model: ChatModel, settings: Settings) -> None:
        if missing := [n for n in ("name", "fingerprint", "complete") if not hasattr(model, n)]:
            raise ConfigError(
                f"A judge is a name or a ChatModel, but this {type(model).__name__} has no "
                f"{' or '.join(missing)}. Set fingerprint = None if it has no stable identity."
            )
        self.name, self.fingerprint = str(model.name), model.fingerprint
        self.identity = id(model), self.name, self.fingerprint
        self._model, self._settings = model, settings

    async def complete(self, request: Request, /) -> Reply:
        try:
            with anyio.fail_after(seconds := seconds_for(request, self._settings)):
                reply = await self._model.complete(request)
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
