"""What an answer says a work is: its authors, title and year, in the usual styles of reference.

Each style is found from an anchor, such as a year or a quotation, by looking a bounded way around.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

_YEAR = r"(?:1[6-9]|20)\d\d"
_ANY_YEAR = re.compile(rf"(?<![\d/-])(?<!\d\.)({_YEAR})(?![\d/]|\.\d)")
_DATED = re.compile(
    rf"[(\uff08]({_YEAR})[a-z]?(?:, [A-Z][a-z]{{2,8}}\.?(?: \d\d?)?)?[)\uff09][.,:]?[ "
    rf"]?|(?<=[.,] )({_YEAR})[a-z]?\. "
)
_QUOTED = re.compile(
    r'(?<![A-Za-z0-9])"([^\s"][^"\n]{6,300}+)"|\u201c([^\u201c\u201d\n]{6,300}+)\u201d'
    r"|\u00ab ?([^\u00ab\u00bb\n]{6,300}+)\u00bb|\u201e([^\u201e\u201c\n]{6,300}+)\u201c"
    r"|[\u300c\u300e\u300a]([^\u300c-\u300f\u300a\u300b\n]{4,200}+)[\u300d\u300f\u300b]"
    r"|(?<= )['\u2018]((?:[^'\u2018\u2019\n]|['\u2019](?=\w)|(?<=s)['\u2019](?= "
    r"[a-z])){6,300}+)['\u2019]"
    r"|(?<![*\w])\*{1,2}([^\s*][^*\n]{10,300}+)\*"
)
_INITIALLED = re.compile(
    r"(?:(?<=[\w,] )[A-Z]{1,3}|et al|(?<=[ .-])[A-Z])\. (?=[^\W\d_]{2}|[AI] |[A-Z]-[a-z]|[\d\"])"
)
_SENTENCE_END = re.compile(r"(?<![ .][A-Z])(?<! vs)(?<! St)(?<!spp)\.(?=\s|$)|\n|$")
_SCHOLARLY = re.compile(
    r"et al|\b(?:papers?|study|studies|articles?|preprint|journal|proceedings|review|conference|"
    r"transactions|vol|pp|arxiv|doi)\b|\u8ad6\u6587|\u8bba\u6587",
    re.IGNORECASE,
)
_LEAD_IN = re.compile(
    rf"(?:[ ,.:]|['\u2019]s|\(?{_YEAR}[a-z]?\)?|\b(?:in|their|his|her|the|a|an|paper|study|article|"
    r"review|titled|entitled|called|published|wrote|seminal|landmark|classic)\b){0,16}+$"
)
_BYLINE = re.compile(
    rf"[ ,(]{{0,3}}(?:\(?{_YEAR}\)?[ ,]{{1,2}})?(?:by )?((?:[^\W\d_]|[ .,&'\u2019-]){{3,200}})"
)
_BIBTEX = re.compile(r"@[A-Za-z]{4,14}\{[^@]{1,2000}?\n? *\}(?=\s*(?:\n|$))(?!\s*\w+ *=)")
_CLOSING_YEAR = re.compile(
    rf"(?<=[. ] |[a-z] )({_YEAR})(?: [A-Z][a-z]{{2}}(?: \d\d?)?)?(?=;|\.?$|\. "
    r"*(?:doi|DOI|PMID|http))"
    rf"|(?<=[\w.] )\(({_YEAR})\)(?=\.|$| doi| http)"
)
_ANY_SENTENCE = re.compile(r"(?:\b[a-z]+ ){4}")
_TAIL = 160


@dataclass(frozen=True)
class Claim:
    start: int
    end: int
    """Where the title ends, or without one, the year."""
    title: str | None
    authors: tuple[str, ...] = ()
    year: int | None = None
    is_formal: bool = False
    """Whether the authors are written as in a list of references, and so surely are authors."""

    @property
    def is_whole(self) -> bool:
        return bool(self.title and self.authors and self.year)


def claims_in(text: str) -> list[Claim]:
    """Return them in order. Of claims that overlap, the fuller and then the earlier one is kept."""
    found = [*_bibtex(text), *_quoted(text), *_dated(text), *_numbered(text)]
    taken, kept = bytearray(len(text) + 1), []
    for claim in sorted(found, key=lambda one: not one.is_whole):
        if taken.find(1, claim.start, claim.end) < 0:
            taken[claim.start : claim.end] = b"\1" * (claim.end - claim.start)
            kept.append(claim)
    return sorted(kept, key=lambda one: one.start)


def _line_around(text: str, start: int, end: int) -> tuple[str, str]:
    before, after = text[max(start - _TAIL, 0) : start], text[end : end + _TAIL]
    return before.rpartition("\n")[2], after.partition("\n")[0]


def _is_title(title: str) -> bool:
    is_uncased = title[:1].isalpha() and title[0].lower() == title[0].upper()
    return is_uncased or (len(title.split()) >= 2 and not title[0].islower())


@dataclass(frozen=True)
class Authors:
    names: tuple[str, ...]
    """Their surnames, with any given names that are spelt out."""
    start: int
    has_initials: bool
    is_group: bool
    """Whether they are joined by "and" or end in "et al."."""


def _claim(authors: Authors, end: int, title: str | None, year: str | None) -> Claim:
    return Claim(
        authors.start, end, title, authors.names, int(year) if year else None, authors.has_initials
    )


def _dated(text: str) -> Iterator[Claim]:
    """APA, Harvard and ACM: authors, a year, and a title without quotes."""
    for dated in _DATED.finditer(text):
        authors, year = authors_before(text, dated.start()), dated[1] or dated[2]
        if authors is None or not (authors.has_initials or authors.is_group):
            continue
        rest = text[dated.end() : dated.end() + 300]
        stop = _SENTENCE_END.search(rest)
        title = rest[: stop.start() if stop else None].strip(" *_")
        is_listed = dated[0].endswith((". ", ": ")) or (
            authors.has_initials and not dated[0].endswith(", ")
        )
        after = rest[len(title) :].partition("\n")[0].strip(" .*")
        has_source = after[:1].isupper() and (
            _SCHOLARLY.search(after) or re.search(r"\d", after[:120])
        )
        if is_listed and _is_title(title) and (authors.has_initials or dated[2] or has_source):
            yield _claim(authors, dated.end() + len(title), title, year)
        else:
            yield _claim(authors, dated.end(), None, year)


def _numbered(text: str) -> Iterator[Claim]:
    """Vancouver and Nature: authors with initials, a title, a journal, and then the year."""
    for stop in _INITIALLED.finditer(text):
        rest = text[stop.end() : stop.end() + 300 + _TAIL].partition("\n")[0]
        if not (year := _CLOSING_YEAR.search(rest)):
            continue
        ending = _SENTENCE_END.search(rest, 0, year.start())
        title = rest[: ending.start() if ending else 0]
        if not rest[len(title) : year.start()].strip(" .("):  # then a question mark ended the title
            title = title[: title.rfind("?") + 1]
        authors = authors_before(text, stop.end() - 1) if _is_title(title) else None
        if (
            authors
            and authors.has_initials
            and not _ANY_SENTENCE.search(rest, len(title) + 1, year.start())
        ):
            yield _claim(authors, stop.end() + len(title), title, year[year.lastindex or 0])


def _quoted(text: str) -> Iterator[Claim]:
    """MLA, Chicago, IEEE and prose: a title in quotes or italics, with its authors on one side."""
    for quoted in _QUOTED.finditer(text):
        if not _is_title(title := quoted[quoted.lastindex or 0].strip(" ,.")):
            continue
        before, after = _line_around(text, *quoted.span())
        lead = found[0] if (found := _LEAD_IN.search(before[-70:])) else ""
        is_introduced, is_italic = bool(_SCHOLARLY.search(lead)), quoted[0].startswith("*")
        authors = authors_before(text, quoted.start() - len(lead) + lead.startswith("."))
        authors, end = authors or _uncased(text, quoted.start()), quoted.end()
        is_list = authors is not None and (authors.has_initials or authors.is_group)
        if not is_list and (byline := _byline(text, end, lone=is_introduced)):
            authors, end = byline
        opening = text[
            min(authors.start if authors else end, quoted.start() - len(lead)) : quoted.start()
        ]
        year = (
            _ANY_YEAR.search(opening) or _ANY_YEAR.search(after) or _ANY_YEAR.search(before[-60:])
        )
        if is_italic and not (is_list and _ANY_YEAR.search(lead)):
            continue  # italics mark a journal as often as a work, except straight after the year
        is_styled = (authors and authors.has_initials) or (is_list and _ANY_YEAR.search(opening))
        is_listed = end == quoted.end() and (lead.startswith(". ") or is_styled)
        if authors and year and (is_listed or _SCHOLARLY.search(f"{before[-80:]} {after}")):
            start = min(authors.start, quoted.start())
            yield Claim(start, end, title, authors.names, int(year[1]), authors.has_initials)
        elif len(title.split()) >= 3 and (is_introduced or _is_title_case(title)):
            yield Claim(*quoted.span(), title)


def _is_title_case(title: str) -> bool:
    long_words = [word for word in title.split() if len(word) > 4]
    return (
        bool(long_words) and all(word[0].isupper() for word in long_words) and not title.isupper()
    )


def _uncased(text: str, end: int) -> Authors | None:
    dated = re.search(
        rf"[ (\uff08]{{1,2}}{_YEAR}\u5e74?[)\uff09]?[ .,\u306e\u7684]{{0,2}}$",
        text[max(end - 12, 0) : end],
    )
    return uncased_authors(text, end - len(dated[0])) if dated else None


def _byline(text: str, start: int, *, lone: bool) -> tuple[Authors, int] | None:
    """Return the names that follow a title, and where they end. ``lone`` needs no "by"."""
    if not (found := _BYLINE.match(text, start)):
        return None
    best = None
    for word in list(re.finditer(r"\S+", found[1]))[:30]:
        authors = authors_before(text, end := found.start(1) + word.end())
        if authors is None or authors.start > found.start(1):
            if best is not None or not word[0][0].isupper():
                break
            continue
        best = authors, end
    is_named = best is not None and (lone or "by " in found[0][:16] or best[0].is_group)
    return best if is_named else None


def _bibtex(text: str) -> Iterator[Claim]:
    for entry in _BIBTEX.finditer(text):
        pairs = re.findall(
            r"\b(title|author|year) {0,20}= "
            r'{0,20}[{"]?(.{1,600}?)[}"]?,?\s*(?:\n|$|,\s*(?=\w+ *=))',
            entry[0],
            re.I,
        )
        fields = {name.lower(): re.sub(r"[{}]|\\.", "", value) for name, value in pairs}
        if (year := _ANY_YEAR.search(fields.get("year", ""))) and {
            "title",
            "author",
        } <= fields.keys():
            names = tuple(
                name for name in re.findall(r"[^\W\d_]{2,}", fields["author"]) if name[0].isupper()
            )
            title_end = entry.start() + entry[0].lower().find("title")
            yield Claim(entry.start(), title_end, fields["title"], names, int(year[1]), True)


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
