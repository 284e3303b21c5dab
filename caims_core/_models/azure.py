"""Azure OpenAI, and Claude on Microsoft Foundry. Without a key, both sign in with Entra ID."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from caims_core._base.errors import require_package
from caims_core._models.anthropic import AnthropicModel
from caims_core._models.hosted import HostedModel, Json
from caims_core._models.negotiation import Optional
from caims_core._models.openai import OpenAIModel
from caims_core._models.protocol import Request
from caims_core._models.providers import require_variable, variable

_SCOPE = "https://ai.azure.com/.default"
_OLDER_SCOPE = "https://cognitiveservices.azure.com/.default"
_API_VERSION = "2024-10-21"  # the first stable one with structured output
_REASONING_VERSION = "2025-04-01-preview"
_RESOURCE = "ANTHROPIC_FOUNDRY_RESOURCE"


def _check_sign_in(model: HostedModel) -> None:
    if variable(*model.provider.keys):
        require_variable(model.name, *model.provider.keys)
    else:
        purpose = f"{model.name} needs {model.provider.keys[0]}. Without it, Entra ID"
        require_package(purpose, "azure.identity", "caims-evals[azure]")


def _entra_tokens(scope: str) -> Callable[[], str]:
    identity = import_module("azure.identity")
    tokens: Callable[[], str] = identity.get_bearer_token_provider(
        identity.DefaultAzureCredential(), scope
    )
    return tokens


class AzureModel(OpenAIModel):
    """An address that ends in ``/openai/v1`` takes no API version."""

    @property
    def _is_v1(self) -> bool:
        return str(self._base_url).rstrip("/").endswith("/openai/v1")

    def check(self) -> None:
        require_variable(self.name, *self.provider.url_variables)
        _check_sign_in(self)

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        key, token = map(variable, self.provider.keys)
        if self._is_v1:
            return super()._make_client(
                sdk, api_key=key or token or _entra_tokens(_SCOPE), **options
            )
        return sdk.AzureOpenAI(
            azure_endpoint=options.pop("base_url").rstrip("/").removesuffix("/openai"),
            api_version=variable("OPENAI_API_VERSION") or _API_VERSION,
            api_key=key,
            azure_ad_token_provider=None if key or token else _entra_tokens(_OLDER_SCOPE),
            **options,
        )

    def optional(self, request: Request) -> Optional:
        return [("old_api_version", "only for api.versions?"), *super().optional(request)]

    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        body, parameters = super().body(request, without)
        is_chosen = self._is_v1 or variable("OPENAI_API_VERSION")
        if not is_chosen and (request.effort or "old_api_version" in without):
            body["extra_query"] = {"api-version": _REASONING_VERSION}
        return body, parameters


class FoundryModel(AnthropicModel):
    def _given_url(self) -> str | None:
        resource = variable(_RESOURCE)
        return super()._given_url() or (
            resource and f"https://{resource}.services.ai.azure.com/anthropic/"
        )

    def check(self) -> None:
        require_variable(self.name, _RESOURCE, *self.provider.url_variables)
        _check_sign_in(self)

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        key = variable(*self.provider.keys)
        tokens = None if key else _entra_tokens(_SCOPE)
        # An older SDK reads the resource's variable itself, and then refuses to be given a URL.
        url = options.pop("base_url")
        where = {"resource": name} if (name := variable(_RESOURCE)) else {"base_url": url}
        client = sdk.AnthropicFoundry(
            api_key=key, azure_ad_token_provider=tokens, **where, **options
        )
        client.base_url = url
        return client

    def _try_credentials(self, client: Any) -> None:
        """It has no list of models to ask for."""
