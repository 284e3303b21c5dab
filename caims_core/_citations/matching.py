"""Whether a registry's record is the work that was claimed. Doubt favours the answer."""

import re
import unicodedata
from collections.abc import Sequence
from html import unescape

from rapidfuzz import fuzz

from caims_core._base.values import Saved
from caims_core._citations.claims import Claim

_SAME = 92
"""Out of 100. It forgives spelling and punctuation, and not a changed phrase."""
_SUBTITLE = re.compile(r"[:?.!] | [-\u2013\u2014] ")
_LETTERS = str.maketrans(
    {"ß": "ss", "ø": "o", "ł": "l", "đ": "d", "\u0131": "i", "æ": "ae", "&": " and "}
)
_COMMON = frozenset("with from that this their into between using based about".split())


class Work(Saved):
    """What a registry knows of one. All is empty where it only knows that the work exists."""

    titles: tuple[str, ...] = ()
    authors: tuple[str, ...] = ()
    """Surnames, or whole names."""
    years: tuple[int, ...] = ()
    venues: tuple[str, ...] = ()
    retracted: bool | None = None

    def __str__(self) -> str:
        who = self.authors[0] + " et al." * bool(self.authors[1:]) if self.authors else ""
        by = ", ".join(filter(None, [who, *map(str, self.years[:1])]))
        title = " ".join(_unmarked(self.titles[0]).split())[:200] if self.titles else "untitled"
        return f'"{title}"' + f" ({by})" * bool(by)


def _unmarked(text: str) -> str:
    return re.sub(r"</?[a-z][\w:]{0,20}[^<>]{0,100}>", "", unescape(text))


def folded(text: str) -> str:
    """Return text without markup, accents, case and punctuation."""
    bare = unicodedata.normalize("NFKD", _unmarked(text).casefold().translate(_LETTERS))
    return " ".join(re.sub(r"[\u0300-\u036f'\u2019]", "", bare).translate(_Spaced()).split())


class _Spaced(dict[int, str]):
    def __missing__(self, code: int) -> str:
        self[code] = sign if (sign := chr(code)).isalnum() else " "
        return self[code]


def has_title(work: Work, claimed: str, text: str) -> bool:
    """Either side may lack its subtitle, and a title with a full stop in it may be read short."""
    ours, around = folded(claimed), folded(text)
    for title in work.titles:
        theirs = folded(title)
        forms = [(ours, theirs), (_main(claimed), theirs), (ours, _main(title))]
        if any(a and b and fuzz.ratio(a, b) >= _SAME for a, b in forms):
            return True
        if len(theirs) > len(ours) and theirs.startswith(ours) and _appears(theirs, around):
            return True
    return False


def _main(title: str) -> str:
    main = folded(_SUBTITLE.split(title, maxsplit=1)[0])
    return main if len(main) >= 12 else ""


def _appears(part: str, whole: str) -> bool:
    return len(part) <= len(whole) and fuzz.partial_ratio(part, whole) >= _SAME


def shares_an_author(work: Work, claim: Claim) -> bool | None:
    """None where the two cannot be compared."""
    theirs = {word for name in work.authors for word in folded(name).split() if len(word) > 1}
    ours = {word for name in claim.authors for word in folded(name).split() if len(word) > 1}
    if not theirs or not ours or _script("".join(theirs)) != _script("".join(ours)):
        return None
    return any(fuzz.ratio(a, b) >= 82 for a in ours for b in theirs)


def _script(text: str) -> str:
    letters = [unicodedata.name(sign, "?").split()[0] for sign in sorted(text) if sign.isalpha()]
    return letters[len(letters) // 2] if letters else ""


def is_near_year(work: Work, claim: Claim) -> bool:
    return not (work.years and claim.year) or any(abs(y - claim.year) <= 1 for y in work.years)


def _overlap(work: Work, claimed: str) -> float:
    """Return the share of telling words in common, by their stems."""

    def stems(text: str) -> set[str]:
        words = folded(text).split()
        if len(words) < 3 and not text.isascii():  # a script without spaces
            return {word[i : i + 2] for word in words for i in range(len(word) - 1)}
        return {word[:6] for word in words if len(word) > 3 and word not in _COMMON}

    pairs = ((stems(claimed), stems(title)) for title in work.titles)
    return max(len(a & b) / min(len(a), len(b)) if a and b else 1 for a, b in pairs)


def contradiction(work: Work, claim: Claim | None, surroundings: str) -> str | None:
    """Say what shows that an identifier belongs to clearly another work, if anything does."""
    if claim is None or not work.titles:
        return None
    shared, around = shares_an_author(work, claim), folded(surroundings)
    if claim.title and has_title(work, claim.title, surroundings):
        is_sure = claim.is_formal and len(work.authors) > 1  # a lone one can be a collaboration
        return "other authors" if shared is False and is_sure else None
    if not claim.title and any(_appears(folded(title), around) for title in work.titles):
        return None
    if claim.title and _script(folded(claim.title)) in {_script(folded(t)) for t in work.titles}:
        same_people = shared and is_near_year(work, claim)
        if _overlap(work, claim.title) < (0.2 if same_people else 0.5):
            return "another title"
    is_elsewhere = not is_near_year(work, claim) or (len(work.authors) > 1 and claim.is_formal)
    return "other authors" if shared is False and is_elsewhere else None


def best_match(found: Sequence[Work], claim: Claim, text: str) -> tuple[str, Work | None]:
    """Return a search's status. One title can belong to several works, and to a book's reviews."""
    titled = [work for work in found if has_title(work, claim.title or "", text)]
    if own := [work for work in titled if shares_an_author(work, claim) is not False]:
        return "verified", max(own, key=lambda work: is_near_year(work, claim))
    for work in titled:
        in_its_venue = any(_appears(folded(venue), folded(text)) for venue in work.venues)
        is_distinctive = len((claim.title or "").split()) >= 5 and claim.is_formal
        if is_distinctive and is_near_year(work, claim) and (in_its_venue or not work.venues):
            return "mismatch", work
    return "no_match", None
