"""Stands in for what the judge cannot read, so that it knows that something was there."""

import re

_MARKED = re.compile(
    r"\[DEEPEVAL:(?P<deepeval>IMAGE|PDF):[^\]]{0,200}\]"
    r"|(?:\A\s*+|(?P<link>!\[[^\]\n]{0,200}\]\())"
    r"(?:data:(?P<mime>[\w/.+-]{1,80});base64,[A-Za-z0-9+/=\s]++|promptfoo://blob/\w++)"
    r"(?(link)\)|\s*+\Z)"
)


def not_shown(media: str) -> str:
    return f"[{media} not shown]"


def media_of(mime_type: object) -> str:
    kind = str(mime_type).lower().partition("/")[0]
    return kind if kind in ("image", "audio", "video") else "document"


def without_media(text: str) -> str:
    """Replace a host's id for a picture, which differs in every run, and a file given as text."""
    if not ("DEEPEVAL:" in text or ";base64," in text or "promptfoo://" in text):
        return text
    return _MARKED.sub(lambda m: not_shown(media_of(m["deepeval"] or m["mime"] or "image")), text)
