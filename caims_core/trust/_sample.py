"""Draws the rows that people are to label."""

import hashlib
import heapq
from collections.abc import Iterable
from dataclasses import dataclass

from caims_core._base.errors import InputError
from caims_core._base.labels import Label, unlabelled
from caims_core._judge.parts import NO_TEXT_CAVEAT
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


def lot(seed: int, place: int, purpose: str = "draw") -> int:
    """A row keeps its lot, so a larger sample with the same seed holds the smaller one."""
    return int.from_bytes(hashlib.sha256(f"{purpose} {seed} {place}".encode()).digest()[:7])


def halves(size: int, among: dict[bool, int]) -> dict[bool, int]:
    """Where one group is too small for its half, the other makes up the number."""
    failed = min(max(size // 2, size - among[True]), among[False])
    return {False: failed, True: min(size - failed, among[True])}


def draw(verdicts: Iterable[Verdict], size: int, threshold: float | None, seed: int) -> Draw:
    kept: dict[bool, list[tuple[int, int, Verdict]]] = {True: [], False: []}
    among, unscored, first = {True: 0, False: 0}, 0, None
    for place, verdict in enumerate(verdicts):
        first = first or verdict
        if found := differences(first.provenance, verdict.provenance):
            raise InputError(f"The rows differ in {' and '.join(found)}. Sample each kind alone.")
        if not is_usable(verdict):
            unscored += 1
            continue
        if verdict.interaction is None or NO_TEXT_CAVEAT in verdict.caveats:
            raise InputError(
                "These results were saved with --no-text, so there is nothing to label."
            )
        threshold = first.provenance.scoring.pass_mark if threshold is None else threshold
        among[passed := judge_passes(verdict, threshold)] += 1
        push = heapq.heappush if len(kept[passed]) < size else heapq.heappushpop
        push(kept[passed], (lot(seed, place), place, verdict))
    if threshold is None or not sum(among.values()):
        raise InputError("No row was scored, so there is nothing to sample. Score the rows again.")
    drawn = halves(size, among)
    chosen = [one for passed, heap in kept.items() for one in heapq.nlargest(drawn[passed], heap)]
    rows = [
        unlabelled(verdict.interaction.model_copy(update={"id": verdict.id}), threshold)
        for _, _, verdict in sorted(chosen, key=lambda one: lot(seed, one[1], "order"))
        if verdict.interaction
    ]
    return Draw(rows, threshold, drawn, among, unscored)
