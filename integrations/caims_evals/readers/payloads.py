"""Finds the question, the answer and the passages in values whose keys an application chose."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from caims_core._base import check_row, dig, first_of, passages, plain

QUESTION_KEYS = (
    "question userquestion userquery userinput usermessage userprompt query querystr input message "
    "prompt task text content"
).split()
ANSWER_KEYS = (
    "finalanswer finaloutput finalresponse finalresult answer response output outputtext result "
    "reply completion generation message content text"
).split()
DOCUMENT_KEYS = (
    "documents sourcedocuments docs retrieveddocs retrieveddocuments retrievedcontext context "
    "contexts retrievedcontexts sourcenodes passages chunks"
).split()
_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
_NUMPY = re.compile(rf"({_STRING}|\}})(\s++(?=['\"{{]))?|\barray(?=\()|, ?dtype=[^)]*+", re.DOTALL)


def structure(value: Any) -> Any:
    """Return the list or object that a cell spells, as JSON or as pandas and NumPy write it."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{")):
        return value.strip() or None if isinstance(value, str) else value
    for parse in (json.loads, _python_literal):
        try:
            parsed = parse(value.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        check_row(parsed)
        return parsed
    return value


def _python_literal(text: str) -> Any:
    """NumPy puts no comma between items, and Python would join such strings into one."""
    return ast.literal_eval(_NUMPY.sub(lambda m: (m[1] or "") + "," * bool(m[2]), text))


def decoded(value: Any) -> Any:
    """Exports hold JSON inside strings, sometimes twice over. Hidden content counts as absent."""
    for _ in range(3):
        if not (isinstance(value, str) and (value[:1] in ('"', "[", "{") or value == "null")):
            break
        try:
            check_row(value := json.loads(value), any_size=True)
        except json.JSONDecodeError:
            break
    return None if value in ("", "__REDACTED__", [], {}) else value


def key_among(value: Any, names: list[str]) -> str | None:
    """Return the filled key of a mapping that comes first in ``names``."""
    if not isinstance(value, Mapping):
        return None
    filled = {plain(str(key)): key for key, one in value.items() if one not in (None, "", [], {})}
    return next((filled[name] for name in names if name in filled), None)


def documents_in(value: Any) -> list[str]:
    """Return the text of what a retriever gave. A hit that has only an id and a score has none."""
    if key := key_among(value, [*DOCUMENT_KEYS, "output", "results", "nodes", "matches"]):
        return documents_in(value[key])
    if isinstance(value, list):
        return [text for item in value for text in documents_in(item)]
    if not isinstance(value, Mapping):
        return [value] if isinstance(value, str) and value.strip() else []
    if key := key_among(value, "pagecontent documentcontent content text chunk snippet".split()):
        return passages(value[key])
    if inner := first_of(value, "kwargs", "node", "document", "payload"):
        return documents_in(inner)
    return passages([value] * bool(value.keys() - {"id", "score", "distance", "metadata"}))


def envelope_in(value: Any, path: str, depth: int = 3) -> tuple[str, str] | None:
    """Say what a value wraps and how to map it, if it is a wrapper and no answer of its own."""
    items = value if isinstance(value, list) else [value]
    if items and all(map(_is_message, items)):
        return "messages", f"--map messages={path} if they have usual roles"
    if not isinstance(value, Mapping):
        return ("spans of a trace", "") if items and all(map(_is_span, items)) else None
    answer, documents = key_among(value, ANSWER_KEYS[:-3]), key_among(value, DOCUMENT_KEYS)
    documents = documents or next(_keys_of_documents(value), None)
    if answer and documents and isinstance(value[documents], list):
        fix = f"--map response={path}.{answer} --map context={path}.{documents}"
        return "an answer beside documents", fix
    parts = value.get("parts")
    if isinstance(parts, list) and any(_is_part(part) for part in parts):
        return "the parts of a message", f"--map response={path}.parts.0.text"
    inner = ((key, one) for key, one in value.items() if depth and isinstance(one, list | dict))
    found = (envelope_in(one, f"{path}.{key}", depth - 1) for key, one in inner)
    return next(filter(None, found), None)


def _keys_of_documents(value: Mapping[str, Any]) -> Iterator[str]:
    for key, items in value.items():
        if isinstance(items, list) and items and first_of(items[0], "page_content", "pageContent"):
            yield key


def _is_message(item: Any) -> bool:
    who = first_of(item, "role") or dig(item, "author", "role")
    is_langchain = dig(item, "type") in ("human", "ai") or dig(item, "lc") == 1
    return bool(
        (who or is_langchain) and first_of(item, "content", "parts", "kwargs", "tool_calls")
    )


def _is_span(item: Any) -> bool:
    return bool(first_of(item, "span_id", "spanId", "parentObservationId", "scopeSpans"))


def _is_part(item: Any) -> bool:
    keys = set(item) if isinstance(item, Mapping) else set()
    return "text" in keys and keys <= {"text", "type", "kind", "thought", "state", "metadata"}
