"""The rows that people label, in the order of ``caims sample``, and what their labels show."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from sqlalchemy import Connection, Row

from caims_core._base import Label, lot, unlabelled, write_labels
from caims_core.trust._internal import (
    Confusion,
    FailureRate,
    Group,
    confusion_of,
    failure_rate,
    halves,
    too_few_labels,
)
from caims_evals.server.errors import Refusal
from caims_evals.server.importing import SEED
from caims_evals.server.storage import runs, verdicts


@dataclass(frozen=True)
class Review:
    run: Row[Any]
    threshold: float
    among: dict[bool, int]
    """The rows that can be drawn, by whether the judge passed them."""
    labels: dict[int, Row[Any]]

    @classmethod
    def of(cls, connection: Connection, name: str) -> "Review":
        run = runs.get(connection, name)
        threshold = run.summary.get("threshold")
        if threshold is None or not sum(
            (among := runs.drawable(connection, name, threshold)).values()
        ):
            message = (
                "Only scored rows that kept their text, from one judge and rubric, can be labelled."
            )
            raise Refusal(400, "NOTHING_TO_LABEL", message)
        return cls(run, threshold, among, runs.labels_of(connection, name, threshold))

    def sample(self, connection: Connection, size: int) -> list[int]:
        """Return the places of the rows that ``caims sample -n size`` writes."""
        drawn = (
            place
            for passed, most in halves(size, self.among).items()
            for place in runs.highest_lots(connection, self.run.id, self.threshold, passed, most)
        )
        return sorted(drawn, key=lambda place: lot(SEED, place, "order"))

    def agrees(self, label: Row[Any]) -> bool:
        return bool(label.judge_passed == label.passed)

    def confusion(self) -> Confusion:
        return confusion_of(self._pairs(), self.threshold)

    def failure_rate(self) -> FailureRate | str:
        """Return the reason, while there are too few labels."""
        groups = []
        for side in (False, True):
            own = [is_good for passed, is_good in self._pairs() if passed == side]
            groups.append(Group(self.among[side], len(own), own.count(False)))
        judged = self.among[False] / sum(self.among.values())
        return too_few_labels(*groups) or failure_rate(groups, judged, self.threshold)

    def as_file(self, connection: Connection) -> str:
        def rows() -> Iterator[Label]:
            for one in self.labels.values():
                verdict = verdicts.by_id(connection, [one.id])[one.id]
                assert verdict.interaction is not None
                row = unlabelled(verdict.interaction, self.threshold)
                label = "pass" if one.passed else "fail"
                yield replace(row, id=verdict.id, label=label, note=one.note)

        write_labels(rows(), file := io.StringIO())
        return file.getvalue()

    def _pairs(self) -> list[tuple[bool, bool]]:
        return [(one.judge_passed, one.passed) for one in self.labels.values()]
