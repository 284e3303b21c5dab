"""An output that fails loses nothing that it could keep, and is no traceback."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from caims_core import read_verdicts
from cli_support import caims
from support import run, said, scripted_rows, write_rows

SCORE = ["score", "rows.jsonl", "--judge", "mock", "--fail-under", 10]


def limited(size):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


def refused(result):
    assert (result.returncode, len(result.stderr.splitlines())) == (2, 1), result.stderr
    return result.stderr


def test_a_full_disk_keeps_whole_rows_that_no_gate_takes_for_the_run():
    write_rows(scripted_rows(*[""] * 40))
    Path("v.jsonl").write_text("earlier")
    message = refused(run("caims", *SCORE, "-o", "v.jsonl", **limited(40_000)))
    *kept, last = read_verdicts("v.partial.jsonl")
    assert (
        f"File too large. Choose another place. The run did not finish. Kept {len(kept)} "
        in message
    )
    assert (len(kept) > 5, last.failures[0].kind, Path("v.jsonl").read_text()) == (
        True,
        "not_run",
        "earlier",
    )
    result = caims("rescore", "v.partial.jsonl", "--fail-under", 10, "--max-unscored", 5)
    assert (result.returncode, f"{len(kept)} of 40 scored" in said(result)) == (3, True)


@pytest.mark.parametrize(
    "command",
    [
        "score many.jsonl --judge mock",
        "controls --judge mock -o out.json",
        "controls --judge mock --junit out.xml",
        "report v.jsonl -o out.html",
    ],
)
def test_no_command_has_a_traceback_at_a_size_limit(command):
    write_rows(scripted_rows(*[""] * 40))
    write_rows([{"question": "Q?", "response": "A. " * 300_000}] * 12, "many.jsonl")
    caims(*SCORE, "-o", "v.jsonl")
    assert "File too large" in refused(run("caims", *command.split(), **limited(3000)))
    assert not list(Path().glob("*out*"))


@pytest.mark.parametrize("flags", [[], ["--json"], ["--markdown"]])
def test_a_closed_pipe_is_not_a_missed_threshold(flags):
    write_rows(scripted_rows(*[""] * 40))
    reader, writer = os.pipe()
    os.close(reader)
    streams = {"capture_output": False, "stdout": writer, "stderr": subprocess.PIPE}
    result = run("caims", *SCORE, "-o", "v.jsonl", *flags, **streams)
    os.close(writer)
    assert "Broken pipe" in refused(result)
    assert caims("rescore", "v.jsonl", "--fail-under", 10).returncode == 3 * ("--json" in flags)


@pytest.mark.parametrize(
    "text",
    [
        "a = " + "[" * 5000 + "]" * 5000,
        "guidance = " + "{a = " * 400 + "1" + "}" * 400,
        "kpis" + ".a" * 3000 + " = 1",
        "findings.wrong.major" + ".a" * 3000 + " = 1",
    ],
    ids=range(4),
)
def test_a_deeply_nested_file_of_settings_is_a_plain_error(text):
    Path("deep.toml").write_text(f'extends = "caims-2"\n{text}')
    pair = ["score", "-q", "Q", "-r", "A", "--judge", "mock"]
    refused(caims(*pair, "--rubric", "deep.toml"))
    refused(caims(*pair, "--weights", "[" * 5000))
    refused(
        caims("debate", "Why?", "--model", "mock", "--judge", "mock", "--personas", "deep.toml")
    )


def test_every_turn_warns_of_the_size_before_it_scores():
    chat = [{"role": role, "content": "word " * 400} for role in ["user", "assistant"] * 110]
    command = ["score", "rows.jsonl", "--judge", "mock", "--every-turn", "--dry-run", "--limit", 1]
    write_rows([{"messages": chat}])
    assert "25 MB or more" in caims(*command).stderr
    write_rows([{"messages": chat[:40]}])
    assert caims(*command).stderr == ""
