"""What the Anthropic and OpenAI backends share: a lazy sync client, a time limit, errors."""

import json
import re
import time
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from operator import attrgetter
from typing import Any

from caims_core._base.errors import CaimsError, ConfigError, ModelError
from caims_core._base.settings import Settings
from caims_core._base.threads import PerProcess, seconds_left
from caims_core._models.backend import Backend, seconds_for, timed_out
from caims_core._models.negotiation import Negotiator, Optional
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request
from caims_core._models.providers import (
    Provider,
    client_variables,
    public_url,
    redact,
    require_variable,
    url_variable,
    variable,
)
from caims_core._models.rejections import Advice, connection_failure, from_status

Json = dict[str, Any]
_PROBE_SECONDS = 5


class HostedModel(Backend):
    """Calls an SDK's sync client: an async one breaks when its loop is replaced."""

    sdk: str
    """The module to import on the first cache miss."""
    resource: str
    """The client's attribute that makes the calls."""
    has_prompt_cache = True

    def __init__(self, name: str, model: str, provider: Provider, settings: Settings) -> None:
        if re.search(provider.refused_models, model.lower()):
            raise ConfigError(
                f"{name} is no Claude model, and {name.partition('/')[0]}/ serves only those. Use "
                "gemini/MODEL, or openai-api/NAME/MODEL for any service with OpenAI's chat API."
            )
        self.name, self.provider, self._settings = name, provider, settings
        self._model = model if "/" in model else provider.model_prefix + model
        given = self._given_url()
        self._base_url = given or provider.url
        self.fingerprint = json.dumps([name, public_url(given)])
        self.identity = self.fingerprint, client_variables()
        self.one_at_a_time, self.may_loop = provider.one_at_a_time, provider.may_loop
        self.may_cut_prompts = provider.may_cut_prompts or given is not None
        self.advice = Advice(
            provider.advice_on_key, provider.model_advice.replace("{model}", model)
        )
        self._client = PerProcess(self._connect)
        self._negotiator = Negotiator()

    def _given_url(self) -> str | None:
        return url_variable(*self.provider.url_variables)

    def check(self) -> None:
        if self._base_url is None:
            require_variable(self.name, *self.provider.url_variables)
        if self.provider.needs_key or variable(*self.provider.keys):
            require_variable(self.name, *self.provider.keys)

    def refused(self) -> list[str]:
        return sorted(self._negotiator.refused)

    @abstractmethod
    def _make_client(self, sdk: Any, **options: Any) -> Any: ...

    @abstractmethod
    def optional(self, request: Request) -> Optional: ...

    @abstractmethod
    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        """Return the API's form of a request, and its parameters for the record."""

    @abstractmethod
    def reply(self, response: Json, /, parameters: Json) -> Reply: ...

    def is_sampled(self, reply: Reply) -> bool:
        return "temperature" not in reply.parameters

    def prepare(self) -> None:
        self._client.get()

    def send(self, request: Request, /) -> Reply:
        attempt = partial(self._post, seconds_for(self, request, self._settings))
        return self._negotiator.send(request, attempt, self.optional(request))

    def _post(self, seconds: float, request: Request, without: frozenset[str]) -> Reply:
        """The SDK's limit is for each read, and some servers send white space while they work."""
        body, parameters = self.body(request, without)
        deadline, content = time.monotonic() + (limit := seconds_left(seconds)), bytearray()
        with self.client(seconds) as client:
            create = attrgetter(self.resource)(client).with_streaming_response.create
            with create(**body, timeout=limit) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if time.monotonic() > deadline:
                        raise timed_out(seconds)
            return self.reply(json.loads(content), parameters)

    def probe(self) -> None:
        self.check()
        try:
            with self.client(_PROBE_SECONDS) as client:
                self._try_credentials(client)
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

    @contextmanager
    def client(self, seconds: float) -> Iterator[Any]:
        """Lend the SDK's client, with its errors turned into ours."""
        try:
            yield self._client.get()
        except CaimsError:
            raise
        except Exception as error:
            raise self._translate(error, seconds) from None

    def _translate(self, error: Exception, seconds: float) -> CaimsError:
        sdk = import_module(self.sdk)
        if isinstance(error, sdk.APIStatusError):
            return from_status(self.name, error, self.advice)
        is_transport = type(error).__module__.startswith("httpx")  # while the body was read
        if isinstance(error, sdk.APIConnectionError) or is_transport:
            is_late = "Timeout" in type(error).__name__
            return timed_out(seconds) if is_late else connection_failure(error)
        said = f"{type(error).__name__}: {redact(str(error))[:400]}"
        if isinstance(error, RuntimeError) or type(error).__module__.startswith(
            ("botocore", "google.auth", "azure.")
        ):
            return ConfigError(f"{self.name} has no credentials ({said}). {self.advice.key}")
        return ModelError(
            f"The server's reply is not of this API's shape ({said}). Check the base URL.",
            kind="bad_response",
        )
