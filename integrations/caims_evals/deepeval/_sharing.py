"""Lets the metrics on one test case share its verdicts, even when nothing can be cached."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial

import anyio
from deepeval.config.settings import get_settings

from caims_core import Interaction, Scorer, Verdict
from caims_core._base.bridge import gather
from caims_core._models.control import Control
from caims_core._models.protocol import total_usage

_KEPT = 256
_FAILURE_SECONDS = 10  # long enough for a case's other metrics, too short for a later run
_SHARE_OF_LIMIT = 0.9
_ADVICE = "Raise DEEPEVAL_PER_TASK_TIMEOUT_SECONDS_OVERRIDE, or lower max_concurrent."


@dataclass
class _Entry:
    case: object
    interactions: list[Interaction]
    verdicts: list[Verdict]
    readers: set[Hashable]
    expires: float


_lock = threading.Lock()
_entries: dict[tuple[Scorer, int], _Entry] = {}


async def verdicts_for(
    scorer: Scorer, case: object, interactions: list[Interaction], reader: Hashable, *, hosted: bool
) -> list[Verdict]:
    """Score a case, unless another metric just has. A metric that asks twice is a new measurement.

    When ``hosted``, the calls end before DeepEval's time limit would abort the whole run.
    """
    key = (scorer, id(case))
    with _lock:
        entry = _entries.get(key)
        fresh = entry and entry.interactions == interactions and time.monotonic() < entry.expires
        if entry and fresh and reader not in entry.readers:
            entry.readers.add(reader)
            return [_already_paid(verdict) for verdict in entry.verdicts]
    control = Control(deadline=_deadline() if hosted else None, advice=_ADVICE)
    verdicts = await gather([partial(scorer._score, one, control) for one in interactions])
    failed = any(verdict.failures for verdict in verdicts)
    expires = time.monotonic() + (_FAILURE_SECONDS if failed else float("inf"))
    with _lock:
        beside = _entries.pop(key, None)  # from metrics that were measuring at the same time
        readers = {reader, *(beside.readers if beside and beside is not entry else ())}
        _entries[key] = _Entry(case, interactions, verdicts, readers, expires)
        if len(_entries) > _KEPT:
            del _entries[next(iter(_entries))]
    return verdicts


def _deadline() -> float | None:
    settings = get_settings()
    limit = (
        None if settings.DEEPEVAL_DISABLE_TIMEOUTS else settings.DEEPEVAL_PER_TASK_TIMEOUT_SECONDS
    )
    return anyio.current_time() + _SHARE_OF_LIMIT * limit if limit else None


def _already_paid(verdict: Verdict) -> Verdict:
    readings = tuple(reading.model_copy(update={"cached": True}) for reading in verdict.readings)
    return verdict.model_copy(update={"usage": total_usage([]), "readings": readings})
