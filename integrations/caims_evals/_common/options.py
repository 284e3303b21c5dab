"""How an adapter takes the scoring options, and the scorer that they describe."""

import inspect
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import wraps
from typing import Any, TypeVar, cast

from caims_core import ConfigError, Rubric, Scorer, Settings
from caims_core._base import Options, choices, settings_with
from caims_core._judge import RubricSource, choose_rubric, read_rubric
from caims_core._models import choose_judges, shared, shared_model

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
    named = None if isinstance(rubric, Rubric) else rubric
    settings = settings_with(rubric=named, **options)
    return settings, choose_rubric(rubric, settings)


def files_behind(options: Mapping[str, Any]) -> list[str]:
    """Return the files that these options name, or their variables, so that none is replaced."""
    settings = settings_with(rubric=options.get("rubric"), precedents=options.get("precedents"))
    policy = options.get("policy") or os.environ.get("CAIMS_POLICY", "")
    named = os.fspath(policy).removeprefix("file://")
    rules = os.fspath(options.get("rules") or os.environ.get("CAIMS_RULES", ""))
    return [*map(str, (*read_rubric(settings.rubric)[1], *settings.precedents)), named, rules]


def scorer_for(judge: Any, settings: Settings, rubric: Rubric, how_to_name_one: str) -> Scorer:
    """Return the one scorer with these options, so that a host can ask again for every case."""
    judges = choose_judges(judge_list(judge) or None, settings, how_to_name_one)
    models: list[Any] = [shared_model(one, settings) for one in judges]
    stamps = (
        path.exists() and (path.stat().st_mtime_ns, path.stat().st_size)
        for path in settings.precedents
    )
    key = (*models, rubric.model_dump_json(), repr(settings), *stamps)
    return shared(key, lambda: Scorer(models, rubric=rubric, settings=settings))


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
