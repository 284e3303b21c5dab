"""A run, boiled down to what a comparison needs, and one file's results split into runs."""

import hashlib
import sys
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from caims_core._base.errors import InputError
from caims_core._base.interaction import MADE_ID, IdMaker
from caims_core._base.words import clipped
from caims_core._judge.findings import is_fault, worst_first, worst_of
from caims_core._judge.missing import Skipped, gap_in
from caims_core._judge.parts import Finding
from caims_core._judge.verdict import Verdict, differences, missing_judges
from caims_core._runs.analysis import basis_of
from caims_core._runs.groups import NO_GROUP, group_of
from caims_core._runs.limits import is_barred

_QUOTED, MOST_VALUES, _MOST_FIELDS = 300, 20, 200


@dataclass(frozen=True, slots=True)
class ComparedRow:
    figures: dict[str, float]
    """The score, the KPIs, and any sub-scores that were asked for."""
    cluster: str
    question: str
    response: str
    explanation: str | None
    faults: dict[str, bool]
    """The kinds of finding, and whether one of each lowered the score."""
    gap: str | None
    """Why a gate cannot use it."""
    is_barred: bool
    """Whether it fails whatever its score, as with an unmet criterion."""
    worst: Finding | None
    is_critical: bool
    groups: dict[str, str]

    def passes(self, threshold: float) -> bool:
        return not self.is_barred and round(self.figures["score"], 8) >= round(threshold, 8)

    def gravity(self, threshold: float) -> int:
        """0 if it passes, 1 if it fails, and 2 if it fails with a critical finding."""
        return 0 if self.passes(threshold) else 1 + self.is_critical


class Run:
    """A row that lacks a whole judge counts as unscored: its score is another panel's."""

    def __init__(
        self,
        name: str,
        first: Verdict,
        subscores: Collection[str] = (),
        group_by: Sequence[str] = (),
        unpaired: bool = False,
    ) -> None:
        self.name, self._subscores = name, subscores
        self.group_by, self.unpaired = list(dict.fromkeys(group_by)), unpaired
        self.fields: dict[str, set[str]] = {}
        """The metadata's names, each with its values until there are too many to be groups."""
        self.skipped, self.unsaved = Skipped(), 0
        self.asked: dict[str, bytes] = {}
        """For each row whose id we made, a hash of its user's turns."""
        self.scored: dict[str, ComparedRow] = {}
        self.ids: dict[str, None] = {}
        self.caveats: dict[str, None] = {}
        self.mixed: str | None = None
        self.served: set[str] = set()
        self.truncated = 0
        self.provenance, self.basis = first.provenance, basis_of(first)

    def add(self, verdict: Verdict) -> None:
        if not self.mixed and (found := differences(self.provenance, verdict.provenance)):
            self.mixed = f"Rows of {self.name} differ from each other in {' and '.join(found)}."
        if self.unpaired and verdict.id in self.ids:
            verdict = verdict.model_copy(update={"id": f"{verdict.id} ({len(self.ids) + 1})"})
        if verdict.id in self.ids:
            raise InputError(
                f"{self.name} has the id {verdict.id!r} twice, so its rows cannot be paired. Give "
                "each row its own id, or split the file with --by FIELD."
            )
        self.ids[verdict.id] = None
        self.skipped.add(verdict)
        self.unsaved += verdict.provenance.unsaved
        if (asked := verdict.interaction) and asked.question and MADE_ID.fullmatch(verdict.id):
            turns = [*(m.content for m in asked.history if m.role == "user"), asked.question]
            said = unicodedata.normalize("NFC", "\0".join(turns))
            self.asked[verdict.id] = hashlib.sha256(said.encode()).digest()[:12]
        self.caveats.update(dict.fromkeys(verdict.caveats))
        self.truncated += verdict.provenance.truncated
        self.served.update(j.served_model for j in verdict.provenance.judges if j.served_model)
        if verdict.score is not None and not missing_judges(verdict):
            scoring = verdict.provenance.scoring
            wanted = {k: verdict.subscores[k] for k in self._subscores if k in verdict.subscores}
            self.scored[verdict.id] = ComparedRow(
                {"score": verdict.score, **verdict.kpis, **wanted},
                (asked and asked.conversation_id) or verdict.id,
                asked.question[:_QUOTED] if asked else "",
                clipped(asked.response[: 4 * _QUOTED], 2 * _QUOTED) if asked else "",
                verdict.explanation,
                {
                    finding.kind: is_fault(finding, scoring)
                    for finding in reversed(worst_first(verdict.findings, scoring))
                },
                gap_in(verdict),
                is_barred(verdict),
                worst_of(verdict.findings, scoring),
                any(
                    one.severity == "critical" and is_fault(one, scoring)
                    for one in verdict.findings or ()
                ),
                self._groups(verdict),
            )

    def _groups(self, verdict: Verdict) -> dict[str, str]:
        groups = {field: group_of(verdict, field) for field in self.group_by}
        for field, value in verdict.interaction.metadata.items() if verdict.interaction else ():
            if field in self.fields or len(self.fields) < _MOST_FIELDS:
                values = self.fields.setdefault(field, set())
                is_plain = value not in (None, "") and not isinstance(value, dict | list)
                if is_plain and len(values) <= MOST_VALUES and not self.group_by:
                    values.add(groups.setdefault(field, group_of(verdict, field)))
        return {field: sys.intern(name) for field, name in groups.items() if name != NO_GROUP}

    def pair_with(self, base: "Run") -> int:
        """Give the base's ids to rows that have none of their own and the same user's turns.

        A made id depends on the system prompt and the assistant's earlier turns too, which is
        just what differs between two versions. Returns how many rows were paired in this way.
        """
        waiting: dict[bytes, deque[str]] = defaultdict(deque)
        for name, asked in base.asked.items():
            if name not in self.ids:
                waiting[asked].append(name)
        names = {
            name: waiting[asked].popleft()
            for name, asked in self.asked.items()
            if name not in base.ids and waiting[asked]
        }
        self.ids = {names.get(name, name): None for name in self.ids}
        self.scored = {names.get(name, name): row for name, row in self.scored.items()}
        return len(names)


