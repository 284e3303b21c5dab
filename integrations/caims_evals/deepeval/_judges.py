"""Chooses the judge, and wraps a DeepEval model as one of ours."""

import inspect
import json
from collections.abc import Hashable
from functools import partial
from typing import Any, Literal

from deepeval.metrics import utils
from deepeval.models import DeepEvalBaseLLM
from pydantic import BaseModel, ConfigDict, SecretStr, StrictBool, StrictInt, create_model

from caims_core import ConfigError, Reply, Request, Settings
from caims_core._base import in_thread
from caims_core._models import (
    CHOICES,
    Backend,
    awaited,
    client_variables,
    configured_judges,
    is_our_name,
    priced_usage,
    public_url,
    redact,
    seconds_for,
    timed_out,
    with_system,
)
from caims_evals._common.host_errors import from_host
from caims_evals._common.options import judge_list


def judges_for(model: Any, settings: Settings) -> list[Any]:
    given = judge_list(model) or list(settings.judges)
    if not given:
        # A provider chosen in DeepEval says more about the user's wishes than a key lying about.
        given = ([] if _provider_is_chosen() else list(configured_judges(settings))) or [None]
    return [_judge(entry, settings) for entry in given]


def _provider_is_chosen() -> bool:
    module = getattr(utils, "models", utils)
    checks = (name for name in dir(module) if name.startswith("should_use_"))
    return any(getattr(module, name)() for name in checks if "embed" not in name)


def _judge(entry: Any, settings: Settings) -> Any:
    if entry is None or (isinstance(entry, str) and not is_our_name(entry)):
        try:
            entry = utils.initialize_model(entry)[0]
        except Exception as error:
            raise ConfigError(
                f"No judge is set, and DeepEval could not set up its own ({redact(str(error))}). "
                f"Pass model=NAME or set CAIMS_JUDGES. Names are:\n{CHOICES}"
            ) from None
    return DeepEvalModel(entry, settings) if isinstance(entry, DeepEvalBaseLLM) else entry


class DeepEvalModel(Backend):
    """These models take one prompt and no parameters, so the rubric goes before the judged text.

    DeepEval's own are given no schema: with one, they cut the reply down to its braces and coerce
    its values before we see it.
    """

    is_async = True

    def __init__(self, model: DeepEvalBaseLLM, settings: Settings) -> None:
        self.model, self._settings = model, settings
        self.name = str(model.get_model_name() or type(model).__name__)
        self.fingerprint = _fingerprint(model, self.name)
        self.identity = (self.fingerprint, _set_up(model)) if self.fingerprint else id(model)

    def send(self, request: Request, /) -> Reply:
        prompt = "\n\n".join(turn["content"] for turn in with_system(request))
        seconds = seconds_for(self, request, self._settings)
        try:
            result = awaited(partial(self._generate, prompt, request), seconds)
        except TimeoutError:
            raise timed_out(seconds) from None
        except Exception as error:
            raise from_host(error, self.name, "DeepEval", seconds) from error
        output, cost = result if isinstance(result, tuple) and len(result) == 2 else (result, None)
        tokens = getattr(cost, "input_tokens", None), getattr(cost, "output_tokens", None)
        usage = priced_usage(self.name, None, self._settings.prices, *tokens)
        if usage.cost_usd is None and cost:  # DeepEval reports 0 for models that it cannot price
            usage = usage.model_copy(update={"cost_usd": float(cost)})
        text = output.model_dump_json() if isinstance(output, BaseModel) else output
        return Reply(text=text or "", usage=usage)

    async def _generate(self, prompt: str, request: Request) -> Any:
        options = _schema_if_required(self.model, request)
        try:
            return await self.model.a_generate(prompt, **options)
        except NotImplementedError:
            return await in_thread(lambda: self.model.generate(prompt, **options))


def _schema_if_required(model: DeepEvalBaseLLM, request: Request) -> dict[str, Any]:
    """A user's own model may be written for a schema alone, as DeepEval's guide suggests."""
    is_native = getattr(utils, "is_native_model", _is_deepevals)
    if is_native(model) or request.json_schema is None:
        return {}
    if "schema" not in inspect.signature(model.a_generate).parameters:
        return {}
    return {"schema": _as_type("Reply", request.json_schema)}


def _as_type(name: str, schema: dict[str, Any]) -> Any:
    if schema["type"] == "array":
        return list[_as_type(name, schema["items"])]  # type: ignore[misc]
    if schema["type"] != "object":
        plain = Literal[tuple(schema["enum"])] if "enum" in schema else str
        return {"integer": StrictInt, "boolean": StrictBool}.get(schema["type"], plain)
    fields: dict[str, Any] = {
        key: (_as_type(key.title(), field), ...) for key, field in schema["properties"].items()
    }
    return create_model(name, __config__=ConfigDict(extra="forbid"), **fields)


def _fingerprint(model: DeepEvalBaseLLM, name: str) -> str | None:
    """Only DeepEval's own classes have an identity that holds from one run to the next."""
    if not _is_deepevals(model):
        return None
    url = getattr(getattr(model, "model", None), "base_url", None) or getattr(
        model, "base_url", None
    )
    options = {key: getattr(model, key, None) for key in ("temperature", "generation_kwargs")}
    identity = ["deepeval", type(model).__name__, name, public_url(url and str(url)), options]
    return json.dumps(identity, sort_keys=True, default=str)


def _set_up(model: DeepEvalBaseLLM) -> Hashable:
    """Return all that a model was given, its keys included, but not the client that it made."""
    given = {name: value for name, value in vars(model).items() if name != "model"}
    keys = (value.get_secret_value() for value in given.values() if isinstance(value, SecretStr))
    return repr(given), *keys, client_variables()


def _is_deepevals(model: DeepEvalBaseLLM) -> bool:
    return type(model).__module__.startswith("deepeval.")
