"""Verdicts as the data behind the table, small enough to open at once."""

import heapq
import json
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from caims_core._base.files import writing
from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message
from caims_core._base.values import as_text
from caims_core._base.words import printable
from caims_core._scoring import wording
from caims_core._scoring.verdict import Verdict

Parts = list[tuple[str, str]]
MOST_ROWS = 10_000
_TEXT_CHARS = 12_000_000
"""For the interactions of all the rows together."""
_FEWEST, _MOST = 1200, 200_000
_MOST_PARTS = 60


class Table:
    """Keeps the weakest rows in a temporary file, so that memory does not grow with their text."""

    def __init__(self, verdicts: Iterable[Verdict] = (), most: int = MOST_ROWS) -> None:
        self._most = most
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._weakest: list[tuple[float, int]] = []
        """A heap of ranks and places in the file, both negated."""
        for verdict in verdicts:
            self.add(verdict)

    def add(self, verdict: Verdict) -> None:
        entry = (1 if verdict.score is None else -verdict.score, -self._file.tell())
        if len(self._weakest) < self._most or entry > self._weakest[0]:
            full = len(self._weakest) == self._most
            (heapq.heapreplace if full else heapq.heappush)(self._weakest, entry)
            parts = _latest(
                [part for part in _parts(verdict.interaction) if part[1]], 0, _MOST_PARTS
            )
            with writing(Path(tempfile.gettempdir())):
                pickle.dump((verdict.model_copy(update={"interaction": None}), *parts), self._file)

    def data(self) -> dict[str, Any]:
        def saved() -> Iterator[tuple[Verdict, Parts, int]]:
            for _, place in sorted(self._weakest, reverse=True):
                self._file.seek(-place)
                yield pickle.load(self._file)

        with self._file:
            return _table(saved, len(self._weakest))


def _table(saved: Callable[[], Iterator[tuple[Verdict, Parts, int]]], size: int) -> dict[str, Any]:
    """Sentences and provenance that many rows repeat are stored once, in ``shared``."""
    shared: dict[str, int] = {}
    room = min(max(_TEXT_CHARS // size, _FEWEST), _MOST)

    def once(text: str) -> int:
        return shared.setdefault(printable(text), len(shared))

    kpis = next(saved())[0].provenance.scoring.kpis
    rows = [
        {
            "id": printable(verdict.id),
            "score": verdict.score,
            "band": verdict.band or "unscored",
            "kpis": [verdict.kpis.get(key) for key in kpis],
            "subscores": [
                round(verdict.subscores[name], 1)
                for kpi in kpis.values()
                for name in kpi.subscores
                if verdict.subscores
            ],
            "flags": sorted(
                {one.kind for one in verdict.alerts}
                | {one.kind for one in verdict.failures}
                | {one.kind for one in verdict.findings or ()}
            ),
            "parts": _shortened(parts, left_out, room),
            "reasons": [
                once(text[:room]) for text in (*wording.reasons(verdict), *wording.details(verdict))
            ],
            "notices": [once(text[:room]) for text in wording.notices(verdict)],
            "origin": once(_origin(verdict)),
        }
        for verdict, parts, left_out in saved()
    ]
    layout = [
        {
            "key": key.upper(),
            "label": kpi.label,
            "subscores": [[name, kpi.subscore_labels.get(name, "")] for name in kpi.subscores],
        }
        for key, kpi in kpis.items()
    ]
    return {"kpis": layout, "rows": rows, "shared": list(shared)}


def _parts(asked: Interaction | None) -> Iterator[tuple[str, str]]:
    if asked is None:
        return
    yield from _messages(asked.history)
    yield from (("Context", passage) for passage in asked.context)
    yield "Question", asked.question
    yield from _messages(asked.steps)
    yield "Response", asked.response
    yield "Reference", asked.reference or ""
    yield "Criteria", "\n".join(asked.criteria)
    yield "Tags", "; ".join(f"{name}: {as_text(value)}" for name, value in asked.metadata.items())


def _messages(messages: Sequence[Message]) -> Iterator[tuple[str, str]]:
    for message in messages:
        yield {"tool": "Tool result"}.get(message.role, message.role.capitalize()), message.content
        yield from (("Tool call", f"{call.name} {call.arguments}") for call in message.tool_calls)


def _latest(parts: Parts, left_out: int, most: int) -> tuple[Parts, int]:
    """Keep the question and the last parts, and count the others."""
    extra = max(len(parts) - most, 0)
    own = [part for part in parts[:extra] if part[0] == "Question"]
    return [*own, *parts[extra:]], left_out + extra - len(own)


def _shortened(parts: Parts, left_out: int, room: int) -> Parts:
    """The question and the response get half the room. Every cut says how much it left out."""
    parts, left_out = _latest(parts, left_out, min(_MOST_PARTS, room // 150))
    if left_out:
        parts.insert(0, ("Left out", f"{left_out:,} earlier messages, which the results file has"))
    fits, kept = sum(len(text) for _, text in parts) <= room, []
    for label, text in parts:
        most = room // 3 if label in ("Question", "Response") else room // 2 // len(parts)
        rest = 0 if fits or label == "Left out" else len(text) - most
        text = (
            f"{text[:most]} [{rest:,} more characters are in the results file]"
            if rest > 0
            else text
        )
        kept.append((label, printable(text.replace("\r\n", "\n"))))
    return kept


def _origin(verdict: Verdict) -> str:
    saved = verdict.provenance
    judges = (
        f"{j.name}, served as {j.served_model or 'unknown'}, with {json.dumps(j.parameters)}"
        for j in saved.judges
    )
    return (
        f"Judge {'; '.join(judges)}. Rubric {saved.rubric} (prompt {saved.prompt_hash}, scoring "
        f"{saved.scoring_hash}). Evidence level {verdict.evidence_level or 'none'}. caims-evals "
        f"{saved.package_version}, {saved.created_at[:10]}."
    )
