"""Turns model names into models."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from caims_core._base.errors import ConfigError
from caims_core._base.settings import Settings
from caims_core._models.anthropic import AnthropicModel, BedrockModel, VertexModel
from caims_core._models.backend import Backend, UsersModel
from caims_core._models.environment import variable
from caims_core._models.huggingface import LOCAL_MODEL, HuggingFaceModel
from caims_core._models.mock import MockModel
from caims_core._models.openai import AzureModel, CompatibleModel, OllamaModel, OpenAIModel
from caims_core._models.protocol import ChatModel

DEFAULT_JUDGE = "anthropic/claude-sonnet-5"
CHOICES = """\
  anthropic/MODEL        Claude; reads ANTHROPIC_API_KEY. Also bedrock/MODEL and vertex/MODEL
  openai/MODEL           reads OPENAI_API_KEY. Also azure/DEPLOYMENT
  ollama/MODEL           a model that Ollama serves
  openai-api/NAME/MODEL  vLLM, llama.cpp and the like; reads NAME_BASE_URL and NAME_API_KEY
  local                  a small open model, with no key (6 GB download). Also hf/REPO_OR_PATH
  mock                   made-up numbers, to try the wiring"""

_PROVIDERS: dict[str, Callable[[str, str, Settings], Backend]] = {
    "anthropic": AnthropicModel,
    "bedrock": BedrockModel,
    "vertex": VertexModel,
    "openai": OpenAIModel,
    "azure": AzureModel,
    "ollama": OllamaModel,
    "openai-api": CompatibleModel,
    "hf": lambda name, model, settings: HuggingFaceModel(name, model),
}


def resolve_model(model: str | ChatModel, settings: Settings) -> Backend:
    if not isinstance(model, str):
        return model if isinstance(model, Backend) else UsersModel(model, settings)
    if model.strip() == "mock":
        return MockModel()
    provider, rest = split_name(full_name(model))
    if provider not in _PROVIDERS or not rest:
        raise ConfigError(f"Unknown model name {model!r}. {_guess(model)}Names are:\n{CHOICES}")
    return _PROVIDERS[provider](f"{provider}/{rest}", rest, settings)


def full_name(name: str) -> str:
    """Return a name as results and the cache spell it."""
    local = name.strip() == "local"
    return f"hf/{LOCAL_MODEL}" if local else "/".join(filter(None, split_name(name)))


def is_our_name(name: str) -> bool:
    """Whether a name is meant as one of ours, rightly spelt or not, rather than a bare model's."""
    return name.strip() in ("mock", "local") or "/" in name or split_name(name)[0] in _PROVIDERS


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
    for pattern, provider in (("claude", "anthropic"), (r"gpt|o\d", "openai")):
        if re.match(pattern, name):
            return f"Did you mean {provider}/{name}? "
    return ""
