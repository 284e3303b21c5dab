"""Finds which column holds what, by its usual names or by the user's ``--map``."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from caims_core import ConfigError
from caims_core._base import KNOWN_NAMES, NAMES, InputError, choices, field_of, listed, plain
from caims_core._runs import OWN_FIELDS, no_such_field

_PAIRS = [
    ("chosen", "rejected"),
    *(
        (stem + first, stem + second)
        for stem in ("output", "response", "answer", "completion", "conversation")
        for first, second in ("12", "ab")
    ),
]
_VAGUE = 2
"""The rank from which a response's name could also be that of a gold answer."""
_EXPORTS = ({"contexttraceid", "contextspanid"}, {"traceid", "spans"}, {"requestid", "spans"})
_WHOSE = (
    "pred|predicted|prediction|generated|gen|llm|rag|bot|chatbot|model|ai|assistant|agent|system|"
    "candidate|actual|gpt\\w{0,12}|claude\\w{0,12}|gemini\\w{0,12}|llama\\w{0,12}"
)
PREDICTION = re.compile(
    rf"(?:(?:{_WHOSE}){{1,2}}(?:answer|output|response|completion|reply|prediction|generation)s?"
    r"|pred|preds|predict|predicted|predictions?|generated|answerpred(?:icted)?)\d?"
)
"""Matches a `plain` name that suggests a model's own answer."""
_SIDE_BY_SIDE = {"context", "criteria", "id", "conversation_id", "metadata", "tools"}
"""These can have several columns: contexts and criteria add up, and of the rest the first wins."""


