"""DOIs, arXiv ids, PubMed ids, RFC numbers and links. Each pattern is bounded."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal
from urllib.parse import unquote

Kind = Literal["doi", "arxiv", "pmid", "rfc", "link"]
_ARXIV_ID = r"\d{4}\.\d{4,6}|[a-z][a-z-]{1,15}(?:\.[a-z-]{2,12})?/\d{7}"
_VISIBLE = r"[!#-&(-_a-z{-~]"  # ASCII without spaces, quotes and backticks
_START = r"(?<![A-Za-z0-9])"
_FOUND = re.compile(
    rf"""
    {_START}(?:https?://)?(?:dx\.|www\.)?doi\.org/(?P<linked>10\.\d{{4,9}}(?:/|%2f){_VISIBLE}{{1,300}}+)
  | {_START}(?:(?:https?://)?(?:www\.|export\.)?arxiv\.org/(?:abs|pdf|html)/
            |arxiv(?:[ ](?:preprint|id|e-prints?))?[ :\uff1a]{{0,3}}|corr,?[ ]abs/)
        (?P<arxiv>{_ARXIV_ID})(?:v\d{{1,3}})?(?![0-9])(?:\.pdf)?
  | {_START}(?:(?:https?://)?(?:pubmed\.ncbi\.nlm\.nih\.gov|(?:www\.)?ncbi\.nlm\.nih\.gov/pubmed)/
            |(?:pmid|pubmed[ ]id)[ :\uff1a\#]{{0,3}}|pubmed:[ ]?)(?P<pmid>\d{{1,12}})(?![0-9A-Za-z])
  | {_START}(?:(?:https?://)?(?:www\.)?(?:rfc-editor\.org/(?:rfc|info)|[a-z]{{1,12}}\.ietf\.org
            /(?:doc/html|doc|html|rfc))/rfc|(?-i:RFC)[ \u00a0-]?)
        (?P<rfc>\d{{1,5}})(?![0-9A-Za-z]|[-,]\d{{3}})
  | {_START}(?P<link>https?://{_VISIBLE}{{1,2000}}+)
  | (?:{_START}(?P<label>doi)[ :\uff1a]{{0,3}}|(?<![A-Za-z0-9.,/$\u20ac\u00a3]))
        (?P<doi>10\.\d{{4,9}}/{_VISIBLE}{{1,300}}+)
    """,
    re.IGNORECASE | re.VERBOSE | re.ASCII,
)
_BRACKETS = {"(": ")", "[": "]", "{": "}", "<": ">"}
_NEXT_ONE = re.compile(r"[,;](?=10\.\d{4}|doi|https?:)|\]\(|</|<br|\||\[\^?\d", re.IGNORECASE)
_ARXIV_DOI = re.compile(rf"10\.48550/arxiv\.({_ARXIV_ID})(?:v\d+)?")


@dataclass(frozen=True)
class Identifier:
    kind: Kind
    value: str
    """In the registry's spelling."""
    start: int
    end: int


def identifiers_in(text: str) -> Iterator[Identifier]:
    position = 0
    while found := _FOUND.search(text, position):
        group = str(found.lastgroup)
        value, position = found[group], found.end()
        if group in ("linked", "doi", "link"):
            value = _trimmed(value)
            position = found.start(group) + max(len(value), 1)
        if named := _named(group, value, labelled=bool(found["label"])):
            yield Identifier(*named, found.start(), position)


def _named(group: str, value: str, *, labelled: bool) -> tuple[Kind, str] | None:
    if group == "link":
        return "link", value
    if group in ("pmid", "rfc"):
        return "pmid" if group == "pmid" else "rfc", str(int(value))
    if group == "linked":
        value = unquote(re.split(r"\?|#(?!$)", value)[0]).rstrip("/")
    value = value.replace("\\", "").lower()
    if preprint := _ARXIV_DOI.fullmatch(value):
        group, value = "arxiv", preprint[1]
    if group == "arxiv":
        return "arxiv", re.sub(r"\.[a-z-]+/", "/", value)
    suffix = value.partition("/")[2]
    is_arithmetic = not re.search(r"\d", suffix) or re.fullmatch(
        r"\d{1,4}(\.\d{1,2})?\W*|.*=.*", suffix
    )
    is_placeholder = not suffix.strip("x.-") or suffix.startswith(("<", "{", "[", "$"))
    return (
        None
        if is_placeholder or (is_arithmetic and group == "doi" and not labelled)
        else ("doi", value)
    )


def _trimmed(value: str) -> str:
    """End at a bracket that it did not open, and drop the sentence's punctuation."""
    value, waiting = _NEXT_ONE.split(value, maxsplit=1)[0], []
    for index, sign in enumerate(value):
        if sign in _BRACKETS:
            waiting.append((_BRACKETS[sign], index))
        elif sign in _BRACKETS.values():
            if not waiting or waiting[-1][0] != sign:
                value = value[:index]
                break
            waiting.pop()
    return (value[: waiting[0][1]] if waiting else value).rstrip(".,;:!?*_\\")


def why_impossible(kind: Kind, value: str) -> str | None:
    """Say why no work could have this identifier. That needs no registry."""
    if kind in ("pmid", "rfc") and value == "0":
        return "Numbers start at 1."
    if kind != "arxiv":
        return None
    archive, _, number = value.rpartition("/")
    period, serial = number[:4], number[4:].lstrip(".")
    if not 1 <= int(period[2:]) <= 12:
        return f"An arXiv id starts with a year and a month, and {period[2:]} is no month."
    if archive:
        return "Ids of this form ran from 1991 to March 2007." if "0703" < period < "9107" else None
    if period < "0704":
        return "Ids of this form began in April 2007."
    digits = 5 if period >= "1501" else 4
    return (
        None
        if len(serial) == digits and int(serial)
        else f"Ids of {period} end in {digits} digits, from 1."
    )
