"""An Inspect model as one of our chat models."""

import json
import math
import re
from functools import partial
from typing import Any

from inspect_ai.model import (
    ChatMessageSystem,
    GenerateConfig,
    Model,
    ModelName,
    ModelOutput,
    ResponseSchema,
)
from inspect_ai.util import JSONSchema, LimitExceededError

from caims_core import CaimsError, ConfigError, ModelError, Reply, Request, Settings, Usage
from caims_core._base import on_loop
from caims_core._models import (
    Backend,
    Negotiator,
    Stop,
    priced_usage,
    public_url,
    schema_and_effort,
    seconds_for,
)
from caims_evals._common.host_errors import causes, from_host
from caims_evals.inspect_ai._convert import to_inspect
from caims_evals.inspect_ai._internals import PrerequisiteError

_STOPS: dict[str, Stop] = {"max_tokens": "length", "content_filter": "refusal"}
_OPTIONAL = [("temperature", "temperature"), ("max_tokens", r"max_(completion_|output_)?tokens")]
_OUR_NAMES = {"response_schema": "json_schema", "reasoning_effort": "effort"}
_OPERATIONAL = {"max_connections", "adaptive_connections", "max_retries", "timeout", "cache"}
_SECRET = re.compile("key|token$|secret|password|header", re.IGNORECASE)


class InspectModel(Backend):
    """Inspect makes the call and logs it; retries and the cache stay ours.

    What the user has set on the model outranks what a request asks for.
    """

    is_async = True

    def __init__(self, model: Model, settings: Settings) -> None:
        self.name, self.fingerprint = str(model), _fingerprint(model)
        self.identity = id(model)
        self.is_mock = ModelName(model).api == "mockllm"
        self.has_prompt_cache = self.fingerprint is not None
        self._model, self._settings = model, settings
        self._negotiator = Negotiator()

    def check(self) -> None:
        if ModelName(self._model).api == "none":
            raise ConfigError("none/none cannot be the grader. Name a model.")

    def send(self, request: Request, /) -> Reply:
        messages = [to_inspect(message) for message in request.messages]
        if request.system:
            messages.insert(0, ChatMessageSystem(content=request.system))
        timeout = self._model.config.attempt_timeout or math.ceil(
            seconds_for(self, request, self._settings)
        )

        def attempt(request: Request, without: frozenset[str]) -> Reply:
            wanted = self._wanted(request).items()
            asked = {k: value for k, value in wanted if _OUR_NAMES.get(k, k) not in without}
            config = GenerateConfig(
                max_retries=0, attempt_timeout=timeout, fail_on_refusal=False, **asked
            )
            try:
                output = on_loop(
                    partial(self._model.generate, messages, config=config, cache=False)
                )
            except LimitExceededError:
                raise
            except Exception as error:
                raise self._translate(error, timeout) from error
            return self._reply(output, asked)

        ours = {_OUR_NAMES.get(name, name) for name in self._wanted(request)}
        optional = [one for one in (*_OPTIONAL, *schema_and_effort(request)) if one[0] in ours]
        return self._negotiator.send(request, attempt, optional)

    def _wanted(self, request: Request) -> dict[str, Any]:
        wanted: dict[str, Any] = {"max_tokens": request.max_tokens}
        if request.temperature or ModelName(self._model).api != "hf":  # there 0 is an error
            wanted["temperature"] = request.temperature
        is_claude = ModelName(self._model).api == "anthropic"
        wanted["effort" if is_claude else "reasoning_effort"] = request.effort
        if request.json_schema:
            schema = JSONSchema.model_validate(request.json_schema)
            wanted["response_schema"] = ResponseSchema(
                name="reply", json_schema=schema, strict=True
            )
        own = self._model.config
        return {k: v for k, v in wanted.items() if v is not None and getattr(own, k) is None}

    def _reply(self, output: ModelOutput, asked: dict[str, Any]) -> Reply:
        if output.choices and output.stop_reason == "model_length":
            raise ModelError("The prompt is too long for the model.", kind="too_long")
        own = self._model.config.model_dump(
            include={"temperature", "max_tokens", "effort", "reasoning_effort"}, exclude_none=True
        )
        requested = own | asked | {"json_schema": "response_schema" in asked}
        requested.pop("response_schema", None)
        return Reply(
            text=output.completion,
            stop=_stop(output),
            served_model=output.model or None,
            usage=self._usage(output),
            # Inspect drops what a provider does not take without saying so, so "sent" is unknown.
            parameters={"requested": requested},
        )

    def _usage(self, output: ModelOutput) -> Usage | None:
        if (used := output.usage) is None:
            return None
        read, written = used.input_tokens_cache_read or 0, used.input_tokens_cache_write or 0
        usage = priced_usage(
            *(self.name, output.model, self._settings.prices),
            *(used.input_tokens + read + written, used.output_tokens),
            cache_read=used.input_tokens_cache_read,
            cache_write=written,
        )
        cost = used.total_cost if usage.cost_usd is None else usage.cost_usd
        return usage.model_copy(update={"cost_usd": cost})

    def _translate(self, error: Exception, seconds: float) -> CaimsError:
        for cause in causes(error):
            if isinstance(cause, PrerequisiteError):
                return ConfigError(f"{self.name}: {cause.message}")
        return from_host(error, self.name, "Inspect", seconds)


def _stop(output: ModelOutput) -> Stop:
    if not output.choices:
        return "end"
    refused = any(getattr(part, "refusal", False) for part in output.message.content)
    return "refusal" if refused else _STOPS.get(output.stop_reason, "end")


def _fingerprint(model: Model) -> str | None:
    """Only a model that is served from somewhere has an identity: a scripted one has none."""
    client = getattr(model.api, "client", None)
    url = getattr(client, "base_url", None) or model.api.base_url
    if url is None and not type(model.api).__module__.startswith("inspect_ai."):
        return None
    if ModelName(model).api in ("mockllm", "hf"):
        return None
    config = model.config.model_dump(mode="json", exclude_none=True, exclude=_OPERATIONAL)
    options = {k: v for k, v in (config | model.model_args).items() if not _SECRET.search(k)}
    identity = ["inspect", str(model), public_url(url and str(url)), options]
    return json.dumps(identity, sort_keys=True, default=str)
