"""Claude through Anthropic's API, Amazon Bedrock or Google Vertex AI."""

from importlib import import_module
from typing import Any

from caims_core._base.errors import ConfigError, require_package
from caims_core._base.values import dig
from caims_core._models.backend import UnfinishedReply, plain_turns, system_text
from caims_core._models.hosted import HostedModel, Json
from caims_core._models.negotiation import Optional, schema_and_effort
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request, Stop, Usage
from caims_core._models.providers import require_variable, variable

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

    def reply(self, message: Json, parameters: Json) -> Reply:
        blocks, stop = message["content"] or (), message.get("stop_reason")
        text = "".join(block["text"] for block in blocks if block["type"] == "text")
        if stop == "refusal" and message.get("stop_details"):
            text = text or f"category: {dig(message, 'stop_details', 'category')}"
        reply = Reply(
            text=text,
            stop=_STOPS.get(str(stop), "end"),
            served_model=message.get("model"),
            usage=self._usage(message.get("usage") or {}, message.get("model")),
            parameters=parameters,
        )
        if stop not in _STOPS:
            raise UnfinishedReply.of(reply, stop)
        return reply

    def _usage(self, usage: Json, served: str | None) -> Usage | None:
        if usage.get("input_tokens") is None:
            return None
        read = usage.get("cache_read_input_tokens")
        written = usage.get("cache_creation_input_tokens") or 0
        return priced_usage(
            *(self.name, served, self._settings.prices),
            *(usage["input_tokens"] + (read or 0) + written, usage.get("output_tokens")),
            cache_read=read,
            cache_write=written,
            for_an_hour=bool(dig(usage, "cache_creation", "ephemeral_1h_input_tokens")),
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
