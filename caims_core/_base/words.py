"""Figures and users' text, as they are shown to people."""

import json
import re
import unicodedata
from functools import lru_cache

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_ESCAPE = re.compile(
    r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}"
)


def printable(text: str) -> str:
    """Spell out the signs that would command a terminal or turn the text around."""
    return _CONTROLS.sub(lambda sign: ascii(sign[0])[1:-1], text)


def unescaped(text: str) -> str:
    """Write out the letters that JSON spells as escapes, and leave the escapes that it needs."""

    def written(match: re.Match[str]) -> str:
        sign = json.loads(f'"{match[0]}"')
        return match[0] if sign.isascii() or unicodedata.category(sign) in ("Cc", "Cs") else sign

    return _ESCAPE.sub(written, text) if "\\u" in text else text


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))


def clipped(text: str | None, most: int) -> str:
    words = one_line(text or "")
    return words if len(words) <= most else f"{words[: most - 3].rstrip()}..."


def number(value: float) -> str:
    """Show a 0-100 figure with one decimal at most."""
    return f"{value:.1f}".removesuffix(".0")


def shown(value: float | None, form: str = "") -> str:
    """Show a figure in a format such as ".2f", or by default as a score."""
    return "-" if value is None else format(value, form) if form else number(value)


def between(low: float | None, high: float | None, form: str = "") -> str:
    return "-" if low is None else f"{shown(low, form)} to {shown(high, form)}"


def count(amount: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ly") else f"{noun}s"
    return f"{amount:,} {noun if amount == 1 else plural}"


def dollars(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:,.2f}" if cost >= 1 else f"${cost:.4f}"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """Return a name without its case, spacing and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", name).casefold())) or name
