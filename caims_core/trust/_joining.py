"""Gives each label to the row that it is about, and makes one label of several raters'."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from statistics import fmean
from typing import TypeVar

from caims_core._base.cells import is_same, is_typed, text_key
from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.label_files import label_column, rater_in, votes_in
from caims_core._base.labels import Label, label_word, row_hash
from caims_core._base.statistics import Figure, share
from caims_core._base.tables import listed
from caims_core._base.thinking import split_thinking, without_thinking
from caims_core._base.values import Saved, text_of, unless_unset
from caims_core.trust._agreement import krippendorff_alpha
from caims_core.trust._labels import Labels, labels_in, pair_labels

T = TypeVar("T")
_NAMED = 10
_Given = dict[tuple[int, ...], list[tuple[Label, float]]]


class LabelProblems(Saved):
    """The ids whose labels were left out."""

    unknown: tuple[str, ...] = ()
    conflicting: tuple[str, ...] = ()
    """The labels differ, or the id belongs to several answers and the file does not say which."""
    other_response: tuple[str, ...] = ()
    tied: tuple[str, ...] = unless_unset(())
    """As many raters passed it as failed it."""

    def sentences(self) -> Iterator[str]:
        for ids, what in (
            (self.unknown, "no row has their id"),
            (self.conflicting, "they conflict, or fit several rows"),
            (self.other_response, "they were given to a different response"),
            (self.tied, "the raters are tied"),
        ):
            if ids:
                more = f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED)
                names = ", ".join(repr(name[:80]) for name in ids[:_NAMED])
                yield f"Labels left out because {what}: {names}{more}."


class RaterAgreement(Saved):
    """Over the rows that have several labels."""

    rows: int
    agreement: Figure | None
    """How often two raters of one row agree. None for ratings."""
    alpha: float | None
    """Krippendorff's, which is 0 for chance and 1 for full agreement."""


@dataclass(frozen=True)
class Joined:
    labels: Labels
    notes: dict[int, str]
    thresholds: set[float] = field(default_factory=set)
    """Those that the labelled rows were drawn by."""
    problems: LabelProblems | None = None
    raters: RaterAgreement | None = None
    places: Sequence[int] | None = None
    """Where a file repeats each answer for each rater, the rows that stand for the others."""
    is_saved_verdicts: bool = False
    outside: frozenset[int] = frozenset()
    """The rows that were labelled outside the random sample."""

    def distinct(self, rows: Sequence[T]) -> list[T]:
        return list(rows) if self.places is None else [rows[place] for place in self.places]


class NoLabels(InputError):
    """The rows have no column of labels."""


def labelled(
    rows: Sequence[Interaction], file: Sequence[Label] | None, named: str | None, good: str | None
) -> tuple[Joined, str]:
    """Take the labels from a file of them, or else from the rows' metadata. Name their column."""
    if file is not None:
        column = next((one.column for one in file if not one.is_blank), named or "label")
        return join(rows, file, column, good), column
    fields = {name: None for row in rows for name in row.metadata}
    if (found := label_column(named, fields)) is None:
        problem = f"No row has a label in {named!r}. " if named else ""
        raise NoLabels(
            f"{problem}Name the labels' column with --label. The rows have: {listed(fields)}."
        )
    if all("pair" in row.metadata and "side" in row.metadata for row in rows):
        return Joined(pair_labels(rows, found), {}), found
    return _from_metadata(rows, found, good), found


def _from_metadata(rows: Sequence[Interaction], column: str, good: str | None) -> Joined:
    firsts: dict[object, int] = {}
    places, labels = list[int](), []
    for place, row in enumerate(rows):
        has_text = bool(row.question or row.response)
        name = None if rater_in(row.metadata) and has_text else row.id
        if (number := firsts.setdefault((name, row_hash(row)), len(places))) == len(places):
            places.append(place)
        note = text_of(row.metadata.get("note") or "")
        votes = (
            Label(row.id, note=note, **vote._asdict()) for vote in votes_in(row.metadata, column)
        )
        labels += [(number, one) for one in votes if not one.is_blank]
    if not labels:
        fields = listed({name: None for row in rows for name in row.metadata})
        raise InputError(
            f"No row has a label in {column!r}. They have: {fields}. Name the column with --label."
        )
    if len(seen := {label_word(one.label) for _, one in labels}) < 2:
        raise InputError(f"Every label in {column!r} is {seen.pop()!r}. At least two must differ.")
    read, given = labels_in([one.label for _, one in labels], labels[0][1].column, good), _given()
    for (number, label), value in zip(labels, read.values, strict=True):
        given[number,].append((label, value or 0))
    joined = _agreed([rows[place] for place in places], given, read, defaultdict(dict))
    has_problems = joined.problems != LabelProblems()
    return replace(joined, places=places, problems=joined.problems if has_problems else None)


def _given() -> _Given:
    return defaultdict(list)


