"""Opens a file of saved results as a run."""

import hashlib
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from anyio import to_thread
from sqlalchemy import Connection

from caims_core import Verdict
from caims_core._base import Analysis, InputError, Line, count, lot
from caims_core._judge import NO_TEXT_CAVEAT, differences, wording
from caims_core._runs import Summary, pass_rate_lines, summary_caveats, usual_groups
from caims_core.trust._internal import is_usable
from caims_evals.readers.saved import saved_result
from caims_evals.server.services import Services
from caims_evals.server.storage import labels, runs, search, verdicts
from caims_evals.server.storage.database import Database

SEED = 0  # that of `caims sample`
_AT_ONCE = 500


def id_of_file(path: Path) -> str:
    """The same bytes are the same run, so a file that is opened again keeps its labels."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:24]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


@contextmanager
def scratch_file() -> Iterator[Path]:
    """On Linux it has no name in any folder, so not even a killed server leaves it behind."""
    with (
        tempfile.NamedTemporaryFile()
        if sys.platform != "linux"
        else tempfile.TemporaryFile() as file
    ):
        yield Path(f"/proc/self/fd/{file.fileno()}" if sys.platform == "linux" else file.name)


async def drop_unfinished_runs(services: Services) -> None:
    """A server that was killed during an upload leaves some of its rows."""
    database = services.database
    for name in await database.read(runs.unfinished):
        async with services.claims.hold("run", name):
            if await database.read(runs.find, name) is None:
                await database.write(runs.remove, name)
                await to_thread.run_sync(database.empty_log)


def open_run(database: Database, path: Path, name: str, title: str) -> None:
    """It is stored in many short transactions, and is seen only after the last."""
    if database.read_now(runs.find, name):
        return
    result = saved_result(path)
    database.write_now(runs.begin, name, title)
    try:
        if isinstance(result, Analysis):
            rows, summary = 0, {"analysis": result.model_dump(mode="json")}
        else:
            rows, summary = _store(database, name, result)
        database.write_now(labels.follow, name)
        database.write_now(runs.finish, name, rows, summary)
    except BaseException:
        database.write_now(runs.remove, name)
        database.empty_log()
        raise


def _store(database: Database, name: str, read: Iterator[Verdict]) -> tuple[int, dict[str, Any]]:
    summary, unlike, rows, numbered = Summary(), set[str](), 0, enumerate(read)
    while batch := list(islice(numbered, _AT_ONCE)):
        database.write_now(verdicts.add, [(_own(name, *one), one[1]) for one in batch])
        rows += len(batch)
        for _, verdict in batch:
            unlike.update(differences((summary.first or verdict).provenance, verdict.provenance))
            if not unlike:
                summary.add(verdict)
    assert summary.first is not None
    origin = summary.first.provenance
    caveats = [f"The rows differ in {what}, so their means mislead." for what in sorted(unlike)]
    caveats += [f"{count(summary.skipped.rows, 'invalid row')} skipped."] * bool(
        summary.skipped.rows
    )
    lead = [] if unlike else pass_rate_lines(summary)
    return rows, {
        "origin": f"Judge {wording.judge_names(summary.first)}, rubric {origin.rubric}",
        "lead": [line.text for line in lead if isinstance(line, Line)],
        "caveats": caveats + summary_caveats(summary)[:20],
        **database.read_now(sums_of, search.Filter(run=name)),
    }


def sums_of(connection: Connection, every: search.Filter) -> dict[str, Any]:
    counts = asdict(search.counts_of(connection, every))
    return {"totals": search.totals_of(connection, every), "counts": counts}


def _own(name: str, place: int, verdict: Verdict) -> dict[str, Any]:
    has_text = verdict.interaction is not None and NO_TEXT_CAVEAT not in verdict.caveats
    own = {"id": runs.row_id(name, place), "run_id": name, "place": place}
    with suppress(ValueError):
        made = datetime.fromisoformat(verdict.provenance.created_at)
        own["created_at"] = max(int(1000 * made.timestamp()), 0)
    return own | {
        "lot": lot(SEED, place) if has_text and is_usable(verdict) else None,
        "row_group": " / ".join(usual_groups(verdict).values()) or None,
    }
