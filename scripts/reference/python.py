"""The public Python names, and the fields of the saved results."""

import inspect
from collections.abc import Iterator
from importlib import import_module
from typing import Any, get_args

from inspect_ai.scorer import Scorer
from pydantic import BaseModel

from caims_core import ChatModel, Settings, Verdict
from caims_evals._common.options import OPTIONS
from caims_evals.readers.saved import _KINDS
from reference.markdown import anchor, docstring, fields, prose

MODULES = [
    "caims_core",
    *(f"caims_core.{name}" for name in ("audit", "debate", "probes", "report", "trust")),
    "caims_evals",
    *(f"caims_evals.{name}" for name in ("deepeval", "inspect_ai", "lm_eval", "promptfoo")),
]


def python() -> Iterator[str]:
    yield "# Python API"
    yield "These names are public, and keep working in later releases. All others are private."
    saved = _saved_models()
    for module in map(import_module, MODULES):
        yield f"## {module.__name__}"
        for name in sorted(module.__all__):
            value = getattr(module, name)
            yield f"### {name}"
            if inspect.isclass(value):
                yield from _class(value, value in saved)
            elif callable(value):
                yield from _function(name, value)
            else:
                yield f"> {value}"


def _class(kind: Any, is_saved: bool) -> Iterator[str]:
    ours = [base for base in kind.__mro__ if base.__module__.startswith("caims_")]
    is_model = issubclass(kind, BaseModel)
    has_init = any("__init__" in vars(base) for base in ours)
    if has_init and not is_model and kind is not ChatModel:
        yield _signature(kind.__name__, kind.__init__)
    yield from docstring(kind.__doc__)
    yield from _options_of(kind.__init__)
    if kind is Settings:
        yield "[Settings](settings.md) lists its fields."
    elif is_saved:
        yield f"[Saved results](results.md#{anchor(kind.__name__)}) lists its fields."
    elif is_model:
        yield from fields(kind)
    if not kind.__module__.startswith("caims_core"):  # an adapter's methods are for its framework
        return
    members = {name: one for base in reversed(ours) for name, one in vars(base).items()}
    for name, member in members.items():
        is_internal = kind is Scorer and name not in ("score", "score_async", "score_many")
        if is_internal or name.startswith("_") or not (text := getattr(member, "__doc__", None)):
            continue
        if isinstance(member, property):
            yield f"`{kind.__name__}.{name}`: {prose(text)}"
        elif inspect.isroutine(member):
            yield from _function(f"{kind.__name__}.{name}", getattr(kind, name))


def _options_of(function: Any) -> list[str]:
    takes_all = set(OPTIONS) <= set(inspect.signature(function).parameters)
    return ["It also takes the [scoring options](settings.md#scoring-options)."] * takes_all


def _function(name: str, function: Any) -> Iterator[str]:
    yield _signature(name, function)
    yield from docstring(inspect.unwrap(function).__doc__)
    yield from _options_of(function)


def _signature(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    plain = [one.replace(annotation=one.empty) for one in parameters if one.name != "self"]
    waits = "await " * inspect.iscoroutinefunction(function)
    return f"`{waits}{name}{inspect.Signature(plain)}`"


def results() -> Iterator[str]:
    yield "# Saved results"
    yield (
        "A results file has one `Verdict` on each line, as strict JSON. Every other result is one "
        "JSON object, whose `kind` says what it is. An unknown value is null (`None` below), never "
        "0. A new field keeps `format: 1`, and readers keep the fields that they do not know."
    )
    for model in _saved_models():
        yield f"## {model.__name__}"
        yield from docstring(model.__doc__)
        yield from fields(model)


def _saved_models() -> list[type]:
    found: list[type] = []

    def visit(kind: Any) -> None:
        if inspect.isclass(kind) and issubclass(kind, BaseModel):
            if kind not in found:
                found.append(kind)
                kind.model_rebuild()
                for field in kind.model_fields.values():
                    visit(field.annotation)
        else:
            for inner in get_args(kind):
                visit(inner)

    for kind in (Verdict, *_KINDS.values()):
        visit(kind)
    return found
