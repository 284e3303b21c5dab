"""What we know about each provider. One that has OpenAI's chat API needs only a row here."""

import os
import re
from dataclasses import dataclass, replace
from typing import Literal
from urllib.parse import urlsplit

from caims_core._base.errors import ConfigError

Api = Literal["anthropic", "bedrock", "vertex", "foundry", "openai", "azure"]
NEW_LIMIT_FIRST = ("max_completion_tokens", "max_tokens")
_NEVER = "(?!)"
_FIXED_TEMPERATURE = r"^(o\d|gpt-5(-mini|-nano|-\d{4}|$)|gpt-5\.([5-9]|\d\d)|gpt-[6-9])"
_NOT_CLAUDE = r"(^|[./])(gemini|gemma|gpt|llama|meta|amazon|mistral|deepseek|qwen|cohere|openai)"


@dataclass(frozen=True)
class Provider:
    """The quirks that depend on the model are patterns, which are searched for in its name."""

    api: Api
    keys: tuple[str, ...]
    """The variables that can hold the key, first to last in rank."""
    url_variables: tuple[str, ...]
    url: str | None = None
    price_id: str | None = None
    """Its id in genai-prices. A server of one's own can host any model at any price."""
    needs_key: bool = True
    key_advice: str | None = None
    model_advice: str = "Check the model's name and the base URL."
    has_batches: bool = False
    one_at_a_time: bool = False
    """Whether it queues further requests, which would then run into our timeout."""
    may_cut_prompts: bool = False
    may_loop: bool = False
    is_router: bool = False
    """Whether it passes requests on, dropping parameters in silence and stating the cost."""
    limit_names: tuple[str, ...] = NEW_LIMIT_FIRST[::-1]
    """Its names for the token limit, in the order tried."""
    has_schemas: bool = True
    """Without them, it is only asked for a JSON object."""
    greedy_needs_top_p: bool = False
    effort_excludes_temperature: bool = False
    model_prefix: str = ""
    """What goes before a model's name that has no slash."""
    refused_models: str = _NEVER
    keeps_own_temperature: str = _NEVER
    takes_breakpoint: str = _NEVER
    takes_cache_control: str = _NEVER

    @property
    def advice_on_key(self) -> str:
        return self.key_advice or f"Check {self.keys[0]}."


def _compatible(name: str, url: str | None, price_id: str | None) -> Provider:
    prefix = re.sub(r"\W", "_", name).upper()
    return Provider("openai", (f"{prefix}_API_KEY",), (f"{prefix}_BASE_URL",), url, price_id)


def own_server(name: str) -> Provider:
    """The provider of ``openai-api/NAME/MODEL``."""
    plain = _compatible(name, None, None)
    advice = (
        f"Check the model's name, and that {plain.url_variables[0]} ends as the server expects, "
        "usually in /v1."
    )
    return replace(plain, needs_key=False, may_cut_prompts=True, may_loop=True, model_advice=advice)


