"""The options that every adapter takes."""

from collections.abc import Mapping, Sequence
from typing import Any

from caims_core import ConfigError, Rubric, Settings
from caims_core._base.errors import choices
from caims_core._scoring.scorer import RubricSource, choose_rubric

Weights = Mapping[str, float] | str
SCORING_OPTIONS = (
    "samples",
    "rubric",
    "weights",
    "gate",
    "check_citations",
    "strict_citations",
    "tone",
)
OPTIONS = ("judge", *SCORING_OPTIONS)


def settings_with(**options: Any) -> Settings:
    """Lay options over the environment. None leaves one to the environment."""
    return Settings(**{name: value for name, value in options.items() if value is not None})


def configure(*, rubric: RubricSource | None = None, **options: Any) -> tuple[Settings, Rubric]:
    settings = settings_with(**options)
    return settings, choose_rubric(rubric, settings)


def judge_list(judge: Any) -> list[Any]:
    """Return one judge, a list of them or comma-separated names as a list."""
    listed = [] if judge is None else judge if isinstance(judge, list | tuple) else [judge]
    judges = []
    for entry in listed:
        judges += [name.strip() for name in entry.split(",")] if isinstance(entry, str) else [entry]
    return judges


def refuse_unknown(given: Any, extra: Sequence[str], where: str) -> None:
    """Name an unknown option but never its value, which may be a key."""
    known = [*OPTIONS, *extra]
    if not isinstance(given, Mapping):
        raise ConfigError(f"{where} must be a mapping, with any of: {', '.join(known)}.")
    for name in given:
        if name not in known:
            is_key = "key" in str(name).lower()
            hint = "Keys come from the environment only." if is_key else choices(name, known)
            raise ConfigError(f"Unknown option {name!r} in {where}. {hint}")