def join(
    rows: Sequence[Interaction], labels: Sequence[Label], column: str, good: str | None
) -> Joined:
    """A row that was saved without its text is matched by its id alone."""
    if not (filled := [one for one in labels if not one.is_blank]):
        raise InputError(f"The column {column!r} is still empty. Fill in pass or fail.")
    read, finder, given = (
        labels_in([one.label for one in filled], column, good),
        _Finder(rows),
        _given(),
    )
    problems: dict[str, dict[str, None]] = defaultdict(dict)
    for label, value in zip(filled, read.values, strict=True):
        places, problem = finder.find(label)
        if problem:
            problems[problem][label.id or label.place] = None
        else:
            given[places].append((label, value or 0))
    joined = _agreed(rows, given, read, problems)
    if not joined.notes:
        causes = " ".join(joined.problems.sentences() if joined.problems else ())
        raise InputError(f"No label fits a row. Use the results that were sampled. {causes}")
    return joined


def _agreed(
    rows: Sequence[Interaction], given: _Given, read: Labels, problems: dict[str, dict[str, None]]
) -> Joined:
    """Ratings are averaged, and of good and bad the majority's counts."""
    values: list[float | None] = [None] * len(rows)
    notes, thresholds, units = {}, set[float](), []
    for places, found in given.items():
        # A named rater counts once, and the last of their labels stands.
        votes = list({one.rater or n: value for n, (one, value) in enumerate(found)}.values())
        is_rated = any(one.rater for one, _ in found)
        units += [votes] * (len(votes) > 1 and is_rated)
        mean = fmean(votes)
        if read.method == "labels" and mean == 0.5:
            problems["tied" if is_rated else "conflicting"][str(rows[places[0]].id)] = None
            continue
        note = " ".join(dict.fromkeys(label.note for label, _ in found if label.note))
        for place in places[: max(Counter(one.rater for one, _ in found).values())]:
            values[place], notes[place] = (
                float(mean > 0.5) if read.method == "labels" else mean,
                note,
            )
        thresholds |= {one.threshold for one, _ in found if one.threshold is not None}
    left_out = LabelProblems(**{name: tuple(ids) for name, ids in problems.items()})
    labels = Labels(read.method, values, read.reading)
    outside = frozenset(
        place
        for places, found in given.items()
        if all(one.is_outside for one, _ in found)
        for place in places
    )
    raters = rater_agreement(units, read.method)
    return Joined(labels, notes, thresholds, left_out, raters, outside=outside)


def rater_agreement(units: Sequence[Sequence[float]], method: str) -> RaterAgreement | None:
    """Each unit holds one row's labels, of which it has several."""
    if not units:
        return None
    alike = sum(fmean(a == b for a, b in combinations(unit, 2)) for unit in units)
    agreement = share(alike, len(units)) if method == "labels" else None
    return RaterAgreement(rows=len(units), agreement=agreement, alpha=krippendorff_alpha(units))


class _Finder:
    def __init__(self, rows: Sequence[Interaction]) -> None:
        self._rows = rows
        self._by_id: dict[str, list[int]] = defaultdict(list)
        for place, row in enumerate(rows):
            self._by_id[text_key(str(row.id))].append(place)

    @cached_property
    def _by_question(self) -> dict[str, list[int]]:
        places = defaultdict(list)
        for place, row in enumerate(self._rows):
            places[text_key(row.question)].append(place)
        return places

    def find(self, label: Label) -> tuple[tuple[int, ...], str | None]:
        """Return the rows with the label's id and answer, or else the name of the problem."""
        name, question = text_key(label.id or ""), text_key(label.question or "")
        named = self._by_id.get(name, []) if name else self._by_question.get(question, [])
        places = self._with_answer(named, label)
        if is_typed(name) and question and label.response is not None:
            # A spreadsheet may have retyped the id, as it makes 7 of 007.
            alike = self._with_answer(self._by_question.get(question, []), label)
            retyped = [n for n in alike if is_typed(text_key(str(self._rows[n].id)))]
            changed = [n for n in retyped if _could_become(str(self._rows[n].id), name)]
            places = tuple(n for n in places if n in retyped) or tuple(changed) or places
        if not places:
            return (), "other_response" if named else "unknown"
        is_unclear = len({self._rows[place].response for place in places}) > 1
        return places, "conflicting" if is_unclear else None

    def _with_answer(self, places: Sequence[int], label: Label) -> tuple[int, ...]:
        def has_it(row: Interaction) -> bool:
            if label.response is None or not (row.question or row.response):
                return True
            forms = {without_thinking(row.response), split_thinking(row.response).answer}
            return any(is_same(text_key(form), text_key(label.response)) for form in forms)

        return tuple(place for place in places if has_it(self._rows[place]))


def _could_become(given: str, cell: str) -> bool:
    """A short whole number is never changed, so another one is simply another id."""
    if given.isdecimal() and cell.isdecimal() and len(given) < 12:
        return int(given) == int(cell)
    return True
