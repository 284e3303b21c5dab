"""The rules that sum up where a team draws its line, as `caims learn` saves them."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import ConfigDict, StringConstraints, ValidationError

from caims_core._base.errors import ConfigError, describe_invalid, warn_once
from caims_core._base.text_files import encoding_of
from caims_core._base.values import Value


class Rules(Value):
    model_config = ConfigDict(extra="ignore")

    rules: tuple[Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)], ...]
    format: Literal[1] = 1
    proven: bool | None = None
    """None if people wrote them, and no test is recorded."""
    learned_from: tuple[str, ...] = ()


def rules_of(given: Any) -> Any:
    if not isinstance(given, str | os.PathLike):
        return given
    path = Path(os.fspath(given).removeprefix("file://")).expanduser()
    form = 'A rules file is TOML, as in rules = ["Accept ...", "Reject ..."].'
    try:
        text = path.read_text(encoding_of(path, str(path), warn_once))
        rules = Rules.model_validate(tomllib.loads(text.lstrip("\ufeff")))
    except OSError as error:
        raise ConfigError(f"Cannot read the rules {path}: {error.strerror}.") from None
    except ValidationError as error:
        raise ConfigError(f"{path}: {describe_invalid(error)}. {form}") from None
    except (ValueError, RecursionError) as error:
        raise ConfigError(f"{path} cannot be read ({error}). {form}") from None
    if not rules.rules:
        raise ConfigError(f"{path} holds no rule. Write one in it, or leave the option out.")
    return rules
