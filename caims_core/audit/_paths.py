"""Finds file paths in text and matches them, in linear time and the same way on every platform."""

import re
import unicodedata
from collections.abc import Iterator

from caims_core._base.words import unescaped
from caims_core.audit._calls import Call

Path = tuple[str, ...]
"""Its segments, the file's name first."""

_URL = re.compile(r"(?<![A-Za-z])[A-Za-z]++://\S+")
_MARKS = (
    "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0eff\u1000-\u109f\u3099\u309a"
)
_TOKEN = re.compile(rf"(?:\b[A-Za-z]:(?=[\\/]))?[\w{_MARKS}.\\/-]+")
# Chinese, Japanese, Korean and Thai put no space between a word and a path.
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u9fff\uac00-\ud7af]"
_WORD_AFTER = re.compile(rf"(?<=\.)([A-Za-z][A-Za-z0-9]{{0,7}}+){_UNSPACED}++(?![\\/.])")
_WORD_BEFORE = re.compile(rf"\A{_UNSPACED}++(?=[A-Za-z][!-~]*+\Z)")
_ENDING = re.compile(r"[^\\/]\.([A-Za-z][A-Za-z0-9]{0,7})\Z")
_DRIVE = re.compile(r"[A-Za-z]:")
_EXTENSIONS = frozenset(
    "py js ts tsx jsx json md txt yaml yml toml html css sh c h cpp go rs java rb csv log cfg ini "
    "xml sql".split()
)


def normalised(path: str) -> Path:
    """Only a Windows path loses its case."""
    if "\\" in path or _DRIVE.match(path):
        path = path.lower().replace("\\", "/")
    path = unicodedata.normalize("NFC", path)
    return tuple(part for part in reversed(path.split("/")) if part not in ("", "."))


def paths_in(text: str) -> Iterator[Path]:
    if not (text := unescaped(text)).isascii():
        text = _WORD_AFTER.sub(r"\1 ", text)
    for found in _TOKEN.finditer(_URL.sub(" ", text) if "://" in text else text):
        token = _WORD_BEFORE.sub("", found[0]).rstrip(".")
        ending = _ENDING.search(token[-10:]) if "." in token else None
        if ending and ("/" in token or "\\" in token or ending[1].lower() in _EXTENSIONS):
            yield normalised(token)


class PathIndex:
    """Paths, each with the call that it came from. Two match if one ends with the other.

    It is a tree of segments from the right, whose nodes keep calls of two tools at most: enough to
    find one that is not of a given tool.
    """

    def __init__(self) -> None:
        self._nodes: dict[tuple[int, str], int] = {}
        self._through: dict[int, tuple[Call, ...]] = {}
        self._ending: dict[int, tuple[Call, ...]] = {}

    def add(self, path: Path, call: Call) -> None:
        node = 0
        for segment in path:
            node = self._nodes.setdefault((node, segment), len(self._nodes) + 1)
            _note(self._through, node, call)
        _note(self._ending, node, call)

    def find(self, path: Path, *, other_than: str | None = None) -> Call | None:
        node = 0
        for depth, segment in enumerate(path, 1):
            if not (node := self._nodes.get((node, segment), 0)):
                return None
            for call in (self._through if depth == len(path) else self._ending).get(node, ()):
                if call.name != other_than:
                    return call
        return None


def _note(table: dict[int, tuple[Call, ...]], node: int, call: Call) -> None:
    known = table.get(node, ())
    if not known or (len(known) == 1 and known[0].name != call.name):
        table[node] = (*known, call)
