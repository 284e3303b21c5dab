"""Lists all that is public, one promise to a line. `make surface` writes the list."""

import inspect
from importlib import import_module
from pathlib import Path

import typer
from pydantic import BaseModel

from caims_core import Verdict
from caims_evals.cli._app import app
from caims_evals.readers.analyses import _KINDS
from caims_evals.server.app import routes
from reference.python import MODULES

LISTING = Path(__file__).parent / "release/surface.txt"


def _parameters(name, function):
    for place, one in enumerate(inspect.signature(function).parameters.values()):
        how = "" if one.kind is one.KEYWORD_ONLY else f" {one.kind.name.lower()} {place}"
        default = "" if one.default is one.empty else f" = {one.default!r}"
        yield from [] if one.name == "self" else [f"{name}({one.name}){how}{default}"]


def _members(name, kind):
    fields = getattr(kind, "model_fields", {})
    yield from (f"{name}.{key}{' required' * one.is_required()}" for key, one in fields.items())
    ours = [base for base in kind.__mro__ if base.__module__.startswith("caims_")]
    for key in sorted({key for base in ours for key in vars(base)}):
        if key == "__init__" and not issubclass(kind, BaseModel):
            yield from _parameters(name, kind.__init__)
        elif not key.startswith(("_", "model_", "settings_")):
            yield f"{name}.{key}"
            if inspect.isroutine(member := getattr(kind, key)):
                yield from _parameters(f"{name}.{key}", member)


def _python():
    for module in map(import_module, MODULES):
        for key in module.__all__:
            yield (name := f"{module.__name__}.{key}")
            if inspect.isclass(value := getattr(module, key)):
                yield from _members(name, value)
            elif callable(value):
                yield from _parameters(name, value)


def _command(name, command):
    yield name
    for one in command.params:
        yield from (f"{name} {flag}" for flag in (*one.opts, *one.secondary_opts) if flag[0] == "-")
    for key, inner in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {key}", inner)


def _saved():
    for kind in (Verdict, *_KINDS.values()):
        schema = kind.model_json_schema(mode="serialization")
        for title, part in {kind.__name__: schema, **schema.get("$defs", {})}.items():
            yield from (f"JSON {title}.{key}" for key in part.get("properties", ()))


def _http():
    openapi = routes().openapi()
    for path, methods in openapi["paths"].items():
        for method, route in methods.items():
            yield (name := f"HTTP {method.upper()} {path}")
            yield from (f"{name} {one['in']} {one['name']}" for one in route.get("parameters", ()))
    for title, part in openapi["components"]["schemas"].items():
        yield from (f"HTTP {title}.{key}" for key in part.get("properties", ()))


def surface():
    return {*_python(), *_command("caims", typer.main.get_command(app)), *_saved(), *_http()}


if __name__ == "__main__":
    LISTING.write_text("".join(f"{line}\n" for line in sorted(surface())), encoding="utf-8")
