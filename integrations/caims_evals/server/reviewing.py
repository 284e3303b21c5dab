"""The rows that people label, in the order of ``caims sample``, and what their labels show."""

import io
from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import accumulate, islice
from typing import Any, Literal

from sqlalchemy import Connection, Row

from caims_core import Verdict
from caims_core._base import Label, lot, write_labels
from caims_core.trust._internal import (
    Confusion,
    FailureRate,
    Group,
    RaterAgreement,
    confusion_of,
    failure_rate,
    halves,
    rater_agreement,
    sheet_row,
    too_few_labels,
)
from caims_evals.server.errors import Refusal
from caims_evals.server.importing import SEED
from caims_evals.server.storage import labels, runs, search, verdicts

Listing = Literal["split", "missed", "false_alarms", "all"]
SAMPLE = 100
"""The rows that a review starts with, and that it adds when asked for more."""
_LABELLED_SHARE = 0.8


@dataclass(frozen=True)
class Labelled:
    """One row's labels."""

    labels: list[Row[Any]]

    @property
    def judge_passed(self) -> bool:
        return bool(self.labels[0].judge_passed)

    @property
    def passed(self) -> bool | None:
        """The majority's label, or None for a tie."""
        net = sum(1 if one.passed else -1 for one in self.labels)
        return net > 0 if net else None

    def by(self, reviewer: str | None) -> Row[Any] | None:
        return next((one for one in self.labels if one.reviewer == reviewer), None)

    def told(self) -> list[str]:
        return [f"{one.reviewer}: {'pass' if one.passed else 'fail'}" for one in self.labels]

    def is_in(self, listing: Listing) -> bool:
        return {
            "split": len({one.passed for one in self.labels}) > 1,
            "missed": self.judge_passed and self.passed is False,
            "false_alarms": not self.judge_passed and self.passed is True,
            "all": True,
        }[listing]


@dataclass(frozen=True)
class Review:
    run: Row[Any]
    scope: str
    scopes: list[str]
    threshold: float
    among: dict[bool, int]
    """The rows that can be drawn, by whether the judge passed them."""
    rows: dict[int, Labelled]
    """By their places."""

    @classmethod
    def of(cls, connection: Connection, name: str, scope: str = "") -> "Review":
        run, scopes = runs.get(connection, name), search.scopes_of(connection, name)
        scope = scope or next(iter(scopes), "")
        if not sum((among := labels.drawable(connection, name, scope)).values()):
            message = (
                "Only scored rows that kept their text can be labelled, and this run has none."
            )
            raise Refusal(400, "NOTHING_TO_LABEL", message)
        (place,) = labels.highest_lots(connection, name, scope, among[True] > 0, 1)
        (first,) = verdicts.by_id(connection, [runs.row_id(name, place)]).values()
        rows: dict[int, Labelled] = {}
        for label in labels.of_run(connection, name, scope):
            rows.setdefault(label.place, Labelled([])).labels.append(label)
        return cls(run, scope, scopes, first.provenance.scoring.pass_mark, among, rows)

    def sample(self, connection: Connection, size: int) -> list[int]:
        """Return the places of the rows that ``caims sample -n size`` writes."""
        drawn = (
            place
            for passed, most in halves(size, self.among).items()
            for place in labels.highest_lots(connection, self.run.id, self.scope, passed, most)
        )
        return sorted(drawn, key=lambda place: lot(SEED, place, "order"))

    def label_of(self, reviewer: str, place: int) -> Row[Any] | None:
        return self.rows[place].by(reviewer) if place in self.rows else None

    def listed(self, listing: Listing) -> dict[int, Labelled]:
        return {place: row for place, row in self.rows.items() if row.is_in(listing)}

    def confusion(self) -> Confusion:
        decided = (row for row in self.rows.values() if row.passed is not None)
        return confusion_of(
            ((row.judge_passed, bool(row.passed)) for row in decided), self.threshold
        )

    def raters(self) -> RaterAgreement | None:
        votes = [[float(one.passed) for one in row.labels] for row in self.rows.values()]
        return rater_agreement([own for own in votes if own[1:]], "labels")

    def drawn(self, connection: Connection, size: int) -> set[int]:
        """Return the labelled rows that are a random sample.

        A row that someone picked out, or whose label followed it from another run, is no random
        draw. So rows count only as far as the order of review is labelled, with few skipped.
        """
        order = dict.fromkeys(self.sample(connection, size))
        most = min(len(self.rows) / _LABELLED_SHARE, sum(self.among.values()))
        while len(order) < most:
            size += max(SAMPLE, size // 10)  # so that thousands of labels need few queries
            order |= dict.fromkeys(self.sample(connection, size))
        reached = enumerate(accumulate(place in self.rows for place in order), 1)
        last = max((n for n, labelled in reached if labelled >= _LABELLED_SHARE * n), default=0)
        return self.rows.keys() & islice(order, last)

    def failure_rate(self, drawn: Collection[int]) -> FailureRate | str:
        """Return the reason, while there are too few labels."""
        groups, fair = [], [self.rows[n] for n in drawn if self.rows[n].passed is not None]
        for side in (False, True):
            own = [row.passed for row in fair if row.judge_passed == side]
            groups.append(Group(self.among[side], len(own), own.count(False)))
        judged = self.among[False] / sum(self.among.values())
        return too_few_labels(*groups) or failure_rate(groups, judged, self.threshold)


def labelled_rows(
    connection: Connection, run: str, size: int = SAMPLE
) -> tuple[list[Verdict], list[Label]]:
    """Return a run's labelled verdicts, and a row of the sheet for each reviewer's label."""
    judged, sheet = dict[str, Verdict](), []
    has_both = len(search.scopes_of(connection, runs.get(connection, run).id)) > 1
    given = labels.of_run(connection, run)
    reviews = (Review.of(connection, run, scope) for scope in {one.scope for one in given})
    drawn = {place for review in reviews for place in review.drawn(connection, size)}
    for one in given:
        judged |= {} if one.id in judged else verdicts.by_id(connection, [one.id])
        sheet.append(
            replace(
                sheet_row(judged[one.id]),
                label="pass" if one.passed else "fail",
                note=one.note,
                rater=one.reviewer,
                threshold=judged[one.id].provenance.scoring.pass_mark,
                is_outside=one.place not in drawn,
                scope=one.scope * has_both,
            )
        )
    return list(judged.values()), sheet


def labels_file(connection: Connection, run: str, size: int) -> str:
    write_labels(labelled_rows(connection, run, size)[1], file := io.StringIO())
    return file.getvalue()
