"""Draws the rows that people are to label."""

import heapq
from collections.abc import Iterable
from dataclasses import dataclass, replace

from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.labels import Label, for_labeller
from caims_core._base.streams import lot
from caims_core._judge.parts import NO_TEXT_CAVEAT, Provenance
from caims_core._judge.verdict import Verdict, differences
from caims_core.trust._confusion import is_usable, judge_passes


@dataclass(frozen=True)
class Draw:
    rows: list[Label]
    threshold: float
    drawn: dict[bool, int]
    """By whether the judge passed them, as ``among`` is."""
    among: dict[bool, int]
    unscored: int
    scope: str


def halves(size: int, among: dict[bool, int]) -> dict[bool, int]:
    """Where one group is too small for its half, the other makes up the number."""
    failed = min(max(size // 2, size - among[True]), among[False])
    return {False: failed, True: min(size - failed, among[True])}


def draw(verdicts: Iterable[Verdict], size: int, threshold: float | None, seed: int) -> list[Draw]:
    """Return a draw for each scope. They share the size equally."""
    scopes: dict[str, _Urn] = {}
    for place, verdict in enumerate(verdicts):
        if (scope := verdict.provenance.scope) not in scopes:
            scopes[scope] = _Urn(verdict.provenance, threshold)
        scopes[scope].add(verdict, lot(seed, place), place, size)
    urns = sorted((urn for urn in scopes.values() if any(urn.among.values())), key=_Urn.total)
    if not urns:
        raise InputError("No row was scored, so there is nothing to sample. Score the rows again.")
    draws: list[Draw] = []
    for left, urn in zip(range(len(urns), 0, -1), urns, strict=True):
        draws.append(urn.draw(size // left, seed, names_scope=len(scopes) > 1))
        size -= len(draws[-1].rows)
    return draws


class _Urn:
    def __init__(self, first: Provenance, threshold: float | None) -> None:
        self._first, self._unscored = first, 0
        self._threshold = first.scoring.pass_mark if threshold is None else threshold
        self._kept: dict[bool, list[tuple[int, int, Verdict]]] = {True: [], False: []}
        self.among = {True: 0, False: 0}

    def total(self) -> int:
        return sum(self.among.values())

    def add(self, verdict: Verdict, own_lot: int, place: int, most: int) -> None:
        if found := differences(self._first, verdict.provenance):
            raise InputError(f"The rows differ in {' and '.join(found)}. Sample each kind alone.")
        if not is_usable(verdict):
            self._unscored += 1
            return
        if verdict.interaction is None or NO_TEXT_CAVEAT in verdict.caveats:
            raise InputError(
                "These results were saved with --no-text, so there is nothing to label."
            )
        self.among[passed := judge_passes(verdict, self._threshold)] += 1
        push = heapq.heappush if len(self._kept[passed]) < most else heapq.heappushpop
        push(self._kept[passed], (own_lot, place, verdict))

    def draw(self, size: int, seed: int, *, names_scope: bool) -> Draw:
        drawn, scope = halves(size, self.among), self._first.scope
        chosen = [
            one for key, heap in self._kept.items() for one in heapq.nlargest(drawn[key], heap)
        ]
        rows = [
            replace(sheet_row(verdict), threshold=self._threshold, scope=scope * names_scope)
            for _, _, verdict in sorted(chosen, key=lambda one: lot(seed, one[1], "order"))
        ]
        return Draw(rows, self._threshold, drawn, self.among, self._unscored, scope)


def sheet_row(verdict: Verdict) -> Label:
    row = verdict.interaction or Interaction(question="", response="")
    criteria = [one.text for one in verdict.criteria or ()]
    return replace(for_labeller(row, criteria, verdict.provenance.policy), id=verdict.id)
