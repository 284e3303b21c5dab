"""Scorers for hosts that build their metric anew for every case.

Without this, each case would get its own client, its own concurrency limit and its own discovery
of the parameters that a server rejects.
"""

import os
import re
import threading
from collections.abc import Callable, Hashable, Sequence
from typing import TypeVar

from caims_core import ChatModel, Rubric, Scorer, Settings
from caims_core._models.caller import Caller

T = TypeVar("T")
_KEPT = 32
_PROVIDER_VARIABLE = re.compile("ANTHROPIC_|OPENAI_|AWS_|GOOGLE_|CLOUD_ML_|_API_KEY|_BASE_URL")
_lock = threading.Lock()
_scorers: dict[Hashable, Scorer] = {}
_callers: dict[Hashable, Caller] = {}


def shared_scorer(
    judges: Sequence[str | ChatModel],
    rubric: Rubric,
    settings: Settings,
    *,
    identities: Sequence[Hashable] | None = None,
) -> Scorer:
    """Return the scorer for these options. ``identities`` stands in for judges that are objects."""
    variables = tuple(sorted(v for v in os.environ.items() if _PROVIDER_VARIABLE.search(v[0])))
    key = (*(identities or judges), rubric.model_dump_json(), settings.model_dump_json(), variables)

    def make() -> Scorer:
        scorer = Scorer(judges, rubric=rubric, settings=settings)
        # Metrics that differ only in their judges or weights still share one limit.
        limit = (settings.concurrency, settings.cache, settings.cache_dir, str(settings.prices))
        scorer._caller = _recent(_callers, limit, lambda: scorer._caller)
        return scorer

    with _lock:
        return _recent(_scorers, key, make)


def _recent(kept: dict[Hashable, T], key: Hashable, make: Callable[[], T]) -> T:
    kept[key] = kept.pop(key) if key in kept else make()
    if len(kept) > _KEPT:
        del kept[next(iter(kept))]
    return kept[key]
