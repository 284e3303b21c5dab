"""The paths that a call names, writes, uses and reads. A file's contents are never scanned."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from caims_core.audit._calls import NOT_JSON, Call
from caims_core.audit._paths import Path, normalised, paths_in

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


class Touches(NamedTuple):
    names: tuple[Path, ...]
    writes: tuple[Path, ...]
    uses: tuple[Path, ...]
    reads: tuple[Path, ...]


def touches_of(call: Call) -> Touches:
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
