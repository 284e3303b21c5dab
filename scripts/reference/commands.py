"""The command's own help, and the settings."""

from collections.abc import Iterator
from typing import Any

import typer

from caims_core import Settings
from caims_core._base.options import Options
from caims_core._models.providers import PROVIDERS
from caims_evals.cli._app import app
from caims_evals.cli._flags import help_of
from reference.markdown import anchor, code, docstring, field_text, table


def commands() -> Iterator[str]:
    root: Any = typer.main.get_command(app)
    yield "# Commands"
    yield "`caims COMMAND --help` prints the same text. A default stands in square brackets."
    yield table(
        ["Command", "What it does"],
        [
            (f"[`{name}`](#{anchor(f'caims {name}')})", next(docstring(one.help)))
            for name, one in root.commands.items()
        ],
    )
    yield root.epilog
    for name, command in root.commands.items():
        context = typer.Context(command)
        yield f"## caims {name}"
        yield f"`caims {name} {' '.join(command.collect_usage_pieces(context))}`"
        yield from docstring(command.help)
        if records := [help_of(one, context) for one in command.params]:
            yield table(["Option", "Meaning"], [(f"`{flag}`", text) for flag, text in records])


def settings() -> Iterator[str]:
    yield "# Settings"
    yield (
        "Every setting is a field of `Settings`, and an environment variable: `CAIMS_` and its "
        "name in capitals. An argument outranks the variable, which outranks the default."
    )
    yield "## Scoring options"
    yield "These are also options in Inspect, DeepEval, promptfoo and lm-eval."
    yield _settings_table(list(Options.model_fields))
    yield "## Other settings"
    yield _settings_table([n for n in Settings.model_fields if n not in Options.model_fields])
    yield "## Providers"
    yield "Of several variables, the first that is set is used. [Judges](../judges.md) says more."
    yield table(
        ["Name", "Key", "Address", "Takes `--batch`"],
        [
            (f"`{name}/MODEL`", code(p.keys), code(p.url_variables), "yes" * p.has_batches)
            for name, p in PROVIDERS.items()
        ],
    )


def _settings_table(names: list[str]) -> str:
    def default(name: str) -> str:
        field = Settings.model_fields[name]
        is_empty = field.default_factory or field.default in (None, ())
        return "" if is_empty else f"`{str(field.default).lower()}`"

    rows = [(f"`{name}`", default(name), field_text(Settings, name)) for name in names]
    return table(["Setting", "Default", "Meaning"], rows)
