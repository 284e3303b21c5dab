"""How an adapter takes the scoring options, and the panel that they describe."""

import inspect
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from caims_core import ConfigError, Rubric, Settings
from caims_core._base.errors import choices, warn_once
from caims_core._base.options import Options
from caims_core._base.settings import is_given, settings_with
from caims_core._engine.panel import Panel
from caims_core._models.names import choose_judges
from caims_core._models.runtime import default_runtime
from caims_core._rubric.rubric import RubricSource, choose_rubric
from caims_core._scoring.length_limits import LengthLimits

F = TypeVar("F", bound=Callable[..., Any])
OPTIONS = tuple(Options.model_fields)


def takes_options(function: F) -> F:
    """Spell out a function's ``**options`` as keywords, since hosts go by its signature."""
    signature, fields = inspect.signature(function), Options.model_fields
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None) for name in fields
    ]
    signature = signature.replace(parameters=[*[*signature.parameters.values()][:-1], *keywords])

    @wraps(function)
    def checked(*args: Any, **kwargs: Any) -> Any:
        signature.bind(*args, **kwargs)
        return function(*args, **kwargs)

    checked.__signature__ = signature  # type: ignore[attr-defined]
    described = (f"\n    {name}: {field.description}" for name, field in fields.items())
    checked.__doc__ = (inspect.getdoc(function) or "") + "".join(described)
    return cast(F, checked)


def configure(*, rubric: RubricSource | None = None, **options: Any) -> tuple[Settings, Rubric]:
    settings = settings_with(**options)
    return settings, choose_rubric(rubric, settings)


def warn_of_high_threshold(rubric: object, settings: Settings, threshold: float | None) -> None:
    """``rubric`` is as the user gave it, and ``threshold`` is a score from 0 to 100."""
    is_default = rubric is None and not is_given(settings, "rubric") and not settings.weights
    if is_default and round(threshold or 0, 6) > 60:
        warn_once(
            "The default rubric, caims-1, rewards essays, so plain right answers will fail a "
            "threshold over 60 of 100. For a gate, choose the rubric caims-2."
        )


def panel_for(judge: Any, settings: Settings, rubric: Rubric, how_to_name_one: str) -> Panel:
    """Return the one panel with these options, so that a host can ask again for every case."""
    runtime, judges = default_runtime(), judge_list(judge) or None
    models = [runtime.model(j, settings) for j in choose_judges(judges, settings, how_to_name_one)]
    key = (
        *models,
        rubric.model_dump_json(),
        repr(settings),
        *(
            path.exists() and (path.stat().st_mtime_ns, path.stat().st_size)
            for path in settings.precedents
        ),
        LengthLimits.of(settings, only_given=True),
    )
    return runtime.shared(key, lambda: Panel(models, rubric, settings, runtime))


def judge_list(judge: Any) -> list[Any]:
    """Return one judge, a list of them or comma-separated names as a list."""
    listed = [] if judge is None else judge if isinstance(judge, list | tuple) else [judge]
    judges = []
    for entry in listed:
        judges += [name.strip() for name in entry.split(",")] if isinstance(entry, str) else [entry]
    return judges


def options_in(given: Any, extra: Sequence[str], where: str) -> dict[str, Any]:
    """Return the scoring options in a host's config. It may also hold ``judge`` and ``extra``."""
    refuse_unknown(given, ["judge", *OPTIONS, *extra], where)
    return {name: given.get(name) for name in OPTIONS}


def refuse_unknown(given: Any, known: Collection[str], where: str) -> None:
    """Name an unknown option but never its value, which may be a key."""
    if not isinstance(given, Mapping):
        raise ConfigError(f"{where} must be a mapping, with any of: {', '.join(known)}.")
    for name in given:
        if name not in known:
            is_key = "key" in str(name).lower()
            hint = "Keys come from the environment only." if is_key else choices(name, known)
            raise ConfigError(f"Unknown option {name!r} in {where}. {hint}")
