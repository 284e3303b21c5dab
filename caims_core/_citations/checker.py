"""From an answer to the status of each of its references. It blocks, so it runs in a thread."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote

from caims_core._base.interaction import Interaction
from caims_core._base.settings import Settings
from caims_core._base.thinking import split_thinking
from caims_core._citations.citation import Citation
from caims_core._citations.identifiers import why_impossible
from caims_core._citations.lookups import Found, Lookup, Outage
from caims_core._citations.matching import Work, best_match, contradiction, folded, is_near_year
from caims_core._citations.references import Reference, references_in
from caims_core._citations.registries import Registries
from caims_core._models.cache import ReplyCache

MOST_LOOKED_UP = 20
_MOST_LISTED = 200


@dataclass
class CitationCheck:
    citations: list[Citation] = field(default_factory=list)
    caveats: dict[str, None] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        """Whether every reference that could be looked up was. Each caveat names a gap."""
        return not self.caveats


class Checker:
    def __init__(self, settings: Settings, cache: ReplyCache | None) -> None:
        self._registries = Registries(settings, cache)

    def check(self, interaction: Interaction, *, keep: bool = True) -> CitationCheck:
        """``keep`` says whether the cache may hold what the registries said."""
        said = split_thinking(interaction.response)
        references = references_in(f"{said.answer}\n\n{said.unclear}".rstrip())
        listed = sorted(references, key=_urgency)[:_MOST_LISTED]
        given = _Supplied(interaction) if listed else None
        supplied = {one for one in listed if given and given.has(one)}
        open_ones = [one for one in listed if _urgency(one) in (1, 2)]
        chosen = sorted(open_ones, key=lambda one: one in supplied)[:MOST_LOOKED_UP]
        run = _Run(self._registries, keep)
        run.prefetch(chosen)
        if len(chosen) < len(open_ones) or len(listed) < len(references):
            run.lacks(f"Only {MOST_LOOKED_UP} references of an answer are looked up.")
        for one in filter(set(listed).__contains__, references):
            status, detail, work = run.status(one, one in chosen)
            known = {"supplied": one in supplied, "retracted": work and work.retracted}
            run.check.citations.append(
                Citation(text=one.text, status=status, detail=detail, **known)
            )
        return run.check


def _urgency(one: Reference) -> int:
    """Those that cost nothing to refute come first, and links, which are never fetched, last."""
    if one.identifier is None:
        return 2
    if one.identifier.kind == "link":
        return 3
    return 0 if why_impossible(one.identifier.kind, one.identifier.value) else 1


class _Supplied:
    """All that the assistant was given. Its own earlier turns, and the expected answer, are not."""

    def __init__(self, interaction: Interaction) -> None:
        given = (
            m.content for m in (*interaction.history, *interaction.steps) if m.role != "assistant"
        )
        text = "\n".join([interaction.question, *interaction.context, *given])
        self._text = unquote(re.sub(r"\\[nt]", " ", text).replace("\\", "")).lower()
        self._words = f" {folded(self._text)} "

    def has(self, one: Reference) -> bool:
        if one.identifier is None:
            return f" {folded((one.claim and one.claim.title) or one.text)} " in self._words
        value = re.escape(unquote(one.identifier.value).lower())
        label = {"rfc": r"rfc[ -]?0*", "pmid": r"(?:pmid|pubmed)\D{0,20}" * (len(value) < 5)}
        pattern = rf"{label.get(one.identifier.kind, '')}(?<![1-9]){value}"
        return re.search(rf"{pattern}(?:v\d+)?(?![0-9a-z])", self._text) is not None


_Status = tuple[str, str | None, Work | None]


class _Run:
    def __init__(self, registries: Registries, keep: bool) -> None:
        self.check, self._registries, self._keep = CitationCheck(), registries, keep
        self._known: dict[tuple[Lookup, str], Found | Outage] = {}

    def lacks(self, why: str) -> None:
        self.check.caveats[why] = None

    def prefetch(self, references: Sequence[Reference]) -> None:
        named = [one.identifier for one in references if one.identifier]
        for kind, lookup in (("arxiv", self._registries.arxiv), ("pmid", self._registries.pubmed)):
            self._fetch(lookup, (one.value for one in named if one.kind == kind))

    def status(self, one: Reference, is_chosen: bool) -> _Status:
        if one.identifier and one.identifier.kind == "link":
            return "unchecked", "Links are never fetched.", None
        if one.identifier and (why := why_impossible(one.identifier.kind, one.identifier.value)):
            return "not_found", why, None
        if not is_chosen:
            return "unchecked", f"Over the limit of {MOST_LOOKED_UP} for one answer.", None
        try:
            return self._identified(one) if one.identifier else self._searched(one)
        except Outage as outage:
            return "unchecked", str(outage), None

    def _fetch(self, lookup: Lookup, keys: Iterable[str]) -> None:
        wanted = [key for key in dict.fromkeys(keys) if (lookup, key) not in self._known]
        self._known |= {
            (lookup, k): found for k, found in lookup.find(wanted, keep=self._keep).items()
        }

    def _find(self, lookup: Lookup, key: str) -> Found:
        self._fetch(lookup, [key])
        if isinstance(found := self._known[lookup, key], Outage):
            name = lookup.host.name
            self.lacks(
                f"{name} could not be reached. What went unchecked does not count "
                "against the answer."
            )
            raise Outage(f"{name} could not be reached ({found}).")
        return found

    def _identified(self, one: Reference) -> _Status:
        assert one.identifier is not None
        kind, value, registries = one.identifier.kind, one.identifier.value, self._registries
        lookup = {"arxiv": registries.arxiv, "pmid": registries.pubmed}.get(
            kind, registries.handles
        )
        names = [f"10.17487/RFC{value:0>4}", f"10.17487/RFC{value}"] if kind == "rfc" else [value]
        if (name := next((name for name in names if self._find(lookup, name)), None)) is None:
            return "not_found", f"{lookup.host.name} has no such identifier.", None
        try:
            found = self._find(registries.works if lookup is registries.handles else lookup, name)
        except Outage:
            if one.claim is not None:
                raise
            found = []
        if not (found and found[0].titles):
            return "verified", "It exists. Its title and authors were not compared.", None
        if differs := contradiction(found[0], one.claim, one.surroundings):
            return "mismatch", f"It belongs to a work with {differs}: {found[0]}.", None
        return "verified", f"{'It is' if one.claim else 'It exists, and is'} {found[0]}.", found[0]

    def _searched(self, one: Reference) -> _Status:
        assert one.claim is not None
        found = self._find(self._registries.search, one.text[:500])
        status, work = best_match(found, one.claim, one.text)
        if work is None:
            return status, "A search of Crossref found no such work. It lacks many books.", None
        if status == "mismatch":
            return status, f"That title is by other authors: {work}.", None
        other_year = "" if is_near_year(work, one.claim) else " The year differs."
        return status, f"It is {work}.{other_year}", work
