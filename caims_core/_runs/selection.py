"""Chooses some of a run's verdicts, and turns their faults into test cases."""

import json
import re
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from caims_core._base.cells import text_key
from caims_core._base.errors import ConfigError, InputError, choices
from caims_core._base.interaction import Interaction
from caims_core._base.labels import row_hash
from caims_core._base.words import clipped
from caims_core._judge.arithmetic import KINDS, UNMET
from caims_core._judge.findings import evidence_of, is_fault, worst_first
from caims_core._judge.missing import lacking
from caims_core._judge.parts import NO_TEXT_CAVEAT, Finding
from caims_core._judge.rubric import short_hash
from caims_core._judge.verdict import Verdict
from caims_core._runs.groups import NO_GROUP, group_of, no_such_field
from caims_core._runs.limits import Check, Limits

_SELECTION = "These rows are a selection"
_NEW_CRITERIA = 3
_ALSO_ASKED = {"tools", "criteria", "reference"}


def selection_caveat(how: str) -> str:
    return f"{_SELECTION} ({how}), and not a whole run."


def selection_checks(caveats: Iterable[str]) -> Iterator[Check]:
    """What a gate has to say beside its decision."""
    own = (one for one in caveats if one.startswith(_SELECTION))
    return (Check(True, one, is_remark=True) for one in islice(own, 3))


@dataclass(frozen=True)
class Selection:
    """A row must meet every condition. Of the kinds, and of one field's values, any will do."""

    failed: bool = False
    kinds: Collection[str] = ()
    where: Mapping[str, Collection[str]] = field(default_factory=dict)
    ids: Collection[str] | None = None
    """Those of a theme."""
    threshold: float | None = None

    def __post_init__(self) -> None:
        for kind in set(self.kinds) - {*KINDS, UNMET}:
            raise ConfigError(f"No finding has the kind {kind!r}. {choices(kind, [*KINDS, UNMET])}")

    def of(self, verdicts: Iterable[Verdict]) -> Iterator[Verdict]:
        unseen, fields = set(self.where), dict[str, None]()
        for verdict in verdicts:
            values = {name: group_of(verdict, name) for name in self.where}
            unseen -= {name for name, value in values.items() if value != NO_GROUP}
            if unseen and verdict.interaction and len(fields) < 100:
                fields.update(dict.fromkeys(verdict.interaction.metadata))
            if self._fits(verdict, values):
                yield verdict
        for name in unseen:
            raise no_such_field("--where", name, fields)

    def _fits(self, verdict: Verdict, values: Mapping[str, str]) -> bool:
        return (
            not (self.failed and (lacking(verdict) or Limits(self.threshold).passes(verdict)))
            and (not self.kinds or any(one.kind in self.kinds for one in faults_of(verdict)))
            and (self.ids is None or verdict.id in self.ids)
            and all(
                text_key(values[name]).casefold() in {text_key(one).casefold() for one in wanted}
                for name, wanted in self.where.items()
            )
        )

    def __str__(self) -> str:
        """A field's value is users' text, so it is not named."""
        parts = ["failed"] * self.failed + [f"kind {' or '.join(self.kinds)}"] * bool(self.kinds)
        parts += [*(f"by {name}" for name in self.where), *["one theme"] * (self.ids is not None)]
        return ", ".join(parts)


def faults_of(verdict: Verdict) -> list[Finding]:
    scoring = verdict.provenance.scoring
    return [one for one in worst_first(verdict.findings, scoring) if is_fault(one, scoring)]


def marked(verdict: Verdict, how: str) -> Verdict:
    """The row says so too, in case it is scored again."""
    caveat, changes = selection_caveat(how), dict[str, Any]()
    if (row := verdict.interaction) is not None:
        changes["interaction"] = row.model_copy(update={"caveats": (*row.caveats, caveat)})
    return verdict.model_copy(update=changes | {"caveats": (*verdict.caveats, caveat)})


def as_tests(verdicts: Iterable[Verdict], kinds: Collection[str] = ()) -> Iterator[dict[str, Any]]:
    """Yield each distinct question once, with criteria that its faults must not recur.

    ``kinds`` limits those to faults of some kinds.
    """
    with closing(sqlite3.connect("")) as kept:  # a temporary file, so that memory stays flat
        kept.execute("CREATE TABLE tests (key TEXT UNIQUE, test TEXT, faults TEXT)")
        for test, faults in (one for verdict in verdicts for one in _turns(verdict, kinds)):
            asked = test.model_copy(update={"question": text_key(test.question).casefold()})
            key = row_hash(asked) + short_hash(test.model_dump_json(include=_ALSO_ASKED))
            earlier = kept.execute("SELECT faults FROM tests WHERE key = ?", [key]).fetchone()
            own = dict.fromkeys(
                [*json.loads(earlier[0] if earlier else "[]"), *map(_criterion, faults)]
            )
            row = test.model_dump(mode="json", exclude={"response"}, exclude_defaults=True)
            kept.execute(
                "INSERT INTO tests VALUES (?, ?, ?3) ON CONFLICT (key) DO UPDATE SET faults = ?3",
                [key, json.dumps({"id": test.id} | row), json.dumps(list(own)[:_NEW_CRITERIA])],
            )
        for saved, new in kept.execute("SELECT test, faults FROM tests ORDER BY rowid"):
            row = json.loads(saved)
            every = list(dict.fromkeys([*row.get("criteria", ()), *json.loads(new)]))
            yield row | ({"criteria": every} if every else {})


def _turns(verdict: Verdict, kinds: Collection[str]) -> Iterator[tuple[Interaction, list[Finding]]]:
    """A fault in an earlier turn of a conversation is tested by asking that turn's question."""
    if NO_TEXT_CAVEAT in verdict.caveats:
        raise InputError("These results were saved with --no-text, so they hold no question.")
    if (row := verdict.interaction) is None:
        return
    turns: dict[int | None, list[Finding]] = defaultdict(list)
    for fault in faults_of(verdict):
        if fault.kind != UNMET and (not kinds or fault.kind in kinds):
            earlier = re.match(r"history\.(\d+)", fault.path or "")
            before = enumerate(row.history[: int(earlier[1])] if earlier else ())
            turns[max((n for n, one in before if one.role == "user"), default=None)].append(fault)
    for place, faults in (turns or {None: []}).items():
        own: dict[str, Any] = {"id": verdict.id, "question": row.question, "history": row.history}
        if place is None:
            own |= {
                "reference": row.reference,
                "criteria": [c.text for c in verdict.criteria or ()],
            }
        else:
            own |= {"question": row.history[place].content, "history": row.history[:place]}
            own["id"] += f"#{1 + sum(one.role == 'user' for one in own['history'])}"
        if own["question"].strip():
            kept = {name: getattr(row, name) for name in ("context", "tools", "metadata")}
            yield Interaction(response="", **own, **kept), faults


def _criterion(fault: Finding) -> str:
    return f"It does not repeat this fault of an earlier answer: {clipped(evidence_of(fault), 800)}"
