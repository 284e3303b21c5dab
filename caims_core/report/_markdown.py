"""A page as Markdown, as for a pull request."""

import re
from collections.abc import Sequence

from caims_core._base.page import Grid, Line, Page, filled
from caims_core._base.words import one_line
from caims_core._runs.limits import Check

_LONGEST_COMMENT, _LONGEST_FOOTER = 58_000, 6000
_MARKUP = re.compile(r"[\\`*_\[\]<>|~$#!&]|:(?=/|\w+:)|(?<=www)\.")
_BLOCK = re.compile(r"^(?=[-+=])|^\d+(?=[.)])")  # what would start a list or a rule


def as_markdown(page: Page) -> str:
    return "\n\n".join(filter(None, map(_markdown, filled(page))))


def as_comment(checks: Sequence[Check], body: Page, footer: Page) -> str:
    """Fit a pull request's comment. The decision comes first, and the footer is never lost."""
    end = _within(as_markdown(footer), _LONGEST_FOOTER, keep_last=True)
    room = _LONGEST_COMMENT - len(end.encode())
    return f"{_within(as_markdown([*_decision(checks), *body]), room)}\n\n{end}"


def _decision(checks: Sequence[Check]) -> Page:
    decisive = (one for one in checks if not one.is_remark)
    ordered = sorted(decisive, key=lambda one: (one.met, one.met == one.is_evidence))
    ordered[1:1] = (one for one in checks if one.is_remark)
    for place, check in enumerate(ordered):
        if check.is_remark:
            yield Line(f"Warning: {check.sentence}", "title")
        elif place == 0 and (not check.met or not check.is_evidence):
            yield Line(f"{'Passed' if check.met else 'FAILED'}: {check.sentence}", "title")
        else:
            yield Line(check.sentence)


def _within(text: str, most_bytes: int, *, keep_last: bool = False) -> str:
    """Cut between lines, so that no escape or table row is broken."""
    if len(text.encode()) <= most_bytes:
        return text
    start = text.encode()[:most_bytes].rpartition(b"\n")[0].decode().rstrip()
    last = [text.rpartition("\n")[2]] * keep_last
    return "\n\n".join([start, "The rest is left out, to fit a comment.", *last])


def _markdown(part: Line | Grid) -> str:
    if isinstance(part, Line):
        text = _BLOCK.sub(r"\g<0>\\", _escaped(part.text or ""))
        form = {"title": "**{}**", "bad": "**{}**", "item": "- {}"}.get(part.style, "{}")
        return text and form.format(text)
    headers = [_escaped(header.lstrip("<>")) for header in part.headers]
    rule = ["---:" if header.startswith(">") else "---" for header in part.headers]
    rows = [headers, rule, *([_escaped(cell) for cell in row] for row in part.rows)]
    title = f"**{_escaped(part.title)}**\n\n" if part.title else ""
    return title + "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _escaped(text: str) -> str:
    """Users' text makes no link, image or table cell, and mentions nobody."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text)).replace("@", "@&#8203;")
