"""What the Anthropic and OpenAI backends share: a lazy sync client, a time limit, errors."""

import json
from abc import abstractmethod
from collections.abc import Callable
from functools import partial
from importlib import import_module
from operator import attrgetter
from typing import Any, TypeVar

import anyio

from caims_core._base.bridge import in_thread
from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.lazy import PerProcess
from caims_core._base.settings import Settings
from caims_core._models.backend import Backend, timed_out
from caims_core._models.environment import client_variables, public_url, redact
from caims_core._models.negotiation import Negotiator
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request
from caims_core._models.rejections import Advice, connection_failure, from_status

T = TypeVar("T")
Json = dict[str, Any]
_PROBE_SECONDS = 5


class HostedModel(Backend):
    """Calls an SDK's sync client in a thread: an async one breaks when its loop is replaced."""

    sdk: str
    """The module to import on the first cache miss."""
    resource: str
    """The client's attribute that makes the calls."""

    def __init__(self, name: str, base_url: str | None, advice: Advice, settings: Settings) -> None:
        self.name, self._base_url = name, base_url
        self.fingerprint = json.dumps([name, public_url(base_url)])
        self.identity = self.fingerprint, client_variables()
        self.advice, self._settings = advice, settings
        self._client = PerProcess(self._connect)
        self._negotiator = Negotiator()

    @abstractmethod
    def _make_client(self, sdk: Any, **options: Any) -> Any: ...

    @abstractmethod
    def optional(self, request: Request) -> dict[str, str]:
        """Return the parameters that can be left out, each with the words that blame it."""

    @abstractmethod
    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        """Return the API's form of a request, and its parameters for the record."""

    @abstractmethod
    def reply(self, response: Any, /, parameters: Json) -> Reply: ...

    def is_sampled(self, reply: Reply) -> bool:
        return "temperature" not in reply.parameters

    async def prepare(self) -> None:
        if not self._client.ready:
            await in_thread(self._client.get)

    async def complete(self, request: Request, /) -> Reply:
        await self.prepare()

        def send(without: frozenset[str], client: Any) -> Reply:
            body, parameters = self.body(request, without)
            return self.reply(attrgetter(self.resource)(client).create(**body), parameters)

        async def attempt(without: frozenset[str]) -> Reply:
            with anyio.move_on_after(self._settings.timeout):
                return await self._call(partial(send, without))
            raise timed_out(self._settings)

        return await self._negotiator.send(attempt, self.optional(request))

    async def probe(self) -> None:
        self.check()
        try:
            await self._call(self._try_credentials)
        except ModelError as error:
            if error.kind == "unreachable":
                raise ConfigError(f"{self.name}: {error}") from None

    def _try_credentials(self, client: Any) -> None:
        """List the server's models, which is free, to catch a wrong key or a server that is down.

        Many servers and restricted keys cannot list models, so any other error proves nothing.
        """
        sdk = import_module(self.sdk)
        try:
            client.models.list(timeout=_PROBE_SECONDS)
        except sdk.APIStatusError as error:
            if error.status_code == 401 and "scope" not in str(error).lower():
                raise
        except sdk.APIConnectionError:
            raise
        except Exception:  # a reply of another shape
            return

    def _connect(self) -> Any:
        self.check()
        options = {"base_url": self._base_url, "timeout": self._settings.timeout, "max_retries": 0}
        try:
            client = self._make_client(import_module(self.sdk), **options)
        except Exception as error:
            raise ConfigError(f"{self.name} cannot be set up: {redact(str(error))}") from None
        # Both load lazily, and would otherwise do so within the first call's time limit.
        attrgetter(self.resource)(client)
        priced_usage(self.name, None, self._settings.prices, 0, 0)
        return client

    def call_now(self, work: Callable[[Any], T]) -> T:
        """Use the SDK's client in this thread, with its errors turned into ours."""
        try:
            return work(self._client.get())
        except CaimsError:
            raise
        except Exception as error:
            raise self._translate(error) from None

    async def _call(self, work: Callable[[Any], T]) -> T:
        return await in_thread(partial(self.call_now, work))

    def _translate(self, error: Exception) -> CaimsError:
        sdk = import_module(self.sdk)
        if isinstance(error, sdk.APIStatusError):
            return from_status(self.name, error, self.advice)
        if isinstance(error, sdk.APITimeoutError):
            return timed_out(self._settings)
        if isinstance(error, sdk.APIConnectionError):
            return connection_failure(error)
        said = f"{type(error).__name__}: {redact(str(error))[:400]}"
        if isinstance(error, RuntimeError) or type(error).__module__.startswith(
            ("botocore", "google.auth")
        ):
            return ConfigError(f"{self.name} has no credentials ({said}). {self.advice.key}")
        return ModelError(
            f"The server's reply is not of this API's shape ({said}). Check the base URL.",
            kind="bad_response",
        )
