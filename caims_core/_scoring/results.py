"""Reads a results file: JSON Lines, one verdict on each."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from caims_core._base.errors import InputError, describe_invalid, warn_once
from caims_core._base.text_files import encoding_of
from caims_core._scoring.verdict import Verdict


def read_verdicts(path: str | os.PathLike[str], /) -> Iterator[Verdict]:
    """Yield the verdicts that ``caims score -o`` saved, one at a time.

    Raises:
        ConfigError: The file cannot be read, or a line is not a verdict. The message names it.
    """
    try:
        with Path(path).open(encoding=encoding_of(Path(path), str(path), warn_once)) as file:
            for number, line in enumerate(file, 1):
                if text := line.lstrip("\ufeff").strip():
                    yield parse_verdict(_parsed(text, where := f"{path}, line {number}"), where)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeError as error:
        raise InputError(f"Cannot read {path}: {error}. Save the file as UTF-8.") from None


def _parsed(line: str, where: str) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError) as error:
        fix = "A results file has one whole verdict on each line."
        raise InputError(f"{where}: not JSON ({error}). {fix}") from None


def parse_verdict(data: object, where: str) -> Verdict:
    if not isinstance(data, dict) or data.get("kind") != "verdict":
        raise InputError(f"{where}: not a verdict. Give a file that `caims score -o` wrote.")
    if data.get("format") != 1:
        raise InputError(
            f"{where}: this version reads format 1, not {data.get('format')!r}. "
            "Upgrade caims-evals."
        )
    try:
        return Verdict.model_validate(data)
    except ValidationError as error:
        raise InputError(f"{where}: damaged verdict ({describe_invalid(error)}).") from None
