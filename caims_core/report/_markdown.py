"""A page as Markdown, as for a pull request."""

import re

from caims_core._base.page import Grid, Line, Page, filled
from caims_core._base.words import one_line

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$#!&]|:(?=/|\w+:)|(?<=www)\.")


def as_markdown(page: Page) -> str:
    return "\n\n".join(filter(None, map(_markdown, filled(page))))


def _markdown(part: Line | Grid) -> str:
    if isinstance(part, Line):
        text = _escaped(part.text or "")
        return f"**{text}**" if text and part.style in ("title", "bad") else text
    headers = [_escaped(header.lstrip("<>")) for header in part.headers]
    rule = ["---:" if header.startswith(">") else "---" for header in part.headers]
    rows = [headers, rule, *([_escaped(cell) for cell in row] for row in part.rows)]
    title = f"**{_escaped(part.title)}**\n\n" if part.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    """Users' text makes no link, image or table cell, and mentions nobody."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("@", "@&#8203;")