def runs_by_scope(
    named: Mapping[str, Iterable[Verdict]],
    subscores: Collection[str] = (),
    group_by: Sequence[str] = (),
    unpaired: bool = False,
) -> list[list[Run]]:
    """Return the runs to compare: one list, or if the files have both scopes, one for each."""
    scopes: dict[str, dict[str, Run]] = {name: {} for name in named}
    for name, verdicts in named.items():
        for verdict in verdicts:
            if not isinstance(verdict, Verdict):
                raise InputError("A run is an iterable of verdicts, such as read_verdicts(path).")
            if (scope := verdict.provenance.scope) not in scopes[name]:
                scopes[name][scope] = Run(name, verdict, subscores, group_by, unpaired)
            scopes[name][scope].add(verdict)
        if not scopes[name]:
            raise InputError(f"{name} has no verdicts, so there is nothing to compare.")
    if all(len(own) == 1 for own in scopes.values()):
        return [[run for own in scopes.values() for run in own.values()]]
    base = next(iter(scopes.values()))
    for name, own in scopes.items():
        for scope in base.keys() - own.keys():
            raise InputError(f"{name} has no row with the scope {scope}. Score it with that too.")
        if "conversation" in own:
            own["conversation"].name += " (whole conversations)"
    return [[own[scope] for own in scopes.values()] for scope in base]


def paired_groups(groups: Mapping[str, list[Verdict]], field: str) -> dict[str, list[Verdict]]:
    """Give the parts of one file ids that pair up.

    Made ids count repeats over the whole file, so they are counted again within each part. Where
    the file's own ids never repeat across the parts, rows pair by their question.
    """
    owners: dict[str, set[str]] = defaultdict(set)
    for name, verdicts in groups.items():
        for verdict in verdicts:
            owners[verdict.id].add(name)
    ids_pair = any(len(names) > 1 for names in owners.values())
    paired = {}
    for name, verdicts in groups.items():
        seen = Counter[str]()
        paired[name] = [
            _renamed(verdict, _key(verdict, field, ids_pair), seen) for verdict in verdicts
        ]
    return paired


def _key(verdict: Verdict, field: str, ids_pair: bool) -> str | None:
    asked = verdict.interaction
    if asked and field == "prompt" and "test" in asked.metadata:  # promptfoo: the questions differ
        return f"test {asked.metadata['test']}, {asked.metadata.get('provider')}"
    if ids_pair:
        return None
    if made := MADE_ID.fullmatch(verdict.id):
        return made[1] + (made[2] or "")
    return IdMaker().next_id(asked.history, asked.question) if asked and asked.question else None


def _renamed(verdict: Verdict, key: str | None, seen: Counter[str]) -> Verdict:
    if key is None:
        return verdict
    seen[key] += 1
    return verdict.model_copy(update={"id": key if seen[key] == 1 else f"{key}-{seen[key]}"})
