"""Finds a judge's quotes in what the assistant really wrote."""

import html
import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from caims_core._base.interaction import Interaction
from caims_core._base.messages import Message
from caims_core._base.thinking import split_thinking
from caims_core._judge.parts import Finding
from caims_core._judge.transcript import tidy_json

Span = tuple[int, int]
_ESCAPE = re.compile(
    r"\\++u[dD][89abAB][0-9a-fA-F]{2}\\++u[dD][c-fC-F][0-9a-fA-F]{2}|\\++u[0-9a-fA-F]{4}"
    r"|\\++[nrt]?|&(?:amp;)*(?:lt|gt|amp|quot|apos|#39|#x27);"
)
_SIGN = re.compile(f"{_ESCAPE.pattern}|.", re.DOTALL)
_QUOTATION_MARKS = (
    "\"'`\u2018\u2019\u201a\u201b\u201c\u201d\u201e\u201f\xab\xbb\u2039\u203a\u300c\u300d"
)
_ALIKE = dict.fromkeys(map(ord, _QUOTATION_MARKS), "'") | dict.fromkeys(range(0x2010, 0x2016), "-")
_ALIKE |= {0x2212: "-", 0x2026: "...", 0xAD: "", 0x200B: "", 0x2060: "", 0xFE0F: ""}
_MARKUP = re.compile(
    r"^[ \t]*+(?:[-+>\u2022]|#{1,6})(?= )|\]\([^\s()]{1,500}\)|\[(?=[^\[\]\n]{1,300}\]\()"
    r"|(?<!\d)\*|\*(?!\d)|[`|~]|(?<![^\W_])_|_(?![^\W_])|</?(?:b|i|em|strong|br|code) ?/?>",
    re.MULTILINE,
)
_MATCHES_TRIED = 1000


@dataclass
class _Place:
    """One saved text of the assistant's. Its thinking, which ends at ``start``, is not searched."""

    path: str
    text: str
    turn: int
    start: int = 0

    def exact(self, quote: str) -> Span | None:
        return _search(self.text, quote, self.start)

    def loose(self, quote: str) -> Span | None:
        wanted = _folded(quote)[0]
        for attempt in filter(None, (wanted, wanted.strip("' "))):
            # Positions cost a step for each character, so they are mapped only for a likely match.
            if _squeezed(attempt) in self._squeezed and (
                found := _search(self._folded[0], attempt)
            ):
                return self._folded[1][found[0]][0], self._folded[1][found[1] - 1][1]
        # The judge reads arguments as we render them, and that can respell a number.
        is_call = wanted and self.path.endswith(".arguments")
        return (0, len(self.text)) if is_call and wanted in self._as_rendered else None

    def unmarked(self, quote: str) -> Span | None:
        """A judge quotes what a reader sees, without the Markdown."""
        return self._unmarked.loose(_without_markup(quote))

    @cached_property
    def _unmarked(self) -> "_Place":
        return _Place("", _without_markup(self.text), self.turn, self.start)

    @cached_property
    def _folded(self) -> tuple[str, list[Span]]:
        return _folded(self.text, self.start)

    @cached_property
    def _squeezed(self) -> str:
        return _squeezed(_ESCAPE.sub(lambda sign: _plain(sign[0]), self.text[self.start :]))

    @cached_property
    def _as_rendered(self) -> str:
        return _folded(tidy_json(self.text))[0] if self.text else ""


class Quotes:
    """Searches the turn under review first. Users' words and tool results are never searched."""

    def __init__(self, interaction: Interaction, *, whole_conversation: bool) -> None:
        earlier = list(_places("history", interaction.history, 0))[::-1]
        turn = 1 + sum(message.role == "user" for message in interaction.history)
        last = [_said("response", interaction.response, turn)]
        last += _places("steps", interaction.steps, turn)
        self._groups = [last + earlier] if whole_conversation else [last, earlier]

    def locate(self, finding: Finding) -> Finding:
        if not (quote := finding.quote.strip()):
            return finding
        for places in self._groups:
            for search in (_Place.exact, _Place.loose, _Place.unmarked):
                for place in places:
                    if span := search(place, quote):
                        where = {"path": place.path, "start": span[0], "end": span[1]}
                        return finding.model_copy(
                            update=where | {"found": True, "turn": place.turn}
                        )
        return finding.model_copy(update={"found": False})


def _places(field: str, messages: Sequence[Message], turn: int) -> Iterator[_Place]:
    for index, message in enumerate(messages):
        turn += message.role == "user"
        if message.role == "assistant":
            yield _said(f"{field}.{index}.content", message.content, max(turn, 1))
            for number, call in enumerate(message.tool_calls):
                for part in ("arguments", "name"):
                    path = f"{field}.{index}.tool_calls.{number}.{part}"
                    yield _Place(path, getattr(call, part), max(turn, 1))


def _said(path: str, text: str, turn: int) -> _Place:
    return _Place(path, text, turn, split_thinking(text).start)


def _search(text: str, quote: str, start: int = 0) -> Span | None:
    """Prefer a match that is not inside a longer word or number."""
    first, begin = None, start - 1
    for _ in range(_MATCHES_TRIED):
        if (begin := text.find(quote, begin + 1)) < 0:
            break
        end = begin + len(quote)
        if not (text[max(begin - 1, 0) : begin].isalnum() or text[end : end + 1].isalnum()):
            return begin, end
        first = first or (begin, end)
    return first


def _without_markup(text: str) -> str:
    """Spaces take its place, so that positions stay."""
    return _MARKUP.sub(lambda found: " " * len(found[0]), text)


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFD", text.casefold()).translate(_ALIKE).split())


def _folded(text: str, start: int = 0) -> tuple[str, list[Span]]:
    """Return a text without its case, escapes and spacing, and where each character came from.

    A space is kept only between two letters or digits, where it can change the meaning.
    """
    signs: list[str] = []
    spans: list[Span] = []
    after_space = False
    for match in _SIGN.finditer(text, start):
        for sign in _plain(match[0]):
            if sign.isspace():
                after_space = True
                continue
            gap = after_space and sign.isalnum() and bool(signs) and signs[-1].isalnum()
            signs += [" ", sign] if gap else [sign]
            spans += [match.span()] * (1 + gap)
            after_space = False
    return "".join(signs), spans


@lru_cache(maxsize=8192)
def _plain(sign: str) -> str:
    if sign.startswith("\\u") or "\\\\u" in sign:
        sign = json.loads('"' + re.sub(r"\\+", r"\\", sign) + '"')
    elif sign.startswith("\\"):
        sign = " " * (sign[-1] in "nrt")
    elif sign.startswith("&"):
        sign = html.unescape(re.sub("^&(amp;)+(?=.)", "&", sign))
    return unicodedata.normalize("NFD", sign.casefold()).translate(_ALIKE)
