"""An answer's references: identifiers with what is claimed of them, and claims without one."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

from caims_core._citations.claims import Claim, claims_in
from caims_core._citations.identifiers import Identifier, identifiers_in

_REACH = 250
_PROSE_WORD = re.compile(r"(?<![\w'\u2019./-])[a-z]{2,}")
_SOURCE_WORDS = frozenset(
    "of and the in on for at de et al vol no pp doi from available online retrieved preprint "
    "published see url journal volume number pages year title author booktitle "
    "publisher eprint".split()
)
_SOURCE_END = re.compile(
    r"\n|https?:|\u3002|(?<=[\d)])\.(?=\s|$)|(?<=[a-z]{4})\.(?= [A-Z][a-z]* [a-z])"
    rf"|,? (?!(?:{'|'.join(sorted(_SOURCE_WORDS))})\b)[a-z]{{2}}|$"
)


@dataclass(frozen=True)
class Reference:
    text: str
    """As the answer wrote it. Without an identifier, this is all that a search is sent."""
    identifier: Identifier | None
    claim: Claim | None
    surroundings: str


def references_in(text: str) -> list[Reference]:
    """Return them in order, each once."""
    claims, found = claims_in(text), list[tuple[int, Reference]]()
    starts, used = [claim.start for claim in claims], set()
    named: dict[Claim, set[str]] = {}
    for one in identifiers_in(text):
        claim = None if one.kind == "link" else _claim_for(one, text, claims, starts)
        if claim and one.kind in named.setdefault(claim, set()):
            claim = None  # a second DOI after one title is another work's
        if claim and one.kind == "rfc" and not claim.is_formal:
            claim = None  # a quotation beside an RFC is more often from it than its title
        start, end = one.start, one.end
        if claim:
            used.add(claim)
            named[claim].add(one.kind)
            start, end = min(start, claim.start), max(end, claim.end)
        around = text[max(start - _REACH, 0) : end + _REACH]
        found.append(
            (
                start,
                Reference(
                    _tidy(text[start:end] if claim else _shown(one, text)), one, claim, around
                ),
            )
        )
    for claim, following in zip(claims, [*starts[1:], len(text)], strict=False):
        if claim.is_whole and claim not in used:
            whole = _tidy(_with_source(text, claim, following))
            found.append((claim.start, Reference(whole, None, claim, whole)))
    return _distinct([reference for _, reference in sorted(found, key=lambda pair: pair[0])])


def _claim_for(
    one: Identifier, text: str, claims: Sequence[Claim], starts: Sequence[int]
) -> Claim | None:
    """Return the claim that only a journal's details separate from it, or one right after it."""
    index = bisect_right(starts, one.start)
    if index and one.start - (before := claims[index - 1]).end <= _REACH:
        gap = text[before.end : one.start]
        is_entry = text[before.start] == "@" and "\n}" not in gap
        *lines, last = gap.split("\n")
        runs_on = not lines or (
            len(lines) == 1
            and not re.match(r"\s*(\d+[.)]|\[\d+\]|[-*] (?!doi|\**(doi|link|url)))", last, re.I)
        )
        is_sentence = not before.title and re.search(r"\. [A-Z]\w* [a-z]", gap)
        if is_entry or (
            runs_on and not is_sentence and set(_PROSE_WORD.findall(gap)) <= _SOURCE_WORDS
        ):
            return before
    after = claims[index] if index < len(claims) else None
    is_next = after and after.title and not after.authors and after.start - one.end <= 4
    return after if after and is_next and not text[one.end : after.start].strip(" ,:(") else None


def _with_source(text: str, claim: Claim, limit: int) -> str:
    """Add the journal and its numbers, and none of the prose that follows."""
    if text[claim.start] == "@":
        return f"{', '.join(claim.authors)} ({claim.year}). {claim.title}"
    tail = text[claim.end : min(limit, claim.end + 160)]
    stop = _SOURCE_END.search(tail, 1)
    return (text[claim.start : claim.end] + tail[: stop.start() if stop else None]).rstrip(" ,;(")


def _shown(one: Identifier, text: str) -> str:
    return one.value if one.kind == "link" else text[one.start : one.end]


def _tidy(text: str) -> str:
    return " ".join(text.replace("*", "").split())


def _distinct(references: Sequence[Reference]) -> list[Reference]:
    """An identifier that is given to two titles is two references, and a bare repeat is none."""
    claimed = {
        (r.identifier.kind, r.identifier.value) for r in references if r.identifier and r.claim
    }
    kept: dict[object, Reference] = {}
    for one in references:
        name = one.identifier and (one.identifier.kind, one.identifier.value)
        if one.claim or name not in claimed:
            kept.setdefault((name, one.claim and (one.claim.title or "").casefold()), one)
    return list(kept.values())
