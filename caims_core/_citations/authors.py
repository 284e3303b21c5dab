"""Reads a list of authors from the words that stand before a title or a year."""

import re
from dataclasses import dataclass

_WORD = re.compile(r"\S+")
_JOINERS = frozenset("and & und et y e и ... … ., . al al. colleagues".split())
_PARTICLES = frozenset("van von de der den del della di da dos du la le ten ter bin al".split())
_SENTENCE_OPENERS = frozenset(
    "See In The As According For And But Also Both From By With Source Sources "
    "Reference References "
    "Read Cite However Moreover Recently Similarly Finally First Second Yes No Per Unlike".split()
)
_INITIALS = re.compile(r"(?:[^\W\d_]\.-?){1,4}[^\W\d_]?|[^\W\d_]{1,3}|[^\W\d_]-[^\W\d_]\.?")
_NAME = re.compile(r"[^\W\d_][^\W\d_'\u2019-]*(?:['\u2019\u2010-][^\W\d_]+){0,3}")
_UNCASED = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]{2,8}")
LOOK_BACK = 400


@dataclass(frozen=True)
class Authors:
    names: tuple[str, ...]
    """Their surnames, with any given names that are spelt out."""
    start: int
    has_initials: bool
    is_group: bool
    """Whether they are joined by "and" or end in "et al."."""


def authors_before(text: str, end: int) -> Authors | None:
    """Take words backwards, within a line, for as long as they can belong to a list of names."""
    first = max(end - LOOK_BACK, 0)
    first = max(text.rfind("\n", first, end) + 1, first)
    words = list(_WORD.finditer(text, first, end))
    names, start, initials, group = list[str](), end, False, False
    for place, found in enumerate(reversed(words)):
        word = found[0].lstrip("([").rstrip(",;")
        if _is_initials(word if place or word.count(".") > 1 else word.removesuffix(".")):
            initials, start = True, found.start()
        elif word in _JOINERS or word in _PARTICLES or word.rstrip(".") in ("Jr", "Sr", "(Eds.)"):
            group |= word in _JOINERS and word not in ("y", "e", ".")
        elif name := _name(word if place else word.removesuffix(".")):
            names.append(name)
            start = found.start()
        else:
            break
        if found[0][0] in "([":
            break
    return Authors(tuple(reversed(names)), start, initials, group) if names else None


def uncased_authors(text: str, end: int) -> Authors | None:
    """Chinese, Japanese and Korean names have no capitals or spaces to go by."""
    first = max(end - 30, 0)
    clause = re.split(r"[\n\u3002\uff1a:]", text[first:end])[-1]
    names = _UNCASED.findall(clause)
    is_there = names and clause.rstrip(" .,\uff0c").endswith(names[-1])
    return Authors(tuple(names), end - len(clause), False, True) if is_there else None


def _is_initials(word: str) -> bool:
    return word.isupper() and _INITIALS.fullmatch(word) is not None


def _name(word: str) -> str | None:
    bare = re.sub(r"['\u2019]s$", "", word)
    is_name = _NAME.fullmatch(bare) and any(letter.isupper() for letter in bare[:5])
    return bare if is_name and bare not in _SENTENCE_OPENERS else None
