"""Reads a results file: JSON Lines, one verdict on each."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError

from caims_core._base.errors import InputError, describe_invalid
from caims_core._base.lines import numbered_lines
from caims_core._scoring.verdict import Verdict


def read_verdicts(path: str | os.PathLike[str], /) -> Iterator[Verdict]:
    """Yield the verdicts that ``caims score -o`` saved, one at a time.

    Raises:
        ConfigError: The file cannot be read, or a line is not a verdict. The message names it.
    """
    for number, line in numbered_lines(Path(path)):
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{path}, line {number}: not JSON ({error}). A results file has one whole verdict "
                "on each line."
            ) from None
        yield parse_verdict(data, f"{path}, line {number}")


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
