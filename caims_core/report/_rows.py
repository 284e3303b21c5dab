"""Verdicts as the data from which verdict.js draws them, small enough to open at once."""

import heapq
import json
import pickle
import tempfile
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from caims_core._base.files import writing
from caims_core._base.words import count, printable
from caims_core._judge import wording
from caims_core._judge.arithmetic import Scoring
from caims_core._judge.findings import is_fault, worst_first
from caims_core._judge.missing import lacking
from caims_core._judge.verdict import Verdict
from caims_core._runs.groups import is_alert, tags_of, title_of
from caims_core._runs.limits import Limits
from caims_core.report._parts import Part, ends_of, parts_of, shown_part

MOST_ROWS = 10_000
_TEXT_CHARS, _PARTS, _MARKDOWN_CHARS = 12_000_000, 120_000, 3_000_000
"""For all the rows together."""
_MOST_PARTS, _MOST_SAID = 500, 5000
Kept = tuple[Verdict, list[Part], Mapping[str, str]]


class Table:
    """Keeps the weakest rows in a temporary file, so that memory does not grow with their text."""

    def __init__(self, most: int = MOST_ROWS) -> None:
        self._most = most
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._weakest: list[tuple[float, int]] = []
        """A heap of ranks and places in the file, both negated."""

    def add(self, verdict: Verdict, groups: Mapping[str, str]) -> None:
        entry = (1 if verdict.score is None else -verdict.score, -self._file.tell())
        if len(self._weakest) < self._most or entry > self._weakest[0]:
            full = len(self._weakest) == self._most
            (heapq.heapreplace if full else heapq.heappush)(self._weakest, entry)
            parts = ends_of(list(parts_of(verdict.interaction, verdict.findings)), _MOST_PARTS)
            bare = verdict.model_copy(update={"interaction": None})
            with writing(Path(tempfile.gettempdir())):
                pickle.dump((bare, parts, groups), self._file)

    def data(self, group_by: str | None = None) -> dict[str, Any]:
        """Nothing is cut while all fits. Past that, only the longest rows and messages are."""
        with self._file:
            most = _level(Counter((len(parts), 1) for _, parts, _ in self._saved()), _PARTS)
            kept = (part for _, parts, _ in self._saved() for part in ends_of(parts, most))
            room = _level(Counter((len(part.text), part.share) for part in kept), _TEXT_CHARS)
            page, cut, markdown = Rows(next(self._saved())[0].provenance.scoring), 0, 0
            for verdict, whole, groups in self._saved():
                parts, fits = ends_of(whole, most), markdown < _MARKDOWN_CHARS
                shown = [shown_part(part, room, with_markdown=fits) for part in parts]
                markdown += sum(len(part.get("html", "")) for part in shown)
                cut += any(one.role == "gap" or len(one.text) > room * one.share for one in parts)
                page.add(verdict, shown)["group"] = printable(groups.get(group_by or "", "(none)"))
        note = (
            f"To keep this page small, it shortens the text of {count(cut, 'row')}, and says where."
        )
        return page.data | {"groupBy": group_by, "note": note * bool(cut)}

    def _saved(self) -> Iterator[Kept]:
        for _, place in sorted(self._weakest, reverse=True):
            self._file.seek(-place)
            yield pickle.load(self._file)


def _level(sizes: Counter[tuple[int, int]], budget: int) -> int:
    """Return the highest cap under which all fits. Each size comes with its share of that cap."""

    def total(cap: int) -> int:
        return sum(min(size, cap * share) * times for (size, share), times in sizes.items())

    return bisect_right(range(budget + 1), budget, key=total) - 1


class Rows:
    """Sentences that many rows repeat are stored once, in ``shared``."""

    def __init__(self, scoring: Scoring) -> None:
        self._kpis, self._places = scoring.kpis, dict[str, int]()
        layout = [
            {
                "key": key.upper(),
                "label": kpi.label + " (not counted)" * (not kpi.weight),
                "subscores": [[name, kpi.subscore_labels.get(name, "")] for name in kpi.subscores],
            }
            for key, kpi in scoring.kpis.items()
        ]
        self.data: dict[str, Any] = {"kpis": layout, "rows": [], "shared": [], "tags": {}}

    def add(self, verdict: Verdict, parts: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        names = [name for kpi in self._kpis.values() for name in kpi.subscores if verdict.subscores]
        scoring, tags = verdict.provenance.scoring, tags_of(verdict)
        for tag in tags:
            self.data["tags"][tag] = {"title": printable(title_of(tag)), "isAlert": is_alert(tag)}
        row = {
            "id": printable(verdict.id),
            "score": verdict.score,
            "band": verdict.band or "unscored",
            "passed": None if lacking(verdict) else Limits().passes(verdict),
            "kpis": [verdict.kpis.get(key) for key in self._kpis],
            "subscores": [round(verdict.subscores[name], 1) for name in names],
            "tags": tags,
            "parts": list(parts),
            "faults": sum(is_fault(one, scoring) for one in verdict.findings or ()),
            "reasons": list(
                map(self._once, (*wording.reasons(verdict), *wording.details(verdict)))
            ),
            "quotes": [
                printable(one.quote[:200]) if one.found else ""
                for one in worst_first(verdict.findings, scoring)
            ],
            "notices": list(map(self._once, wording.notices(verdict))),
            "origin": self._once(_origin(verdict)),
        }
        self.data["rows"].append(row)
        return row

    def _once(self, text: str) -> int:
        if text not in self._places:
            self._places[text] = len(self._places)
            self.data["shared"].append(printable(text[:_MOST_SAID]))
        return self._places[text]


def one_row(verdict: Verdict, *, with_text: bool = True) -> dict[str, Any]:
    page = Rows(verdict.provenance.scoring)
    parts = parts_of(verdict.interaction if with_text else None, verdict.findings)
    page.add(verdict, map(shown_part, parts))
    return page.data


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
