"""OpenAI, and every service and server that has the same chat API."""

import re
from typing import Any

from caims_core._base.chat_parts import loaded
from caims_core._base.errors import ModelError
from caims_core._base.values import dig, first_of
from caims_core._models.backend import UnfinishedReply, with_system
from caims_core._models.hosted import HostedModel, Json
from caims_core._models.negotiation import Optional, schema_and_effort
from caims_core._models.prices import priced_usage
from caims_core._models.protocol import Reply, Request, Stop, Usage
from caims_core._models.providers import PROVIDERS, variable
from caims_core._models.rejections import from_body

_STOPS: dict[str | None, Stop] = {"length": "length", "content_filter": "refusal"}
_UNFINISHED = ("error", "abort", "tool_calls")  # servers have many words for a normal end
_NO_KEY = "none"  # the SDK would otherwise send the user's OpenAI key to another server


class OpenAIModel(HostedModel):
    sdk, resource = "openai", "chat.completions"

    def _given_url(self) -> str | None:
        url = super()._given_url()
        if self.provider is PROVIDERS["ollama"]:  # its address is usually written without /v1
            return f"{str(url or self.provider.url).rstrip('/').removesuffix('/v1')}/v1"
        return url

    def _make_client(self, sdk: Any, **options: Any) -> Any:
        if self.provider is not PROVIDERS["openai"]:
            account = ("OpenAI-Organization", "OpenAI-Project")
            options["default_headers"] = dict.fromkeys(account, sdk.Omit())
        return sdk.OpenAI(**{"api_key": variable(*self.provider.keys) or _NO_KEY} | options)

    def is_sampled(self, reply: Reply) -> bool:
        return "temperature" not in reply.parameters.get("requested", reply.parameters)

    def optional(self, request: Request) -> Optional:
        optional = [("prompt_cache", "prompt_cache|cache_control")]
        if request.temperature is not None:
            optional += [("default_top_p", "top_p must be 1"), ("temperature", "temperature")]
        if request.max_tokens:
            optional += [(name, "max_(completion_)?tokens") for name in self.provider.limit_names]
        return [*optional, *schema_and_effort(request)]

    def body(self, request: Request, without: frozenset[str]) -> tuple[Json, Json]:
        parameters = self._parameters(request, without)
        body: Json = {"model": self._model, "messages": with_system(request), **parameters}
        if "reasoning" in body:  # the SDK does not know it
            body["extra_body"] = {"reasoning": body.pop("reasoning")}
        if request.json_schema and "json_schema" not in without:
            schema = {"name": "reply", "schema": request.json_schema, "strict": True}
            bound = {"type": "json_schema", "json_schema": schema}
            body["response_format"] = (
                bound if self.provider.has_schemas else {"type": "json_object"}
            )
        if request.system and "prompt_cache" not in without:
            self._mark_rubric(body)
        parameters["json_schema"] = dig(body, "response_format", "type") == "json_schema"
        return body, {"requested": parameters} if self.provider.is_router else parameters

    def _parameters(self, request: Request, without: frozenset[str]) -> Json:
        provider, parameters = self.provider, dict[str, Any]()
        limit_name = next((name for name in provider.limit_names if name not in without), None)
        if request.max_tokens and limit_name:
            parameters[limit_name] = request.max_tokens
        if effort := None if "effort" in without else request.effort:
            routed = {"reasoning": {"effort": effort}}
            parameters |= routed if provider.is_router else {"reasoning_effort": effort}
        is_fixed = re.search(provider.keeps_own_temperature, self._model) or (
            effort and provider.effort_excludes_temperature
        )
        if request.temperature is not None and "temperature" not in without and not is_fixed:
            parameters["temperature"] = request.temperature
            if not request.temperature and (
                provider.greedy_needs_top_p or "default_top_p" in without
            ):
                parameters["top_p"] = 1
        return parameters

    def _mark_rubric(self, body: Json) -> None:
        """Have the system prompt cached, and not each row's own text, which would cost more."""
        if re.search(self.provider.takes_breakpoint, self._model):
            mark = {"prompt_cache_breakpoint": {"mode": "explicit"}}
            body["prompt_cache_options"] = {"mode": "explicit"}
        elif re.search(self.provider.takes_cache_control, self._model):
            mark = {"cache_control": {"type": "ephemeral"}}
        else:
            return
        system = body["messages"][0]
        system["content"] = [{"type": "text", "text": system["content"], **mark}]

    def reply(self, completion: Json, parameters: Json) -> Reply:
        if not completion.get("choices"):  # gateways report a failure upstream with status 200
            if error := completion.get("error"):
                status = code if type(code := dig(error, "code")) is int and code >= 400 else 502
                raise from_body(self.name, status, error, self.advice)
            raise ModelError("The reply holds no choice.", kind="server_error", retryable=True)
        choice = completion["choices"][0]
        message, stop = choice.get("message") or {}, choice.get("finish_reason")
        stop = stop and str(stop).partition(":")[0]  # Gemini adds its filter's name
        reply = Reply(
            text=message.get("refusal") or _text_of(message, parameters),
            stop="refusal" if message.get("refusal") else _STOPS.get(stop, "end"),
            served_model=completion.get("model"),
            usage=self._usage(completion.get("usage") or {}, completion.get("model")),
            parameters=parameters,
        )
        if stop in _UNFINISHED:
            raise UnfinishedReply.of(reply, stop)
        return reply

    def _usage(self, usage: Json, served: str | None) -> Usage | None:
        if not usage.get("prompt_tokens"):  # some servers send zeros for "not counted"
            return None
        details, stated = usage.get("prompt_tokens_details") or {}, usage.get("cost")
        is_whole_cost = self.provider.is_router and not usage.get("is_byok")
        return priced_usage(
            *(self.name, served, self._settings.prices),
            *(usage["prompt_tokens"], _output_tokens(usage)),
            cache_read=details.get("cached_tokens", usage.get("prompt_cache_hit_tokens")),
            cache_write=details.get("cache_write_tokens") or 0,
            stated_cost=stated if is_whole_cost and isinstance(stated, int | float) else None,
        )


def _output_tokens(usage: Json) -> int | None:
    """xAI and Gemini count thinking outside ``completion_tokens``, and bill it."""
    if (said := usage.get("completion_tokens")) is None:
        return None
    thought = dig(usage, "completion_tokens_details", "reasoning_tokens") or 0
    rest = (usage.get("total_tokens") or 0) - usage["prompt_tokens"]
    return int(max(said + thought if thought > said else said, rest))


def _text_of(message: Json, parameters: Json) -> str:
    content = message.get("content")
    if isinstance(content, list):  # some servers send parts, with the thinking among them
        return "".join(part.get("text", "") for part in content if part.get("type") == "text")
    if not (content or "").strip() and parameters.get("json_schema"):
        # LM Studio can take a schema-bound reply for thinking. Real thinking is no bare object.
        thought = first_of(message, "reasoning_content", "reasoning")
        if isinstance(thought, str) and isinstance(loaded(thought.strip()), dict):
            return thought
    return content or ""
