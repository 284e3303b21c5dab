"""All that this adapter takes from Inspect's private modules, so that an upgrade has one place."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from inspect_ai._util.error import PrerequisiteError
from inspect_ai._util.registry import registry_add
from inspect_ai.model import ModelName
from inspect_ai.model._model import active_model
from inspect_ai.util import registry_info
from rich.markup import escape

from caims_core import ConfigError

__all__ = [
    "PrerequisiteError",
    "SetupError",
    "evaluated_provider",
    "is_loading_tasks",
    "plain_errors",
    "register_as",
]


class SetupError(ConfigError, PrerequisiteError):
    """A `ConfigError` that the ``inspect`` command prints without a traceback."""

    def __init__(self, message: str) -> None:
        Exception.__init__(self, message)
        self.message = escape(message)


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except ConfigError as error:
        raise SetupError(str(error)) from None


def is_loading_tasks() -> bool:
    """Whether an eval is building its tasks, so that the roles passed to it are bound."""
    return active_model() is not None


def evaluated_provider() -> str | None:
    model = active_model()
    return None if model is None else ModelName(model).api


def register_as(factory: Callable[..., Any], decorated: Callable[..., Any]) -> None:
    """Have a decorated scorer's name, and its bare form too, build ``factory`` instead.

    Logs record the bare name, so without it ``inspect score LOG`` cannot find the scorer again.
    """
    info = registry_info(decorated)
    registry_add(factory, info.model_copy(update={"name": info.name.rpartition("/")[2]}))
    registry_add(factory, info)
