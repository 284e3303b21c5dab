"""All that this adapter takes from Inspect's private modules. Each is only a convenience.

Without them an error has a traceback, a missing judge shows at the first sample, and the scorer
needs its full name.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

from inspect_ai.model import ModelName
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


def _private(module: str, name: str, otherwise: Any) -> Any:
    try:
        return getattr(import_module(f"inspect_ai.{module}"), name)
    except (ImportError, AttributeError):
        return otherwise


PrerequisiteError: Any = _private(
    "_util.error", "PrerequisiteError", type("Absent", (Exception,), {})
)
_active_model = _private("model._model", "active_model", lambda: None)
_registry_add = _private("_util.registry", "registry_add", lambda *_: None)


class SetupError(ConfigError, PrerequisiteError):  # type: ignore[misc]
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
    return _active_model() is not None


def evaluated_provider() -> str | None:
    model = _active_model()
    return None if model is None else ModelName(model).api


def register_as(factory: Callable[..., Any], decorated: Callable[..., Any]) -> None:
    """Have a decorated scorer's name, and its bare form too, build ``factory`` instead.

    Logs record the bare name, so without it ``inspect score LOG`` cannot find the scorer again.
    """
    info = registry_info(decorated)
    _registry_add(factory, info.model_copy(update={"name": info.name.rpartition("/")[2]}))
    _registry_add(factory, info)
