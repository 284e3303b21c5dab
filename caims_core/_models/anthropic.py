"""Claude through Anthropic's API, Amazon Bedrock or Google Vertex AI."""

from importlib import import_module
from typing import Any

from caims_core._base.errors import ConfigError, require_package
from caims_core._models.backend import UnfinishedReply
from caims_core._models.chat_text import plain_turns, system_text
from caims_core._models.environment import require_variable, variable
from caims_core._models.hosted import HostedModel, Json
from caims_core._models.negotiation import Optional, schema_and_effort
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request, Stop, Usage

_DEFAULT_MAX_TOKENS = 4096  # the API demands a limit
_BEDROCK_VERSION = "bedrock-2023-05-31"  # Claude 4.6 and older refuse the SDK's own there
_STOPS: dict[str, Stop] = {
    "end_turn": "end",
    "stop_sequence": "end",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "refusal",
}


class AnthropicModel(HostedModel):
    """Sends no temperature, which the API rejects."""

    sdk, resource = "anthropic", "messages"

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        key, token = map(variable, self.provider.keys)
        return sdk.Anthropic(**({"api_key": key} if key else {"auth_token": token}), **options)

    def optional(self, request: Request) -> Optional:
        return [("cache_control", "cache_control|prompt caching"), *schema_and_effort(request)]

    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        max_tokens = request.max_tokens or _DEFAULT_MAX_TOKENS
        body: dict[str, Any] = {"max_tokens": max_tokens, "messages": plain_turns(request)}
        if system := system_text(request):
            body["system"] = [{"type": "text", "text": system}]
            if "cache_control" not in without:
                body["system"][0]["cache_control"] = {"type": "ephemeral"}
        output: Json = {}
        if request.json_schema and "json_schema" not in without:
            output["format"] = {"type": "json_schema", "schema": request.json_schema}
        effort = {"effort": request.effort} if request.effort and "effort" not in without else {}
        if output or effort:
            body["output_config"] = output | effort
        parameters = {"max_tokens": max_tokens, "json_schema": bool(output), **effort}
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
            cache_read=usage.cache_read_input_tokens,
            cache_write=written,
            for_an_hour=bool(
                usage.cache_creation and usage.cache_creation.ephemeral_1h_input_tokens
            ),
        )


class BedrockModel(AnthropicModel):
    def check(self) -> None:
        if not variable(*self.provider.keys):
            require_package(self.name, "boto3", "anthropic[bedrock]")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        return sdk.AnthropicBedrock(**options)

    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        body, parameters = super().body(request, without)
        return body | {"extra_body": {"anthropic_version": _BEDROCK_VERSION}}, parameters

    def _try_credentials(self, client: Any) -> None:
        if not (client.api_key or import_module("boto3").Session().get_credentials()):
            raise ConfigError(f"{self.name} has no credentials. {self.advice.key}")


class VertexModel(AnthropicModel):
    def check(self) -> None:
        require_variable(self.name, "CLOUD_ML_REGION")
        require_package(self.name, "google.auth", "anthropic[vertex]")

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        return sdk.AnthropicVertex(**options)

    def _try_credentials(self, client: Any) -> None:
        import_module("google.auth").default()
