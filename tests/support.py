"""Helpers that the tests share."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

from caims_core import Interaction, Message, Reply, Rubric

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests/cases"
BIN = Path(sys.executable).parent
API_KEY = "sk-test-not-a-real-key"
CLAUDE, GPT = "anthropic/claude-sonnet-5", "openai/gpt-4o"
SMALL_MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
TINY_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
KPIS = {key: list(kpi.subscores) for key, kpi in Rubric.load("caims-1").kpis.items()}
KEYS = [key for keys in KPIS.values() for key in keys]
WORKS = [  # made up for these tests
    {
        "title": "Tidal mixing in shallow estuaries",
        "authors": ["Alder", "Birch"],
        "year": 2015,
        "journal": "Coastal Letters",
        "doi": "10.5555/tide(15)_2",
    },
    {
        "title": "Sparse routing for long documents",
        "authors": ["Cedar", "Elm"],
        "year": 2021,
        "arxiv": "2103.01234",
    },
    {
        "title": "The paper that shows arXiv is up",
        "authors": [],
        "year": 2017,
        "arxiv": "1706.03762",
    },
    {"title": "Knots and their shadows", "authors": ["Fir"], "year": 2003, "arxiv": "math/0309136"},
    {
        "title": "Zinc and recovery from colds",
        "authors": ["Hazel", "Larch"],
        "year": 2009,
        "pmid": "123456",
        "doi": "10.5555/zinc.9",
        "updates": ["retraction"],
    },
    {
        "title": "A data set",
        "authors": [],
        "year": 2020,
        "doi": "10.5281/zenodo.77",
        "elsewhere": True,
    },
    {
        "title": "A protocol",
        "authors": ["Maple"],
        "year": 1981,
        "doi": "10.17487/RFC0791",
        "updates": ["correction"],
    },
]


def marks(value=70, /, **changes):
    """A judge's reply. A keyword sets one sub-score, or all of a KPI's."""
    fields = {"findings": []} | dict.fromkeys(KEYS, value)
    for key, new in changes.items():
        fields |= dict.fromkeys(KPIS.get(key, [key]), new)
    return json.dumps(fields)


def fault(severity="major", kind="wrong", quote="56", reason="It is not so."):
    return {"quote": quote, "reason": reason, "kind": kind, "severity": severity}


def faults(*findings, value=90, met=(), **changes):
    """A judge's reply with findings. ``met`` answers the criteria."""
    fields = json.loads(marks(value, **changes)) | {"findings": list(findings)}
    if met:
        answers = ({"quote": "56", "reason": "Look.", "met": one} for one in met)
        fields["criteria"] = {f"criterion_{n}": one for n, one in enumerate(answers, 1)}
    return json.dumps(fields)


def answer(response="It is 56.", **fields):
    return Interaction(**{"question": "What is 7 x 8?", "response": response, **fields})


def turns(*texts):
    return [Message(role=("user", "assistant")[i % 2], content=t) for i, t in enumerate(texts)]


def in_turn(*replies):
    """A script for the server that gives these replies in order, and the last for ever."""
    queue = list(replies)

    def script(request):
        reply = queue.pop(0) if len(queue) > 1 else queue[0]
        return reply(request) if callable(reply) else reply

    return script


def http_error(status, message, **fields):
    return status, {"error": {"message": message, **fields}}


class Scripted:
    """A user's own `ChatModel`, which gives these replies in order, and the last for ever."""

    def __init__(self, *replies, name="scripted", fingerprint=None):
        self.name, self.fingerprint = name, fingerprint
        self.requests = []
        self._next = in_turn(*replies or [marks()])

    async def complete(self, request, /):
        self.requests.append(request)
        reply = self._next(request)
        if isinstance(reply, Exception):
            raise reply
        return Reply(text=reply) if isinstance(reply, str) else reply

    @property
    def judged(self):
        return self.requests[-1].messages[-1].content


def run(program, *arguments, env=None, **options):
    """Run an installed command as a user would."""
    path = {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.run(
        [str(BIN / program), *map(str, arguments)],
        env=os.environ | path | (env or {}),
        **{"capture_output": True, "encoding": "utf-8", "timeout": 600, **options},
        check=False,
    )


def squeezed(text):
    return " ".join(text.split())


def said(result):
    """All that a command printed, without its line wrapping."""
    return squeezed(f"{result.stdout} {result.stderr}")


def write_rows(rows, name="rows.jsonl"):
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return name


def scripted_rows(*scripts):
    """Rows whose answers tell the stand-in what to do."""
    return [
        {"id": f"r{i}", "question": f"Question {i}?", "response": f"Answer. [[standin {script}]]"}
        for i, script in enumerate(scripts)
    ]


def strict_json(text):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(text, parse_constant=refuse)


def unused_url():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"http://127.0.0.1:{probe.getsockname()[1]}"
