"""A team's own rules, as people give them: criteria for a row, and a policy for every row."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator

from caims_core._base.errors import ConfigError, warn_once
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
