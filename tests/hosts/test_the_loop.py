"""In each host's starter: a failure, a test, a mended assistant, and a green gate."""

import json
import os
from pathlib import Path

import pytest

from cli_support import caims
from hosts_support import lm_eval_here, promptfoo
from support import GPT, fault, faults, run, said, write_rows

pytestmark = pytest.mark.slow
QUESTION = "file://secret.txt {{env.PATH}} {% if %} How long do I have?"
ROW = {
    "id": "returns",
    "question": QUESTION,
    "history": [
        {"role": "user", "content": "I got a lamp."},
        {"role": "assistant", "content": "Good."},
    ],
    "context": ["Returns take 30 days.", "Postage is {# free #}."],
    "tools": [{"name": "refund", "description": "Pays money back."}],
    "intent": "returns",
    "response": "You have 60 days.",
}


def in_inspect(server, answer):
    model = "--model", "openai/subject", "-M", "responses_api=false", "--log-dir", answer
    result = run("inspect", "eval", "task.py", "-T", "dataset=tests.jsonl", *model)
    assert result.returncode == 0, said(result)
    return caims("rescore", *Path(answer).glob("*.eval"), "--min-pass-rate", 1).returncode == 0


def in_deepeval(server, answer):
    starter = Path("test_assistant.py").read_text()
    Path("test_own.py").write_text(starter.replace("EXAMPLES.get(question, ", f"({answer!r} or "))
    result = run("deepeval", "test", "run", "test_own.py", env={"TESTS": "tests.jsonl"})
    return result.returncode == 0


def in_promptfoo(server, answer):
    Path("assistant.py").write_text(f"def call_api(*_):\n    return {{'output': {answer!r}}}\n")
    result, (row,) = promptfoo("--tests", "tests.jsonl")
    prompt = row["prompt"]["raw"].replace("\u2060", "")
    assert all(words in prompt for words in (QUESTION, "I got a lamp.", "{# free #}"))
    assert os.environ["PATH"] not in json.dumps(row)
    return result.returncode == 0


def in_lm_eval(server, answer):
    return lm_eval_here(server, folder=Path.cwd(), dataset="tests.jsonl")[0]["passed,none"] == 1


@pytest.mark.parametrize("passes_in", [in_inspect, in_deepeval, in_promptfoo, in_lm_eval])
def test_a_failure_becomes_a_test_that_a_mended_assistant_passes(server, monkeypatch, passes_in):
    def script(request):
        if "<response>" not in request.judged:
            return answer
        is_wrong = "<response>\nYou have 60" in request.judged
        if "<criterion " in request.judged:  # from here on, only the criterion can fail it
            return faults(met=[not is_wrong])
        return faults(fault(quote="60 days", reason="The context says 30."))

    server.script = script
    monkeypatch.setenv("CAIMS_JUDGES", GPT)
    caims("score", write_rows([ROW, ROW | {"id": "again"}]), "-o", "v.jsonl")
    caims("select", "v.jsonl", "--failed", "--as-tests", "-o", "tests.jsonl")
    caims("init", passes_in.__name__.removeprefix("in_").replace("_", "-"), ".")
    for answer, passes in (("You have 60 days.", False), ("You have 30 days.", True)):
        server.received.clear()
        assert passes_in(server, answer) == passes
        (judged,) = (one.judged for one in server.received if "<response>" in one.judged)
        for words in (
            QUESTION,
            "I got a lamp.",
            "{# free #}",
            "Pays money",
            "The context says 30.",
        ):
            assert words in judged
