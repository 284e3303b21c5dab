"""Gives each label in a file to the row that it is about."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from caims_core._base.cells import is_same, is_typed, text_key
from caims_core._base.errors import InputError
from caims_core._base.interaction import Interaction
from caims_core._base.labels import Label
from caims_core._base.thinking import split_thinking, without_thinking
from caims_core._base.values import Saved
from caims_core.trust._labels import Labels, labels_in

_NAMED = 10


class LabelProblems(Saved):
    """The ids whose labels were left out."""

    unknown: tuple[str, ...] = ()
    conflicting: tuple[str, ...] = ()
    """The labels differ, or the id belongs to several answers and the file does not say which."""
    other_response: tuple[str, ...] = ()

    def sentences(self) -> Iterator[str]:
        for ids, what in (
            (self.unknown, "no row has their id"),
            (self.conflicting, "they conflict, or fit several rows"),
            (self.other_response, "they were given to a different response"),
        ):
            if ids:
                more = f" and {len(ids) - _NAMED:,} more" * (len(ids) > _NAMED)
                names = ", ".join(repr(name[:80]) for name in ids[:_NAMED])
                yield f"Labels left out because {what}: {names}{more}."


@dataclass(frozen=True)
class Joined:
    labels: Labels
    notes: dict[int, str]
    thresholds: set[float] = field(default_factory=set)
    """Those that the labelled rows were drawn by."""
    problems: LabelProblems | None = None


def join(
    rows: Sequence[Interaction], labels: Sequence[Label], column: str, good: str | None
) -> Joined:
    """A row that was saved without its text is matched by its id alone."""
    if not (filled := [one for one in labels if not one.is_blank]):
        raise InputError(f"The column {column!r} is still empty. Fill in pass or fail.")
    read, finder = labels_in([one.label for one in filled], column, good), _Finder(rows)
    given: dict[tuple[int, ...], list[tuple[Label, float | None]]] = defaultdict(list)
    problems: dict[str, dict[str, None]] = defaultdict(dict)
    for label, value in zip(filled, read.values, strict=True):
        places, problem = finder.find(label)
        if problem:
            problems[problem][label.id or label.place] = None
        else:
            given[places].append((label, value))
    values: list[float | None] = [None] * len(rows)
    notes, thresholds = {}, set()
    for places, found in given.items():
        if len({value for _, value in found}) > 1:
            problems["conflicting"][str(rows[places[0]].id)] = None
            continue
        note = " ".join(dict.fromkeys(label.note for label, _ in found if label.note))
        for place, (label, value) in zip(places, found, strict=False):
            values[place], notes[place] = value, note
            thresholds |= set() if label.threshold is None else {label.threshold}
    left_out = LabelProblems(**{name: tuple(ids) for name, ids in problems.items()})
    if not notes:
        causes = " ".join(left_out.sentences())
        raise InputError(f"No label fits a row. Use the results that were sampled. {causes}")
    return Joined(Labels(read.method, values, read.reading), notes, thresholds, left_out)


class _Finder:
    def __init__(self, rows: Sequence[Interaction]) -> None:
        self._rows = rows
        self._by_id: dict[str, list[int]] = defaultdict(list)
        self._by_question: dict[str, list[int]] = defaultdict(list)
        """Only the rows whose id a spreadsheet may retype, as it makes 7 of 007."""
        for place, row in enumerate(rows):
            self._by_id[name := text_key(str(row.id))].append(place)
            if is_typed(name):
                self._by_question[text_key(row.question)].append(place)

    def find(self, label: Label) -> tuple[tuple[int, ...], str | None]:
        """Return the rows with the label's id and answer, or else the name of the problem."""
        named = self._by_id.get(name := text_key(label.id or ""), [])
        places = self._with_answer(named, label)
        if is_typed(name) and label.question and label.response is not None:
            retyped = self._with_answer(self._by_question.get(text_key(label.question), []), label)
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
