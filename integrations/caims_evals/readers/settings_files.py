"""The small files in which users describe things: personas, and declared scores."""

import json
import tomllib
from pathlib import Path
from typing import Any

from caims_core import ConfigError
from caims_core._base import open_source
from caims_evals.readers.files import log_warning
from caims_evals.readers.yaml_text import yaml_documents


def read_document(file: Path, *, toml: bool = False) -> Any:
    """Read TOML, JSON or YAML, by the file's name unless ``toml`` is set."""
    with open_source(file, log_warning) as source:
        toml = toml or source.has_suffix(".toml")
        if not (toml or source.has_suffix(".json")):
            return next((row.value for row in yaml_documents(source)), [])
        try:
            return (tomllib.loads if toml else json.loads)(source.text())
        except (ValueError, RecursionError) as error:
            raise ConfigError(f"{file} is not {'TOML' if toml else 'JSON'}: {error}.") from None


def read_personas(file: Path) -> dict[str, dict[str, str]]:
    tables = read_document(file, toml=True)
    for name, fields in tables.items():
        is_table = isinstance(fields, dict) and fields.keys() <= {"instructions", "model"}
        if not (is_table and all(isinstance(value, str) for value in fields.values())):
            raise ConfigError(f'{file}: [{name}] takes instructions = "..." and model = "...".')
    return {name.lower(): fields for name, fields in tables.items()}
