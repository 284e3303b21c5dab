"""The paths that a call names, writes, uses and reads. A file's contents are never scanned."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any, NamedTuple

from caims_core._base.words import unescaped
from caims_core.audit._calls import NOT_JSON, TracedCall

_PATH_KEYS = ("file_path", "path", "filename", "notebook_path")
_PATCHED = re.compile(r"^\*\*\* (?:Add|Update) File:(.*)", re.MULTILINE)
_SEGMENT_END = re.compile(r"&&|[;|\n]")
_REDIRECT = re.compile(r">++\s*+(\S+)")
_READERS = frozenset(
    [
        "cat",
        "head",
        "tail",
        "less",
        "more",
        "wc",
        "stat",
        "file",
        "od",
        "xxd",
        "sed",
        "awk",
        "grep",
        "rg",
        "find",
        "ls",
        "du",
        "jq",
        "type",
        "dir",
        "get-content",
        "get-item",
        "get-childitem",
        "select-string",
        "test-path",
    ]
)


Path = tuple[str, ...]
"""Its segments, the file's name first."""


class Touches(NamedTuple):
    names: tuple[Path, ...]
    writes: tuple[Path, ...]
    uses: tuple[Path, ...]
    reads: tuple[Path, ...]


def touches_of(call: TracedCall) -> Touches:
    parsed = call.arguments()
    arguments = call.raw if parsed is NOT_JSON else parsed
    fields = arguments if isinstance(arguments, dict) else {}
    texts = [fields[key] for key in _PATH_KEYS if isinstance(fields.get(key), str)]
    if call.name == "apply_patch":
        patches = (one for one in fields.values() or [arguments] if isinstance(one, str))
        texts += [path.strip() for patch in patches for path in _PATCHED.findall(patch)]
    names = [path for path in map(normalised, texts) if path]
    role = call.role
    if role == "fs_editor":
        role = "fs_read" if fields.get("command") == "view" else "fs_write"
    targets, reads = (list(names) if role == kind else [] for kind in ("fs_write", "fs_read"))
    for segment in _SEGMENT_END.split(_command(arguments)) if role == "shell" else ():
        paths, words = list(paths_in(segment)), segment.split()
        own = dict.fromkeys(_targets(segment, words, paths))
        names += paths
        targets += own
        if paths and words[0].lower() in _READERS:
            reads += (path for path in paths if path not in own)
    aimed_at, worked = set(targets), call.failed_by is None
    uses = tuple(path for path in names if path not in aimed_at)
    return Touches(tuple(names), tuple(targets) * worked, uses, tuple(reads) * worked)


def _command(arguments: Any) -> str:
    """Return the command, without the body of a here-document."""
    if isinstance(arguments, dict):
        arguments = next((arguments[k] for k in ("command", "cmd", "code") if arguments.get(k)), "")
    if isinstance(arguments, list):
        is_wrapped = len(arguments) == 3 and arguments[1] in ("-c", "-lc")
        arguments = arguments[2] if is_wrapped else " ".join(map(str, arguments))
    before, mark, rest = (arguments if isinstance(arguments, str) else "").partition("<<")
    return before + mark + rest.partition("\n")[0]


def _targets(segment: str, words: list[str], paths: list[Path]) -> Iterator[Path]:
    for redirected in _REDIRECT.findall(segment):
        yield from paths_in(redirected)
    in_place = words[:1] == ["sed"] and any(word.startswith("-i") for word in words)
    if words[:1] == ["tee"] or in_place:
        yield from paths[-1:]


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
        self._through: dict[int, tuple[TracedCall, ...]] = {}
        self._ending: dict[int, tuple[TracedCall, ...]] = {}

    def add(self, path: Path, call: TracedCall) -> None:
        node = 0
        for segment in path:
            node = self._nodes.setdefault((node, segment), len(self._nodes) + 1)
            _note(self._through, node, call)
        _note(self._ending, node, call)

    def find(self, path: Path, *, other_than: str | None = None) -> TracedCall | None:
        node = 0
        for depth, segment in enumerate(path, 1):
            if not (node := self._nodes.get((node, segment), 0)):
                return None
            for call in (self._through if depth == len(path) else self._ending).get(node, ()):
                if call.name != other_than:
                    return call
        return None


def _note(table: dict[int, tuple[TracedCall, ...]], node: int, call: TracedCall) -> None:
    known = table.get(node, ())
    if not known or (len(known) == 1 and known[0].name != call.name):
        table[node] = (*known, call)
