"""Our file of tests, as promptfoo's. promptfoo runs this file by its path."""

import json
import os
import re
from typing import Any

from caims_evals.readers.files import read_questions
from caims_evals.readers.promptfoo_text import TEST

_ACTIVE = re.compile(r"(?<=\{)(?=[{%#])|(?<=#)(?=\})|^(?=file://|package:)")


def generate(_config: object = None) -> list[dict[str, Any]]:
    return [
        {
            "description": _inert(test["id"]),
            "vars": {
                "query": _inert(test["question"]),
                "context": _inert("\n\n".join(test["context"])),
                "history": _inert(
                    "\n\n".join(f"{m['role']}: {m.get('content', '')}" for m in test["history"])
                ),
                TEST: re.sub(r"\{(?=[{%#])", r"\\u007b", json.dumps(test)).replace(
                    "#}", r"#\u007d"
                ),
            },
        }
        for test in read_questions(os.environ["PROMPTFOO_CAIMS_TESTS"])
    ]


def _inert(text: str) -> str:
    """A word joiner keeps promptfoo from running a var as a template, or loading it as a file."""
    return _ACTIVE.sub("\u2060", text)
