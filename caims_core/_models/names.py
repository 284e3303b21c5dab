"""Turns names into models, and keeps what outlives a run: their clients, caches and quotas.

Runs share these, even where a host builds its metric anew for each case.
"""

import re
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from caims_core._base.errors import ConfigError
from caims_core._base.settings import Settings, is_given, own_cache
from caims_core._base.threads import PerProcess
from caims_core._models.anthropic import AnthropicModel, BedrockModel, VertexModel
from caims_core._models.azure import AzureModel, FoundryModel
from caims_core._models.backend import Backend, UsersModel
from caims_core._models.cache import ReplyCache
from caims_core._models.hosted import HostedModel
from caims_core._models.huggingface import LOCAL_MODEL, HuggingFaceModel
from caims_core._models.mock import MockModel
from caims_core._models.openai import OpenAIModel
from caims_core._models.protocol import ChatModel
from caims_core._models.providers import PROVIDERS, Api, own_server, variable
from caims_core._models.quota import Quota
from caims_core._models.recorded import RecordedModel

DEFAULT_JUDGE = "anthropic/claude-sonnet-5"
CHOICES = """\
  anthropic/MODEL        Claude; reads ANTHROPIC_API_KEY. Also Claude on bedrock/, vertex/, foundry/
  openai/MODEL           reads OPENAI_API_KEY. Also azure/DEPLOYMENT
  gemini/MODEL           reads GEMINI_API_KEY. Likewise openrouter/, mistral/, groq/, together/,
                         deepseek/, xai/ and fireworks/
  ollama/MODEL           a model that Ollama serves
  openai-api/NAME/MODEL  vLLM, llama.cpp and the like; reads NAME_BASE_URL and NAME_API_KEY
  local                  a small open model, with no key (6 GB download). Also hf/REPO_OR_PATH
  mock                   made-up numbers, to try the wiring"""

_APIS: dict[Api, type[HostedModel]] = {
    "anthropic": AnthropicModel,
    "bedrock": BedrockModel,
    "vertex": VertexModel,
    "foundry": FoundryModel,
    "openai": OpenAIModel,
    "azure": AzureModel,
}
_KNOWN = (*PROVIDERS, "openai-api", "hf", "recorded")
_NEVER_A_MODEL = ("anthropic", "bedrock", "vertex", "openai", "azure", "ollama", "openai-api", "hf")
"""Unlike these, ``mistral:7b`` is also the name of a model, which a host may know."""


def resolve_model(model: str | ChatModel | Backend, settings: Settings) -> Backend:
    if not isinstance(model, str):
        return model if isinstance(model, Backend) else UsersModel(model, settings)
    if model.strip() == "mock":
        return MockModel()
    provider, rest = split_name(full_name(model))
    if provider not in _KNOWN or not rest:
        raise ConfigError(f"Unknown model name {model!r}. {_guess(model)}Names are:\n{CHOICES}")
    name = f"{provider}/{rest}"
    if provider == "hf":
        return HuggingFaceModel(name, rest)
    if provider == "recorded":
        return RecordedModel(name, rest)
    if provider in PROVIDERS:
        return _APIS[PROVIDERS[provider].api](name, rest, PROVIDERS[provider], settings)
    service, _, served = rest.partition("/")
    if not (service and served):
        raise ConfigError(
            f"{name} lacks a part. Write openai-api/NAME/MODEL, and set NAME_BASE_URL."
        )
    return OpenAIModel(name, served, own_server(service), settings)


def full_name(name: str) -> str:
    """Return a name as results and the cache spell it."""
    local = name.strip() == "local"
    return f"hf/{LOCAL_MODEL}" if local else "/".join(filter(None, split_name(name)))


def is_our_name(name: str) -> bool:
    """Whether a name is meant as one of ours, rightly spelt or not, rather than a bare model's."""
    return name.strip() in ("mock", "local") or "/" in name or split_name(name)[0] in _NEVER_A_MODEL


def can_be_named(name: str) -> bool:
    """Whether a judge in saved results is one that we can set up again."""
    return name == "mock" or ("/" in name and split_name(name)[0] in _KNOWN)


def split_name(name: str) -> tuple[str, str]:
    provider, *rest = re.split("[/:]", name.strip(), maxsplit=1)
    return provider.lower(), "".join(rest)


def configured_judges(settings: Settings) -> tuple[str, ...]:
    """Return the judges to use when none is passed, which may be none at all."""
    return settings.judges or ((DEFAULT_JUDGE,) if variable("ANTHROPIC_API_KEY") else ())


def choose_judges(given: Any, settings: Settings, how_to_name_one: str) -> list[Any]:
    """Return one judge or several as a list. None takes them from the settings."""
    given = configured_judges(settings) if given is None else given
    listed = list(given) if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    if not listed:
        raise ConfigError(
            f"No judge is set. {how_to_name_one}, set CAIMS_JUDGES, or set ANTHROPIC_API_KEY to "
            f"use {DEFAULT_JUDGE}. Names are:\n{CHOICES}"
        )
    return listed


def _guess(name: str) -> str:
    makers = {"claude": "anthropic", r"gpt|o\d": "openai", "gemini-": "gemini", "grok-": "xai"}
    for pattern, provider in makers.items():
        if re.match(pattern, name):
            return f"Did you mean {provider}/{name}? "
    return ""


T = TypeVar("T")
_KEPT = 64
_in_use: PerProcess[WeakValueDictionary[Hashable, Any]] = PerProcess(WeakValueDictionary)
_recent: dict[Hashable, Any] = {}
_lock = PerProcess(threading.RLock)


def shared_model(given: str | ChatModel | Backend, settings: Settings) -> Backend:
    """Return the one model of its identity, with its client and its negotiated parameters."""
    model = resolve_model(given, settings)
    if model.identity is None:
        return model
    timeout = settings.timeout if is_given(settings, "timeout") else None
    key = type(model), model.identity, timeout, str(settings.prices)
    return shared(key, lambda: model, keep=isinstance(given, str))  # theirs can be huge


def shared_cache(settings: Settings) -> ReplyCache | None:
    folder = settings.cache_dir
    if not settings.cache:
        return None
    return own_cache(settings) or shared(folder, lambda: ReplyCache(folder))


def shared_quota(settings: Settings, host_run: Hashable) -> Quota:
    """Return the quota that all the metrics of one host's run draw on."""
    limits = settings.concurrency, settings.rpm, settings.max_cost
    return shared((Quota, host_run, settings.cache_dir, *limits), lambda: Quota(settings))


def shared(key: Hashable, make: Callable[[], T], *, keep: bool = True) -> T:
    """Return the object with this key. It lives while in use, and longer with ``keep``."""
    with _lock.get():
        found: T = _in_use.get().get(key) or _in_use.get().setdefault(key, make())
        if keep:
            _recent.pop(key, None)
            _recent[key] = found
            if len(_recent) > _KEPT:
                del _recent[next(iter(_recent))]
        return found
