"""The scoring options: one model, which the settings, every host and every command fill in."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from caims_core._base.errors import ConfigError, warn_once
from caims_core._base.rules import Rules, rules_of
from caims_core._base.text_files import encoding_of
from caims_core._base.values import jsonable, text_of, well_formed
from caims_core._base.words import plain

_BULLET = re.compile(r"^\s*(?:[-*\u2022]|\d{1,2}[.)])\s+")
_FILE_NAME = re.compile(r"file://.*|.*\.(txt|md|rst)|[^\s]*(\.[A-Za-z]\w{0,7}|/[\w.-]+)", re.ASCII)


def criteria_of(given: Any) -> tuple[str, ...]:
    """Take a list, a JSON list, or text with one criterion on each line."""
    if isinstance(given := jsonable(given), str) and given.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            given = json.loads(given)
    if isinstance(given, str):
        given = [_BULLET.sub("", line) for line in given.splitlines()]
    elif isinstance(given, Mapping):
        given = [f"{name}: {text_of(text)}" for name, text in given.items() if text is not None]
    listed = given if isinstance(given, list) else [given]
    sentences = (text_of(one).strip() for one in listed if one is not None)
    return tuple(dict.fromkeys(filter(None, sentences)))


def criteria_in(fields: Mapping[str, Any]) -> tuple[str, ...]:
    """Return the criteria in a host's metadata or variables."""
    return criteria_of(next((v for k, v in fields.items() if plain(str(k)) == "criteria"), None))


def policy_of(given: Any) -> Any:
    """Return a policy's text. What looks like a file's name must be one, so a typo is noticed."""
    if not isinstance(given, str | os.PathLike):
        return given
    if not isinstance(given, str) or _FILE_NAME.fullmatch(given) or os.path.isfile(given):  # noqa: PTH113
        given = _read(Path(os.fspath(given).removeprefix("file://")).expanduser())
    if not (text := well_formed(given).replace("\r\n", "\n").strip()):
        raise ConfigError("The policy is empty. Write the rules in it, or leave the option out.")
    return text


def _read(path: Path) -> str:
    try:
        return path.read_text(encoding_of(path, str(path), warn_once)).lstrip("\ufeff")
    except OSError as error:
        raise ConfigError(f"Cannot read the policy {path}: {error.strerror}.") from None
    except UnicodeError:
        raise ConfigError(f"The policy {path} is not plain text. Save it as UTF-8 text.") from None


def files_of(given: Any) -> Any:
    """Take one path or several. They become absolute, since hosts change the working folder."""
    if isinstance(given, str) and not os.path.exists(given):  # noqa: PTH110
        given = re.split(f",|{os.pathsep}(?!//)", given)
    listed = [given] if isinstance(given, str | os.PathLike) else given
    if not (
        isinstance(listed, list | tuple) and all(isinstance(p, str | os.PathLike) for p in listed)
    ):
        raise ValueError("it should be the name of a file of labels, or a list of them")
    names = (os.fspath(path).strip().removeprefix("file://") for path in listed)
    return tuple(Path(name).expanduser().absolute() for name in names if name)


Files = Annotated[tuple[Path, ...], BeforeValidator(files_of)]
Criteria = Annotated[tuple[str, ...], BeforeValidator(criteria_of)]
Policy = Annotated[str | None, BeforeValidator(policy_of)]


def _from_json(value: Any) -> Any:
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        raise ValueError("it is not valid JSON") from None


def _no_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("it should be a number")
    return value


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


FROM_JSON, NO_BOOLEAN = BeforeValidator(_from_json), BeforeValidator(_no_boolean)
Scope = Literal["turn", "conversation"]
Effort = Literal["low", "medium", "high"]
Percent = Annotated[float, Field(ge=0, le=100)]


def _option(default: Any, metavar: str | None, description: str, **limits: Any) -> Any:
    """``metavar`` stands for the value in the command's help, and is None for a switch."""
    extra: Any = {"metavar": metavar}
    return Field(default=default, description=description, json_schema_extra=extra, **limits)


class Options(BaseModel):
    """A field here is a setting, a keyword of every host and a flag, with one description."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)

    samples: Annotated[int, NO_BOOLEAN] = _option(
        1, "N", "How often each judge is asked. Each reply is a reading.", ge=1
    )
    rubric: Annotated[str, BeforeValidator(_path_as_text)] = _option(
        "caims-2", "NAME", "caims-2, caims-1 (the original's formula) or a TOML file."
    )
    weights: Annotated[dict[str, float] | None, FROM_JSON] = _option(
        None, "JSON", 'KPI weights, as in {"aq": 0.28, "eq": 0.30}. All must sum to 1.'
    )
    gate: Annotated[Percent | None, NO_BOOLEAN] = _option(
        None, "N", "A gating KPI under this level of 100 lowers the score; 0 is off."
    )
    criteria: Criteria = _option((), "TEXT", "Sentences that every response must meet.")
    policy: Policy = _option(None, "FILE", "Your team's rules for every answer, in plain text.")
    rules: Annotated[Rules | None, BeforeValidator(rules_of)] = _option(
        None, "FILE", "Where your team draws the line, as `caims learn` saves it."
    )
    precedents: Files = _option((), "FILE", "Files of labelled answers to the same questions.")
    scope: Scope = _option(
        "turn", "NAME", "turn judges the last turn, and conversation judges them all."
    )
    check_citations: bool = _option(
        False, None, "Look up references. A false one caps the score at 35 of 100."
    )
    strict_citations: bool = _option(
        False, None, "Look them up, and also count one that a search cannot find."
    )
    tone: bool = _option(
        False, None, "Rate the emotional tone in a second call. It moves no score."
    )
    effort: Effort | None = _option(
        None, "LEVEL", "How hard a reasoning judge thinks: low, medium or high."
    )
    max_tokens: Annotated[int | None, NO_BOOLEAN] = _option(
        None, "N", "The most tokens in a judge's reply, with its thinking.", ge=1
    )
    max_cost: Annotated[float | None, NO_BOOLEAN] = _option(
        None, "USD", "Dollars that one command, host run or Scorer may spend.", ge=0
    )
    rpm: Annotated[float | None, NO_BOOLEAN] = _option(
        None, "N", "The most requests in a minute, retries included.", gt=0
    )
