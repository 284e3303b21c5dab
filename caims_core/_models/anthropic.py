"""Claude through Anthropic's API, Amazon Bedrock or Google Vertex AI."""

from importlib import import_module
from typing import Any

from caims_core._base.errors import ConfigError, require_package
from caims_core._base.settings import Settings
from caims_core._models.backend import UnfinishedReply
from caims_core._models.chat_text import plain_turns, system_text
from caims_core._models.environment import require_variable, url_variable, variable
from caims_core._models.hosted import HostedModel, Json
from caims_core._models.negotiation import SCHEMA_WORDS
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request, Stop, Usage
from caims_core._models.rejections import Advice

_DEFAULT_MAX_TOKENS = 4096  # the API demands a limit
_STOPS: dict[str, Stop] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicModel(HostedModel):
    """Sends no temperature, which the API rejects, and leaves thinking and effort unset."""

    sdk, resource = "anthropic", "messages"
    _url_variable = "ANTHROPIC_BASE_URL"
    _key_advice = "Check ANTHROPIC_API_KEY."

    def __init__(self, name: str, model: str, settings: Settings) -> None:
        super().__init__(name, url_variable(self._url_variable), Advice(self._key_advice), settings)
        self._model = model

    def check(self) -> None:
        require_variable(self.name, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        options["base_url"] = self._base_url or "https://api.anthropic.com"
        key, token = variable("ANTHROPIC_API_KEY"), variable("ANTHROPIC_AUTH_TOKEN")
        return sdk.Anthropic(api_key=key, auth_token=token, **options)

    def optional(self, request: Request) -> dict[str, str]:
        schema = {"json_schema": SCHEMA_WORDS} if request.json_schema else {}
        return {"cache_control": "cache_control|prompt caching"} | schema

    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        max_tokens = request.max_tokens or _DEFAULT_MAX_TOKENS
        body: dict[str, Any] = {"max_tokens": max_tokens, "messages": plain_turns(request)}
        if system := system_text(request):
            body["system"] = [{"type": "text", "text": system}]
            if "cache_control" not in without:
                body["system"][0]["cache_control"] = {"type": "ephemeral"}
        if request.json_schema and "json_schema" not in without:
            body["output_config"] = {
                "format": {"type": "json_schema", "schema": request.json_schema}
            }
        parameters = {"max_tokens": max_tokens, "json_schema": "output_config" in body}
        return {"model": self._model, **body}, parameters

    def reply(self, message: Any, parameters: Json) -> Reply:
        text = "".join(block.text for block in message.content or () if block.type == "text")
        if message.stop_reason == "refusal" and message.stop_details:
            text = text or f"category: {message.stop_details.category}"
        reply = Reply(
            text=text,
            stop=_STOPS.get(message.stop_reason, "end"),
            served_model=message.model,
            usage=self._usage(message),
            parameters=parameters,
        )
        if message.stop_reason not in _STOPS:
            raise UnfinishedReply.of(reply, message.stop_reason)
        return reply

    def _usage(self, message: Any) -> Usage | None:
        usage = message.usage
        if usage is None or usage.input_tokens is None:
            return None
        read, written = usage.cache_read_input_tokens or 0, usage.cache_creation_input_tokens or 0
        return priced_usage(
            *(self.name, message.model, self._settings.prices),
            *(usage.input_tokens + read + written, usage.output_tokens),
            cache_read=read,
            cache_write=written,
        )


class BedrockModel(AnthropicModel):
    _url_variable = "ANTHROPIC_BEDROCK_BASE_URL"
    _key_advice = "Check the AWS credentials or AWS_BEARER_TOKEN_BEDROCK, and the model's access."

    def check(self) -> None:
        if not variable("AWS_BEARER_TOKEN_BEDROCK"):
            require_package(self.name, "boto3", "anthropic[bedrock]")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        return sdk.AnthropicBedrock(**options)

    def _try_credentials(self, client: Any) -> None:
        if not (client.api_key or import_module("boto3").Session().get_credentials()):
            raise ConfigError(f"{self.name} has no credentials. {self._key_advice}")


class VertexModel(AnthropicModel):
    _url_variable = "ANTHROPIC_VERTEX_BASE_URL"
    _key_advice = (
        "Run `gcloud auth application-default login`, and check ANTHROPIC_VERTEX_PROJECT_ID."
    )

    def check(self) -> None:
        require_variable(self.name, "CLOUD_ML_REGION")
        require_package(self.name, "google.auth", "anthropic[vertex]")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        return sdk.AnthropicVertex(**options)

    def _try_credentials(self, client: Any) -> None:
        import_module("google.auth").default()
