"""A model's Markdown as HTML, with quotes marked. It holds no raw HTML and loads nothing."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from html import escape
from itertools import accumulate
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from caims_core._base.words import printable

Span = tuple[int, int]
_SYNTAX = re.compile(r"^ {0,3}(#{1,6}|[-*+>]|\d{1,9}[.)]) |\*\*|`|\]\(|-\|", re.MULTILINE)
_LINK = re.compile(r"https?://|mailto:", re.IGNORECASE)
_CODE = ("fence", "code_block")
_LONGEST = 200_000


def is_markdown(text: str) -> bool:
    return len(text) <= _LONGEST and bool(_SYNTAX.search(text))


def pieces(text: str, spans: Sequence[Span], offset: int = 0) -> list[str]:
    """Split a text that starts at ``offset``, so that every second piece is within a span."""
    edges = [0]
    for start, end in sorted(spans):
        start, end = max(start - offset, edges[-1]), min(end - offset, len(text))
        edges += [start, end] if start < end else []
    return [text[start:end] for start, end in zip(edges, [*edges[1:], len(text)], strict=True)]


def rendered(text: str, spans: Sequence[Span] = ()) -> str:
    if not is_markdown(text):
        return f'<p class="text">{_marked(text, spans, 0)}</p>'
    parser = _parser()
    tokens, at = parser.parse(text), 0
    lines = [0, *accumulate(len(line) for line in re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", text))]
    for token in _walk(tokens):
        token.attrs.pop("style", None)
        if token.map:
            at = max(at, lines[min(token.map[0] + (token.type == "fence"), len(lines) - 1)])
        if token.type.startswith("heading"):
            token.tag = "h5"  # under the page's own headings
        elif token.type == "list_item_open":
            at = max(text.find(token.markup, at) + 1, at)
        elif token.type == "link_close" and text.startswith("](", at):
            at = max(text.find(")", at), at)
        elif token.type in ("text", "code_inline", *_CODE):
            token.meta["html"] = ""
            for line in token.content.split("\n"):
                found = text.find(line, at)
                token.meta["html"] += f"{_marked(line, spans if found >= 0 else (), found)}\n"
                at = found + len(line) if found >= 0 else at
    return str(parser.renderer.render(tokens, parser.options, {}))


def _marked(text: str, spans: Sequence[Span], offset: int) -> str:
    parts = (escape(printable(one.replace("\r", ""))) for one in pieces(text, spans, offset))
    return "".join(f"<mark>{part}</mark>" if n % 2 else part for n, part in enumerate(parts))


def _walk(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield token
        yield from token.children or ()


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_LINK.match(url))


@cache
def _parser() -> MarkdownIt:
    """Definitions and escapes are off because they would hide some of the judged words."""
    parser = _Parser("js-default", {"breaks": True})
    parser.disable(["image", "reference", "escape", "entity"])
    shapes = {"text": "{}", "code_inline": "<code>{}</code>"}
    shapes |= dict.fromkeys(_CODE, "<pre><code>{}</code></pre>")

    def show(_: object, tokens: Sequence[Token], place: int, *rest: Any) -> str:
        return shapes[tokens[place].type].format(tokens[place].meta["html"].rstrip("\n"))

    for name in shapes:
        parser.add_render_rule(name, show)
    return parser
