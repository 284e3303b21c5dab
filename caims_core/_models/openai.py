"""OpenAI, Azure OpenAI, and servers with the same chat API: Ollama, vLLM, llama.cpp and others."""

import re
from typing import Any

from caims_core._base.errors import ConfigError, ModelError
from caims_core._base.settings import Settings
from caims_core._models.backend import UnfinishedReply
from caims_core._models.chat_text import with_system
from caims_core._models.environment import require_variable, url_variable, variable
from caims_core._models.hosted import HostedModel, Json
from caims_core._models.negotiation import SCHEMA_WORDS
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request, Stop, Usage
from caims_core._models.rejections import Advice

_STOPS: dict[str | None, Stop] = {"length": "length", "content_filter": "refusal"}
_UNFINISHED = ("error", "abort", "tool_calls")  # servers have many words for a normal end
_AZURE_API_VERSION = "2024-10-21"  # the first stable one with structured output
_NO_KEY = "none"  # the SDK would otherwise send the user's OpenAI key to another server


class OpenAIModel(HostedModel):
    sdk, resource = "openai", "chat.completions"
    _limit_names = ("max_completion_tokens", "max_tokens")
    """The names for the token limit, in the order tried."""

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        self._model = model
        super().__init__(name, *self._endpoint(), settings)

    def _endpoint(self) -> tuple[str | None, Advice]:
        return url_variable("OPENAI_BASE_URL"), Advice("Check OPENAI_API_KEY.")

    def check(self) -> None:
        require_variable(self.name, "OPENAI_API_KEY")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        options["base_url"] = self._base_url or "https://api.openai.com/v1"
        return sdk.OpenAI(api_key=variable("OPENAI_API_KEY"), **options)

    def optional(self, request: Request) -> dict[str, str]:
        optional = {"temperature": "temperature"} if request.temperature is not None else {}
        if request.max_tokens:
            optional |= dict.fromkeys(self._limit_names, r"max_(completion_)?tokens")
        return optional | ({"json_schema": SCHEMA_WORDS} if request.json_schema else {})

    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        parameters: dict[str, Any] = {}
        limit_name = next((name for name in self._limit_names if name not in without), None)
        if request.max_tokens and limit_name:
            parameters[limit_name] = request.max_tokens
        if request.temperature is not None and "temperature" not in without:
            parameters["temperature"] = request.temperature
        body: dict[str, Any] = {"messages": with_system(request), **parameters}
        if request.json_schema and "json_schema" not in without:
            schema = {"name": "reply", "schema": request.json_schema, "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return {"model": self._model, **body}, parameters | {
            "json_schema": "response_format" in body
        }

    def reply(self, completion: Any, parameters: Json) -> Reply:
        if not completion.choices:  # gateways report a failure upstream with status 200
            raise ModelError("The reply holds no choice.", kind="server_error", retryable=True)
        choice = completion.choices[0]
        refusal = choice.message and choice.message.refusal
        reply = Reply(
            text=refusal or _text_of(choice.message and choice.message.content),
            stop="refusal" if refusal else _STOPS.get(choice.finish_reason, "end"),
            served_model=completion.model,
            usage=self._usage(completion),
            parameters=parameters,
        )
        if choice.finish_reason in _UNFINISHED:
            raise UnfinishedReply.of(reply, choice.finish_reason)
        return reply

    def _usage(self, completion: Any) -> Usage | None:
        usage = completion.usage
        if usage is None or not usage.prompt_tokens:  # some servers send zeros for "not counted"
            return None
        details = usage.prompt_tokens_details
        return priced_usage(
            *(self.name, completion.model, self._settings.prices),
            *(usage.prompt_tokens, usage.completion_tokens),
            cache_read=(details and details.cached_tokens) or 0,
        )


class AzureModel(OpenAIModel):
    def _endpoint(self) -> tuple[str | None, Advice]:
        return url_variable("AZURE_OPENAI_ENDPOINT"), Advice(
            "Check AZURE_OPENAI_API_KEY.",
            "Check the deployment's name, AZURE_OPENAI_ENDPOINT and OPENAI_API_VERSION.",
        )

    def check(self) -> None:
        require_variable(self.name, "AZURE_OPENAI_ENDPOINT")
        require_variable(self.name, "AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        return sdk.AzureOpenAI(
            azure_endpoint=options.pop("base_url"),
            api_version=variable("OPENAI_API_VERSION") or _AZURE_API_VERSION,
            api_key=variable("AZURE_OPENAI_API_KEY"),
            **options,
        )


class CompatibleModel(OpenAIModel):
    """``openai-api/NAME/MODEL``: the server at ``NAME_BASE_URL``, with ``NAME_API_KEY`` if set."""

    _limit_names = ("max_tokens", "max_completion_tokens")

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        service, _, served = model.partition("/")
        if not (service and served):
            raise ConfigError(
                f"{name} lacks a part. Write openai-api/NAME/MODEL, and set NAME_BASE_URL."
            )
        self._prefix = re.sub(r"\W", "_", service).upper()
        super().__init__(name, served, settings)

    def _endpoint(self) -> tuple[str | None, Advice]:
        return url_variable(f"{self._prefix}_BASE_URL"), Advice(
            f"Check {self._prefix}_API_KEY.",
            f"Check the model's name, and that {self._prefix}_BASE_URL ends as the server "
            "expects, usually in /v1.",
        )

    def check(self) -> None:
        if self._base_url is None:
            require_variable(self.name, f"{self._prefix}_BASE_URL")
        if variable(f"{self._prefix}_API_KEY"):
            require_variable(self.name, f"{self._prefix}_API_KEY")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        key = variable(f"{self._prefix}_API_KEY") or _NO_KEY
        account = {"OpenAI-Organization": sdk.Omit(), "OpenAI-Project": sdk.Omit()}
        return sdk.OpenAI(api_key=key, default_headers=account, **options)


class OllamaModel(CompatibleModel):
    def __init__(self, name: str, model: str, settings: Settings) -> None:
        super().__init__(name, f"ollama/{model}", settings)

    def _endpoint(self) -> tuple[str | None, Advice]:
        url = url_variable("OLLAMA_BASE_URL") or "http://localhost:11434"
        return f"{url.rstrip('/').removesuffix('/v1')}/v1", Advice(
            "Check OLLAMA_API_KEY.", f"Run `ollama pull {self._model}`, or check OLLAMA_BASE_URL."
        )


def _text_of(content: Any) -> str:
    if isinstance(content, list):  # some servers send parts, with the thinking among them
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    return content or ""
