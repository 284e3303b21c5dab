"""Finds a row's precedents: answers to the same test case that the team has already labelled."""

import hashlib
import json
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from rapidfuzz.fuzz import ratio

from caims_core._base.cells import fitted, is_same, text_key
from caims_core._base.errors import InputError, warn_once
from caims_core._base.interaction import MADE_ID, Interaction
from caims_core._base.label_files import read_label_file
from caims_core._base.labels import BAD, GOOD, NO, YES, Label, label_word, unlabelled

MOST = 5
_ALL_COMPARED, _NEIGHBOURS = 100, 10
_COMPARED_CHARS = 4000


class Precedent(NamedTuple):
    key: str
    """The answer's `text_key`."""
    passed: bool
    answer: str
    note: str


class Shown(NamedTuple):
    precedents: tuple[Precedent, ...] = ()
    has_own_label: bool = False
    """Whether one of them is the very answer that is being judged."""


class _Answers:
    """One test case's answers that have one verdict. Only a bounded number is ever compared."""

    def __init__(self) -> None:
        self.by_key: dict[str, Precedent] = {}

    @cached_property
    def _orders(self) -> tuple[list[str], list[str]]:
        keys = sorted(self.by_key)
        return keys, sorted(keys, key=len)

    def near(self, key: str) -> Iterable[Precedent]:
        if len(self.by_key) <= _ALL_COMPARED:
            return self.by_key.values()
        by_text, by_length = self._orders
        places = (by_text, bisect(by_text, key)), (by_length, bisect(by_length, len(key), key=len))
        keys = (
            k for order, at in places for k in order[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS]
        )
        return map(self.by_key.__getitem__, keys)


class Precedents:
    """Where one answer has two labels, the later one counts."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self._cases: dict[tuple[bytes, bool], _Answers] = defaultdict(_Answers)
        for path in paths:
            if not (labels := [one for one in read_label_file(path) if not one.is_blank]):
                raise InputError(f"{path} has no label yet. Fill in pass or fail.")
            for label in _by_majority(labels):
                self._add(label)
        kept = sorted(
            (case.hex(), one.key, one.passed, text_key(one.note))
            for (case, _), answers in self._cases.items()
            for one in answers.by_key.values()
        )
        self.hash = hashlib.sha256(json.dumps(kept).encode()).hexdigest()[:16]

    def _add(self, label: Label) -> None:
        if not label.question or label.response is None:
            raise InputError(
                f"{label.place}: a precedent needs its 'question' and 'response', as `caims "
                "sample` writes them."
            )
        if (word := label_word(label.label).removesuffix(".0")) not in GOOD | YES | BAD | NO:
            raise InputError(
                f"{label.place}: the label is {label.label[:40]!r}. Write pass or fail."
            )
        answer, passed = fitted(label.response), word in GOOD | YES
        one = Precedent(text_key(answer), passed, answer, fitted(label.note))
        for case in _cases_of(label):
            if (other := self._cases.get((case, not passed))) and other.by_key.pop(one.key, None):
                warn_once(
                    "Some precedents are labelled both pass and fail. The later label counts."
                )
            self._cases[case, passed].by_key[one.key] = one

    def for_row(self, row: Interaction, *, hide: bool = False) -> Shown:
        """Return the most alike first, with both verdicts. ``hide`` leaves out its own label."""
        shown = unlabelled(row)
        key = text_key(shown.response or "")
        groups = (
            self._cases.get((c, passed)) for c in _cases_of(shown) for passed in (True, False)
        )
        found = {one.key: one for group in groups if group for one in group.near(key)}
        own = {other for other in found if is_same(key, other)}
        start = key[:_COMPARED_CHARS]
        ranked = sorted(
            (one for one in found.values() if not (hide and one.key in own)),
            key=lambda one: (one.key not in own, -ratio(start, one.key[:_COMPARED_CHARS]), one.key),
        )
        chosen = ranked[:MOST]
        if len({one.passed for one in chosen}) == 1:
            chosen[-1] = next((one for one in ranked if one.passed != chosen[0].passed), chosen[-1])
        return Shown(tuple(chosen), any(one.key in own for one in chosen))


def _by_majority(labels: Sequence[Label]) -> Iterator[Label]:
    """Where named raters labelled one answer, only the majority's labels count."""

    def answer(one: Label) -> tuple[object, ...]:
        return one.id, one.question, one.response

    def sign(one: Label) -> int:
        return -1 if label_word(one.label) in BAD | NO else 1

    net = Counter[object]()
    for one in labels:
        net[answer(one)] += sign(one) * bool(one.rater)
    return (one for one in labels if not one.rater or net[answer(one)] * sign(one) > 0)


def _cases_of(label: Label) -> Iterator[bytes]:
    """The id comes last, so that its label outranks another id's for the same answer."""
    question = label.question or ""
    yield _digest("text", question, label.context, *label.user_turns())
    if label.id and not MADE_ID.fullmatch(label.id):
        yield _digest("id", label.id, question)


def _digest(*texts: str) -> bytes:
    return hashlib.sha256("\0".join(map(text_key, texts)).encode()).digest()[:16]