PROVIDERS = {
    "anthropic": Provider(
        "anthropic",
        ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
        ("ANTHROPIC_BASE_URL",),
        "https://api.anthropic.com",
        "anthropic",
        has_batches=True,
    ),
    "bedrock": Provider(
        "bedrock",
        ("AWS_BEARER_TOKEN_BEDROCK",),
        ("ANTHROPIC_BEDROCK_BASE_URL",),
        price_id="aws",
        key_advice="Check the AWS credentials or AWS_BEARER_TOKEN_BEDROCK, and the model's access.",
        model_advice="Name the model's inference profile, as in bedrock/global.anthropic.MODEL or "
        "bedrock/us.anthropic.MODEL, and check AWS_REGION.",
        refused_models=_NOT_CLAUDE,
    ),
    "vertex": Provider(
        "vertex",
        (),
        ("ANTHROPIC_VERTEX_BASE_URL",),
        price_id="google",
        key_advice="Run `gcloud auth application-default login`, and check "
        "ANTHROPIC_VERTEX_PROJECT_ID.",
        refused_models=_NOT_CLAUDE,
    ),
    "foundry": Provider(
        "foundry",
        ("ANTHROPIC_FOUNDRY_API_KEY", "FOUNDRY_API_KEY"),
        ("FOUNDRY_BASE_URL", "ANTHROPIC_FOUNDRY_BASE_URL"),
        price_id="azure",
        key_advice="Check ANTHROPIC_FOUNDRY_API_KEY, or without it your Entra ID sign-in.",
        model_advice="Check the name of your Claude deployment, and ANTHROPIC_FOUNDRY_RESOURCE.",
    ),
    "openai": replace(
        _compatible("openai", "https://api.openai.com/v1", "openai"),
        has_batches=True,
        limit_names=NEW_LIMIT_FIRST,
        effort_excludes_temperature=True,
        keeps_own_temperature=_FIXED_TEMPERATURE,
        takes_breakpoint=r"^gpt-(5\.([6-9]|\d\d)|[6-9])",
    ),
    "azure": Provider(
        "azure",
        ("AZURE_OPENAI_API_KEY", "AZURE_OPENAI_AD_TOKEN"),
        ("AZURE_OPENAI_ENDPOINT", "AZURE_BASE_URL"),
        price_id="azure",
        key_advice="Check AZURE_OPENAI_API_KEY, or without it that your Entra ID sign-in has the "
        "role Cognitive Services OpenAI User.",
        model_advice="Check the deployment's name, AZURE_OPENAI_ENDPOINT and OPENAI_API_VERSION.",
        limit_names=NEW_LIMIT_FIRST,
        effort_excludes_temperature=True,
        keeps_own_temperature=_FIXED_TEMPERATURE,
    ),
    "gemini": replace(
        _compatible("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "google"),
        keys=("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        keeps_own_temperature=r"gemini-(?![12]\.)",  # from version 3 on, a low one can loop
    ),
    "openrouter": replace(
        _compatible("openrouter", "https://openrouter.ai/api/v1", "openrouter"),
        is_router=True,
        may_cut_prompts=True,
        keeps_own_temperature=r"gemini-(?![12]\.)|anthropic/",
        takes_cache_control="anthropic/",
    ),
    "mistral": replace(
        _compatible("mistral", "https://api.mistral.ai/v1", "mistral"), greedy_needs_top_p=True
    ),
    "groq": replace(
        _compatible("groq", "https://api.groq.com/openai/v1", "groq"), limit_names=NEW_LIMIT_FIRST
    ),
    "together": _compatible("together", "https://api.together.xyz/v1", "together"),
    "deepseek": replace(
        _compatible("deepseek", "https://api.deepseek.com/v1", "deepseek"), has_schemas=False
    ),
    "xai": _compatible("xai", "https://api.x.ai/v1", "x-ai"),
    "fireworks": replace(
        _compatible("fireworks", "https://api.fireworks.ai/inference/v1", "fireworks"),
        model_prefix="accounts/fireworks/models/",
    ),
    "ollama": replace(
        own_server("ollama"),
        url="http://localhost:11434/v1",
        model_advice="Run `ollama pull {model}`, or check OLLAMA_BASE_URL.",
        one_at_a_time=True,
    ),
}
_INSPECTS_NAMES = {"google": "gemini", "grok": "xai"}


def provider_named(name: str) -> Provider | None:
    """Also takes Inspect's names, so that its models get a price."""
    return PROVIDERS.get(_INSPECTS_NAMES.get(name, name))


_SECRET_VARIABLE = re.compile(r"API_KEY|TOKEN|SECRET")
_CLIENT_VARIABLE = re.compile(
    "ANTHROPIC_|OPENAI_|AZURE_|AWS_|GOOGLE_|CLOUD_ML_|_API_KEY|_BASE_URL|_PROXY|SSL_CERT", re.I
)


def client_variables() -> tuple[tuple[str, str], ...]:
    """Return all that can make one provider's client differ from another."""
    return tuple(
        (name, os.environ[name]) for name in sorted(filter(_CLIENT_VARIABLE.search, os.environ))
    )


def variable(*names: str) -> str | None:
    """Return the first of these environment variables that is set and not blank."""
    return next(filter(None, (os.environ.get(name, "").strip() for name in names)), None)


def require_variable(model: str, *names: str) -> None:
    """Raise unless one of these variables holds something that can go into a header."""
    value = variable(*names)
    if value is None:
        raise ConfigError(f"{model} needs {' or '.join(names)}. Set it in the environment.")
    if not (value.isascii() and value.isprintable()):
        raise ConfigError(
            f"{' or '.join(names)} holds a line break or a non-ASCII character. Copy it again."
        )


def url_variable(*names: str) -> str | None:
    url = variable(*names)
    if url is not None and not url.lower().startswith(("http://", "https://")):
        raise ConfigError(f"{' or '.join(names)} must start with http:// or https://.")
    return url


def public_url(url: str | None) -> str | None:
    """Return a URL without the parts that can hold a secret."""
    if url is None:
        return None
    try:
        parts = urlsplit(url)
    except ValueError as error:
        raise ConfigError(f"The base URL is not valid: {error}.") from None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path.rstrip('/')}"


def redact(text: str) -> str:
    """Remove keys, which some servers echo, from text that will be printed or saved."""
    for variable, value in os.environ.items():
        if len(secret := value.strip()) >= 8 and _SECRET_VARIABLE.search(variable):
            text = text.replace(secret, f"${variable}")
    return re.sub(r"://[^/\s@]+@", "://", text)
