"""Settings: an argument outranks the environment, which outranks the default."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, Self

from platformdirs import user_cache_path
from pydantic import (
    AfterValidator,
    Field,
    PrivateAttr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict

from caims_core._base.errors import ConfigError, choices
from caims_core._base.options import FROM_JSON, NO_BOOLEAN, Options, Percent
from caims_core._base.values import Value

JUDGE_VARIABLES = ("CAIMS_JUDGES", "CAIMS_ENSEMBLE_JUDGES", "CAIMS_SCORING_MODEL")
"""Where judges can be named, first to last in rank. The last two are the original CAIMS's names."""

_JSON_EXAMPLES = {
    "weights": '{"aq": 0.28, "eq": 0.30}',
    "prices": '{"openai/my-model": {"input": 2, "output": 10}}',
}


def _shaped(pattern: str, shape: str) -> AfterValidator:
    def check(value: str) -> str:
        if not re.fullmatch(pattern, value.strip()):
            raise ValueError(f"it should be {shape}")
        return value.strip()

    return AfterValidator(check)


BaseUrl = Annotated[
    str, _shaped(r"https?://[^\s?#]+", "a scheme and a host, as in https://doi.org")
]


class Price(Value):
    """Dollars per million tokens. Cached input costs as much as other input unless given."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_write: float | None = Field(default=None, ge=0)


class Settings(BaseSettings, Options):
    """Every field can also be set in the environment, as ``CAIMS_`` and its name in capitals.

    Keys are not settings: they come from each provider's own environment variable only.

    Raises:
        ConfigError: A value is not valid. The message names the argument or the variable.
    """

    model_config = SettingsConfigDict(
        env_prefix="CAIMS_",
        env_ignore_empty=True,
        enable_decoding=False,
        frozen=True,
        allow_inf_nan=False,
    )

    _own_cache: Any = PrivateAttr(None)
    """Takes the place of the shared cache file, in these settings and in their copies."""

    judges: tuple[str, ...] = ()
    """The judges' names, with commas between them in the environment.

    ``CAIMS_JUDGES`` outranks its aliases ``CAIMS_ENSEMBLE_JUDGES`` and ``CAIMS_SCORING_MODEL``.
    """
    concurrency: Annotated[int, NO_BOOLEAN] = Field(default=8, ge=1)
    """The most calls at once, for each scorer."""
    timeout: Annotated[float, NO_BOOLEAN] = Field(default=120, gt=0)
    """Seconds for one attempt at a call, not counting its wait in our queue.

    Unless you set it, it grows in step with ``max_tokens`` beyond 8,000.
    """
    cache: bool = True
    """Whether judges' replies are kept and used again."""
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("caims-evals"))
    """Where they are kept. The default is in your user's cache folder."""
    prices: Annotated[dict[str, Price], FROM_JSON] = Field(default_factory=dict)
    """Dollars for a million tokens, by judge name or model id. They outrank the price list.

    An example is ``{"my-model": {"input": 2, "output": 10}}``, with ``cache_read`` and
    ``cache_write`` if they differ.
    """
    max_history_turns: int | None = Field(default=None, ge=0)
    """The latest turns that the judge sees. A turn is a user message and all up to the next."""
    max_chars: int | None = Field(default=None, ge=1)
    """Characters kept of each question, answer, reference, earlier message and tool call."""
    max_context_chars: int | None = Field(default=None, ge=1)
    """Characters kept of the system prompt, the context and the tool results together.

    Unless you set one of these three limits, nothing is cut under 400,000 characters in all.
    """
    cfi_warning_threshold: Percent = 40
    """A CFI under this raises a ``context_drift`` warning."""
    cfi_critical_threshold: Percent = 20
    """A CFI under this makes that alert critical."""
    doi_url: BaseUrl = "https://doi.org"
    """Where the citation check looks up DOIs and RFCs. Give only a scheme and a host."""
    crossref_url: BaseUrl = "https://api.crossref.org"
    """Where it searches for references."""
    arxiv_url: BaseUrl = "https://export.arxiv.org"
    """Where it looks up arXiv ids."""
    pubmed_url: BaseUrl = "https://eutils.ncbi.nlm.nih.gov"
    """Where it looks up PubMed ids."""
    contact_email: Annotated[str, _shaped(r"[!-?A-~]+@[!-?A-~]+", "an e-mail address")] | None = (
        None
    )
    """Told to the registries, which then allow a higher rate."""

    def __init__(self, **values: Any) -> None:
        arguments = frozenset(values)
        if "judges" not in values and (variable := judge_variable()):
            values["judges"] = os.environ[variable]
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise ConfigError(_describe(error, arguments)) from None
        self.model_fields_set.intersection_update(arguments)  # so that it tells arguments apart

    @field_validator("judges", mode="before")
    @classmethod
    def _split_names(cls, value: Any) -> Any:
        if isinstance(value, str):
            return [name.strip() for name in value.split(",") if name.strip()]
        return () if value is None else value

    @field_validator("cache_dir")
    @classmethod
    def _absolute(cls, value: Path) -> Path:
        return value.expanduser().absolute()  # hosts change the working folder as they run

    @model_validator(mode="after")
    def _thresholds_in_order(self) -> Self:
        if self.cfi_critical_threshold > self.cfi_warning_threshold:
            raise ValueError(
                "CAIMS_CFI_CRITICAL_THRESHOLD must not be above CAIMS_CFI_WARNING_THRESHOLD"
            )
        return self


def judge_variable() -> str | None:
    """Return the name of the environment variable that names the judges, if one does."""
    return next((name for name in JUDGE_VARIABLES if os.environ.get(name, "").strip()), None)


def is_given(settings: Settings, name: str) -> bool:
    """Whether an argument or a variable chose this setting, even if it chose the default."""
    is_default = getattr(settings, name) == Settings.model_fields[name].default
    in_environment = bool(os.environ.get(f"CAIMS_{name.upper()}"))
    return name in settings.model_fields_set or in_environment or not is_default


def _describe(error: ValidationError, arguments: frozenset[str]) -> str:
    problem = error.errors(include_url=False)[0]
    message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    message = re.sub(r"greater than or equal to (\S+)", r"\1 or more", message).replace(
        "greater than", "over"
    )
    if not problem["loc"]:
        return f"{message}."
    field, *inner = (str(part) for part in problem["loc"])
    if field not in Settings.model_fields:
        return f"Unknown setting {field!r}. {choices(field, Settings.model_fields)}"
    name = field if field in arguments else f"CAIMS_{field.upper()}"
    where = f" at {'.'.join(inner)}" if inner else ""
    example = f" Example: {_JSON_EXAMPLES[field]}" if field in _JSON_EXAMPLES else ""
    return f"{name} cannot be {problem['input']!r}{where}: {message}.{example}"


def settings_with(**options: Any) -> Settings:
    """Lay options over the environment. None leaves one to the environment."""
    return Settings(**{name: value for name, value in options.items() if value is not None})


def cached_in(cache: Any, settings: Settings) -> Settings:
    copy = settings.model_copy()
    copy._own_cache = cache  # noqa: SLF001
    return copy


def own_cache(settings: Settings) -> Any:
    return settings._own_cache  # noqa: SLF001
