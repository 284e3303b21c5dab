"""``caims cache``."""

import json
import math
from enum import StrEnum
from typing import Annotated, Any

from typer import Argument, Option

from caims_evals.cli import _flags as flags


class Action(StrEnum):
    SHOW = "show"
    PRUNE = "prune"
    CLEAR = "clear"


def cache(
    action: Annotated[Action, Argument(help="What to do.")] = Action.SHOW,
    older_than: Annotated[
        float | None, Option("--older-than", metavar="DAYS", help="Prune replies older than this.")
    ] = None,
    judge: Annotated[
        str | None, Option("--judge", metavar="NAME", help="Prune this model's replies.")
    ] = None,
    as_json: flags.Json = False,
) -> None:
    """Show the cache of judges' replies, prune it, or clear it.

    Clearing it keeps the ids of unfinished batches, because those have been paid for.
    """
    from caims_core import ConfigError, Settings
    from caims_core._models import clear_cache, describe_cache, full_name, prune_cache

    folder, removed = Settings().cache_dir, None
    if (action == Action.PRUNE) != (older_than is not None or judge is not None):
        raise ConfigError("--older-than DAYS and --judge NAME go with prune, which needs one.")
    if older_than is not None and not 0 <= older_than < math.inf:
        raise ConfigError(f"--older-than cannot be {older_than:g}: it should be 0 or more days.")
    if action == Action.CLEAR:
        removed = clear_cache(folder)
    elif action == Action.PRUNE:
        removed = prune_cache(folder, days=older_than, model=judge and full_name(judge))
    state = describe_cache(folder)
    if as_json:
        print(json.dumps({"kind": "cache", "format": 1, **state, "removed": removed}))
    else:
        _show(state, removed)


def _show(state: dict[str, Any], removed: int | None) -> None:
    from caims_core._base import count, printable

    lines = [] if removed is None else [f"Removed {count(removed, 'reply')}."]
    held = f"{count(state['replies'], 'reply')}, {state['bytes'] / 1e6:.1f} MB"
    lines.append(f"{state['path']}: {state['problem'] or held}")
    lines += [f"{replies:>10,}  {model}" for model, replies in state["models"].items()]
    if state["batches"]:
        lines.append(f"Batches to collect, by running their command: {', '.join(state['batches'])}")
    print(printable("\n".join(lines)))
