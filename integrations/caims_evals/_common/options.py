"""The options that every adapter takes."""

from collections.abc import Mapping
from typing import Any

from caims_core import Rubric, Settings
from caims_core._scoring.scorer import RubricSource, choose_rubric, refuse_unavailable

Weights = Mapping[str, float] | str


def configure(*, rubric: RubricSource | None = None, **options: Any) -> tuple[Settings, Rubric]:
    """Check the options and lay them over the environment. None leaves one to the environment."""
    settings = Settings(**{name: value for name, value in options.items() if value is not None})
    refuse_unavailable(settings)
    return settings, choose_rubric(rubric, settings)


def judge_list(judge: Any) -> list[Any]:
    """Return one judge, a list of them or comma-separated names as a list."""
    listed = [] if judge is None else judge if isinstance(judge, list | tuple) else [judge]
    judges = []
    for entry in listed:
        judges += [name.strip() for name in entry.split(",")] if isinstance(entry, str) else [entry]
    return judges
