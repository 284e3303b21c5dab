"""Lets the metrics on one test case share its verdicts, even when nothing can be cached."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any

from deepeval import test_run
from deepeval.config.settings import get_settings

from caims_core import Interaction, Scorer, Verdict
from caims_core._base import Slots, awaiting_loop, side_by_side
from caims_core._models import Deadline, shared, shared_quota, total_usage

_KEPT = 256
_FAILURE_SECONDS = 10  # long enough for a case's other metrics, too short for a later run
_SHARE_OF_LIMIT = 0.9
_ADVICE = "Raise DEEPEVAL_PER_TASK_TIMEOUT_SECONDS_OVERRIDE, or lower max_concurrent."


@dataclass
class _SharedVerdicts:
    case: object
    interactions: list[Interaction]
    verdicts: list[Verdict]
    readers: set[Hashable]
    expires: float


_lock = threading.Lock()
_entries: dict[tuple[Scorer, int], _SharedVerdicts] = {}


def run_of(scorer: Scorer, *, hosted: bool) -> Scorer:
    """When ``hosted``, the calls end before DeepEval's time limit would abort the whole run."""
    quota = shared_quota(scorer.settings, _test_run())
    return scorer.for_run(quota, deadline=_deadline() if hosted else None)


def verdicts_for(
    scorer: Scorer, run: Scorer, case: object, interactions: list[Interaction], reader: Hashable
) -> list[Verdict]:
    """Score a case, unless another metric just has. A metric that asks twice measures anew."""
    key = (scorer, id(case))
    with shared((*key, awaiting_loop()), lambda: Slots(1), keep=False):
        entry = _entries.get(key)
        fresh = entry and entry.interactions == interactions and time.monotonic() < entry.expires
        if entry and fresh and reader not in entry.readers:
            entry.readers.add(reader)
            return [_already_paid(verdict) for verdict in entry.verdicts]
        jobs = [partial(run.score, one) for one in interactions]
        verdicts = side_by_side(jobs, run.quota.concurrency)
        failed = any(verdict.failures for verdict in verdicts)
        expires = time.monotonic() + (_FAILURE_SECONDS if failed else float("inf"))
        with _lock:
            _entries.pop(key, None)
            _entries[key] = _SharedVerdicts(case, interactions, verdicts, {reader}, expires)
            if len(_entries) > _KEPT:
                del _entries[next(iter(_entries))]
        return verdicts


class _MarkedPath(str):
    """DeepEval's runs have no id, but it sets this path anew as each one starts."""

    def __init__(self, path: str) -> None:
        self.run = object()


def _test_run() -> object:
    """Without DeepEval's private path, one budget covers the whole process."""
    manager: Any = getattr(test_run, "global_test_run_manager", None)
    with _lock:
        if not isinstance(path := getattr(manager, "temp_file_path", None), str):
            return None
        if not isinstance(path, _MarkedPath):
            path = manager.temp_file_path = _MarkedPath(path)
        return path.run


def _deadline() -> Deadline | None:
    settings = get_settings()
    limit = getattr(settings, "DEEPEVAL_PER_TASK_TIMEOUT_SECONDS", None)
    if not limit or getattr(settings, "DEEPEVAL_DISABLE_TIMEOUTS", False):
        return None
    return Deadline(time.monotonic() + _SHARE_OF_LIMIT * limit, _ADVICE)


def _already_paid(verdict: Verdict) -> Verdict:
    readings = tuple(reading.model_copy(update={"cached": True}) for reading in verdict.readings)
    return verdict.model_copy(update={"usage": total_usage([]), "readings": readings})
