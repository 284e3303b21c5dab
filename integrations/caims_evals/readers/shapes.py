"""What a row means: one of our verdicts, a host's own row, a list of messages, or named columns."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from caims_core._base import InputError, dig, objects, part
from caims_core._judge import NO_TEXT_CAVEAT
from caims_core._runs import parse_verdict
from caims_evals.readers import inspect_logs
from caims_evals.readers.columns import Columns
from caims_evals.readers.lm_eval_samples import lm_eval_record
from caims_evals.readers.promptfoo_text import is_result, result_record, result_tags
from caims_evals.readers.record import Record
from caims_evals.readers.rows import row_record
from caims_evals.readers.wrappers import is_ours

_RAISED = re.compile(r"\A.{0,200}?caims_core[\w.]*+: ")


@dataclass(frozen=True)
class Held:
    """What a host's row holds of ours."""

    verdicts: list[Any]
    """As JSON: one, or one for each turn of a conversation."""
    lost: str | None = None
    """Why there is none, in a row that should have one."""
    identity: dict[str, Any] = field(default_factory=dict)
    """Fields of the interaction that the host knows better than the verdict does."""
    not_run: list[str] = field(default_factory=list)


def record_of(row: Any, columns: Columns) -> Record:
    if isinstance(row, list):
        row = {"messages": row}
    if not isinstance(row, Mapping):
        raise InputError('a row should be an object, as in {"question": "...", "response": "..."}.')
    if len((held := held_in(row)).verdicts) == 1:  # so the same request comes from the cache
        verdict = parse_verdict(held.verdicts[0], "its verdict")
        if verdict.interaction is None or NO_TEXT_CAVEAT in verdict.caveats:
            raise InputError("it was saved with --no-text. Score the file that it came from.")
        record = Record.of(verdict.interaction)
        tags = {"metadata": held.identity.get("metadata", {}) | record.metadata}
        changes: dict[str, Any] = (
            {"id": verdict.id, "origin": "saved verdicts"} | held.identity | tags
        )
        return replace(record, is_whole=verdict.provenance.scope == "conversation", **changes)
    if isinstance(row, inspect_logs.LoggedSample):
        return replace(inspect_logs.logged_record(row), origin="an Inspect log")
    if is_result(row):
        return replace(result_record(row), origin="promptfoo's results")
    if is_lm_eval(row):
        return lm_eval_record(row)
    return row_record(row, columns)


def is_lm_eval(row: Any) -> bool:
    return isinstance(row, Mapping) and "doc_id" in row and "resps" in row


def is_verdict(value: Any) -> bool:
    return isinstance(value, Mapping) and value.get("kind") == "verdict" and "format" in value


def held_in(row: Mapping[str, Any]) -> Held:
    """Where several metrics or assertions each saved a verdict, the first is taken."""
    if is_verdict(row):
        return Held([row])
    if is_ours(row) and row["kind"] == "debate":
        verdicts = [turn["verdict"] for turn in objects(row, "turns") if turn.get("verdict")]
        return Held(verdicts, not_run=["the rest of the debate"] * bool(row.get("failure")))
    if isinstance(row, inspect_logs.LoggedSample):
        saved = (dig(score, "metadata") for score in part(row, "scores").values())
        lost = "The sample failed." if row["error"] else "The sample has no CAIMS score."
        return Held(_after_retries([*filter(is_verdict, saved)]), lost, inspect_logs.identity(row))
    if is_result(row):
        parts = list(_assertions(part(row, "gradingResult")))
        reasons = [str(one.get("reason")) for one in parts] or [str(row.get("error"))]
        failed = (
            _cause(r) for r in reasons if "caims_core" in r or (row.get("error") and not parts)
        )
        verdicts = [*filter(is_verdict, (one.get("metadata") for one in parts))][:1]
        return Held(verdicts, next(failed, None), {"metadata": result_tags(row)})
    if is_lm_eval(row):
        repeats = objects(row, "doc", "caims_repeats") or [dig(row, "doc", "caims")]
        return Held([*filter(is_verdict, repeats)])
    ours = [m for m in objects(row, "metricsData") if "CAIMS" in str(m.get("name"))]
    for metric in ours:
        with suppress(json.JSONDecodeError):
            logs = json.loads(str(metric.get("verboseLogs")))
            if verdicts := [*filter(is_verdict, logs if isinstance(logs, list) else [logs])]:
                return Held(verdicts)
    return Held([], next((str(m["error"]) for m in ours if m.get("error")), None))


def _after_retries(verdicts: list[Any]) -> list[Any]:
    """Scoring a log again appends a verdict, which stands in for one whose judge had failed."""

    def kind(one: Any) -> list[Any]:
        return [dig(one, "provenance", key) for key in ("prompt_hash", "scoring_hash", "scope")]

    alike = (one for one in verdicts if kind(one) == kind(verdicts[0]) and not one.get("failures"))
    return [next(alike, verdicts[0])] if verdicts else []


def _cause(reason: str) -> str:
    """promptfoo puts the exception's class before the message, and its own stack after."""
    return _RAISED.sub("", reason.partition("\nStack Trace:")[0], count=1)


def _assertions(result: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for component in objects(result, "componentResults"):
        yield component
        yield from _assertions(component)