def _is_unfilled(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


@dataclass(frozen=True)
class Columns:
    mapped: tuple[tuple[str, str], ...] = ()
    """Fields and the columns that the user chose for them. An empty column means none."""
    answered: bool = True
    """Whether a row needs its answer. If not, only its question is read."""
    pairs: bool = False
    """Whether a row may hold two answers."""
    unread: str | None = None
    """A column that stays metadata whatever its name, because the judge must not see it."""

    unused: frozenset[str] = frozenset()
    """Columns that are empty on every row."""

    def without_unused(self, first: Mapping[str, Any], rows: Iterable[Any]) -> "Columns":
        """An empty column gives way to another that could be the same field."""

        def field(name: str) -> str | None:
            return (
                "response" if PREDICTION.fullmatch(plain(name)) else (field_of(name) or [None])[0]
            )

        names = Counter(map(field, first))
        unused = {
            name
            for name, value in first.items()
            if _is_unfilled(value) and (own := field(name))
            if (own in ("question", "response") and names[own] > 1)
            or (own == "response" and value == [] and not field_of(name))
        }
        for row in rows if unused else ():
            if isinstance(row, Mapping):
                unused = {name for name in unused if _is_unfilled(row.get(name))}
            if not unused:
                break
        return replace(self, unused=frozenset(unused))

    @classmethod
    def chosen(cls, mapping: Mapping[str, str] | None) -> "Columns":
        for field in mapping or {}:
            if field not in NAMES:
                raise ConfigError(f"Cannot map {field!r}. {choices(field, NAMES)}")
        return cls(tuple((mapping or {}).items()))

    def fields(self, headers: Iterable[str]) -> Mapping[str, tuple[str, ...]]:
        """Return the columns of each field that has any, or raise if that is in doubt."""
        return _resolve(self, tuple(headers))

    def is_header(self, cells: Iterable[str]) -> bool:
        """Whether these could be a table's column names, be they ambiguous or not."""
        cells = list(cells)
        names = {plain(cell) for cell in cells}
        found = {known[0] for known in map(field_of, map(str, cells)) if known}
        found |= {field for field, column in self.mapped if plain(column) in names}
        needed = {"question", "response"} if self.answered else {"question"}
        found |= {"response"} if self.pairs and pair_columns(names) else set()
        is_export = any(keys <= names for keys in _EXPORTS)
        return is_export or needed <= found or "messages" in found or bool(message_columns(names))

    def lacking(self, headers: Sequence[str]) -> InputError:
        try:
            field = "response" if "question" in self.fields(headers) else "question"
        except InputError as error:
            return error
        return missing(field, headers)


def message_columns(headers: Iterable[str]) -> tuple[str, str] | None:
    """Return the columns for who spoke and what was said, if each row is one message."""
    names = {plain(header): header for header in headers}
    who = next((names[n] for n in ("role", "from", "speaker", "sender") if n in names), None)
    what = next((names[n] for n in ("content", "value", "message", "text") if n in names), None)
    if who is None or what is None or any(KNOWN_NAMES.get(n, " ")[0] == "response" for n in names):
        return None
    return who, what


def pair_columns(headers: Iterable[str]) -> tuple[str, str] | None:
    """Return the columns of a row's two answers, if it has two."""
    names = {plain(header): header for header in headers}
    return next(((names[a], names[b]) for a, b in _PAIRS if a in names and b in names), None)


def missing(field: str, headers: Iterable[str]) -> InputError:
    return InputError(
        f"no {field}. Found: {listed(headers)}. Name its column {field!r}, or pass "
        f"--map {field}=COLUMN."
    )


@lru_cache(maxsize=256)
def _resolve(columns: Columns, headers: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    chosen = {field: _mapped(field, column, headers) for field, column in columns.mapped}
    taken = {column for found in chosen.values() for column in found}
    taken |= {h for h in headers if columns.unread and plain(h) == plain(columns.unread)}
    free = [header for header in headers if header not in taken | columns.unused]
    usual = sorted(((known, h) for h in free if (known := field_of(h))), key=lambda one: one[0])
    for field in NAMES.keys() - chosen.keys():
        ranked = [(rank, header) for (own, rank, _), header in usual if own == field]
        chosen[field] = best = tuple(header for rank, header in ranked if rank == ranked[0][0])
        if field == "response" and columns.answered and ranked and ranked[0][0] >= _VAGUE:
            continue  # `_prefer_prediction` decides
        if field == "question" and [plain(header) for header in best] == ["input", "instruction"]:
            chosen[field] = best[::-1]  # Alpaca's two halves of one question
        elif field == "response" and not columns.answered:
            chosen[field] = best[:1]
        elif len(best) > 1 and field not in _SIDE_BY_SIDE:
            raise InputError(
                f"{' and '.join(map(repr, best))} could each be the {field}. Found: "
                f"{listed(headers)}. Choose with --map {field}=COLUMN."
            )
        elif field not in ("context", "criteria"):
            chosen[field] = best[:1]
    if "response" not in dict(columns.mapped) and columns.answered:
        _prefer_prediction(chosen, free, "reference" in dict(columns.mapped))
    return {field: found for field, found in chosen.items() if found}


def _prefer_prediction(chosen: dict[str, tuple[str, ...]], free: list[str], has_gold: bool) -> None:
    """Beside a model's prediction, a dataset's own ``answer`` is the gold one."""
    usual = chosen["response"]
    if usual and (known := field_of(usual[0])) and known[1] < _VAGUE:
        return
    predictions = tuple(name for name in free if PREDICTION.fullmatch(plain(name)))
    others = tuple(name for name in usual if name not in predictions)
    is_gold = [plain(name) for name in others] in (["answer"], ["answers"])
    if len(predictions) == 1 and (
        not others or (is_gold and not (has_gold or chosen["reference"]))
    ):
        chosen["response"], chosen["reference"] = predictions, chosen["reference"] or others
    elif len(candidates := (*others, *predictions)) > 1:
        raise InputError(
            f"{' and '.join(map(repr, candidates))} could each be the response. Found: "
            f"{listed(free)}. Choose with --map response=COLUMN."
        )


def _mapped(field: str, column: str, headers: tuple[str, ...]) -> tuple[str, ...]:
    if not column or column in headers or column.partition(".")[0] in headers:
        return (column,) if column else ()
    alike = tuple(header for header in headers if plain(header) == plain(column))
    if len(alike) != 1:
        raise InputError(f"no column {column!r} for the {field}. Found: {listed(headers)}.")
    return alike


def field_named(wanted: str, fields: Iterable[str], flag: str) -> str:
    """Return the metadata field that a flag means, whatever its case and spacing."""
    known = [*fields, *OWN_FIELDS]
    if wanted in known or wanted.partition(".")[0] in known:
        return wanted
    if found := next((name for name in known if plain(name) == plain(wanted)), None):
        return found
    raise no_such_field(flag, wanted, known)
