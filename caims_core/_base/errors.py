"""A broken set-up raises; a failed measurement becomes a value in the verdict."""

import logging
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import lru_cache, partial
from importlib.util import find_spec
from typing import Any

from pydantic import ValidationError


class CaimsError(Exception):
    """Base class of every error that this package raises on purpose."""


class ConfigError(CaimsError):
    """The set-up, a key or the credit is at fault, so no further call can succeed."""


class InputError(ConfigError, ValueError):
    """The text or file to be scored cannot be read as it is."""


class ModelError(CaimsError):
    """One model call failed. The scorer records it in the verdict and goes on.

    Args:
        message: What happened, for a person.
        kind: A short name for the cause, such as ``"rate_limit"``. Summaries count by it.
        retryable: Whether the same request may succeed after a wait.
    """

    def __init__(self, message: str, *, kind: str, retryable: bool = False) -> None:
        super().__init__(message)
        self.kind = kind
        self.retryable = retryable

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), kind=self.kind), self.args, self.__dict__


def choices(given: object, known: Iterable[str]) -> str:
    """Return the sentence that follows "unknown name": the nearest match, then all of them."""
    names = list(known)
    nearest = get_close_matches(str(given).lower(), names, n=1)
    hint = f"Did you mean {nearest[0]!r}? " if nearest else ""
    return f"{hint}Use one of: {', '.join(names)}."


def describe_invalid(error: ValidationError) -> str:
    """Return a validation error as one line that names each field at fault."""
    problems = []
    for problem in error.errors(include_url=False)[:5]:
        where = ".".join(str(part) for part in problem["loc"])
        message = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{where}: {message}" if where else message)
    return "; ".join(problems)


def require_package(purpose: str, module: str, requirement: str) -> None:
    """Raise an error with the install command unless the module can be imported."""
    try:
        found = find_spec(module) is not None
    except ImportError:  # a dotted name whose parent is missing
        found = False
    if not found:
        raise ConfigError(
            f"{purpose} needs {module}. Install it with: {install_command(requirement)}"
        )


def install_command(requirement: str) -> str:
    """Spell one of our extras as its packages. On an index, our own name could be a stranger's."""
    from importlib import metadata

    def packages(wanted: str) -> list[str]:
        if not wanted.startswith("caims-evals["):
            return [wanted]
        marker = re.compile(rf"""extra == ["']{wanted[12:-1]}["']""")
        own = (one for one in metadata.requires("caims-evals") or () if marker.search(one))
        return [package for one in own for package in packages(one.partition(";")[0].strip())]

    return " ".join(["pip install", *(f'"{package}"' for package in packages(requirement))])


@lru_cache(maxsize=256)
def warn_once(message: str) -> None:
    """Log a warning about the set-up, which some hosts go through again for every case."""
    logging.getLogger("caims").warning("%s", message)
