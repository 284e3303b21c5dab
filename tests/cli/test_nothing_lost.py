"""No command replaces a file that it reads, or a whole result with a part of one."""

import asyncio
import signal
import subprocess
from pathlib import Path

import pytest

from caims_core import read_verdicts
from cli_support import caims, printed
from support import BIN, CLAUDE, GPT, http_error, run, scripted_rows, write_rows

SUITE = [
    row | {"maxComposite": 99, "label": n % 2} for n, row in enumerate(scripted_rows(*[""] * 20))
]


@pytest.mark.parametrize(
    "command",
    [
        ["score", "rows.jsonl"],
        ["controls", "rows.jsonl"],
        ["validate", "rows.jsonl"],
        ["debate", "Why?", "--model", "mock"],
    ],
    ids=lambda command: command[0],
)
@pytest.mark.parametrize("cause", ["budget", "outage"])
def test_a_run_that_did_not_finish_leaves_the_whole_result_alone(server, command, cause):
    write_rows(SUITE)
    command = [*command, "--judge", GPT, "--no-cache", "-o", "out.json"]
    assert caims(*command).returncode == 0
    whole = Path("out.json").read_bytes()
    if cause == "outage":
        server.script = lambda request: http_error(503, "Down.")
    result = caims(*command, *["--max-cost", 0.03] * (cause == "budget"))
    assert (result.returncode, Path("out.json").read_bytes()) == (3, whole)
    assert Path("out.partial.json").exists() and "out.partial.json" in result.stderr


@pytest.mark.parametrize("script, flags", [("refusal", []), ("overloaded", ["--max-unscored", 1])])
def test_a_run_with_a_lasting_or_an_allowed_failure_is_finished(server, script, flags):
    Path("v.jsonl").write_text("old")
    rows = write_rows(scripted_rows("", f"fault={script}"))
    caims("score", rows, "--judge", GPT, "-o", "v.jsonl", *flags)
    assert [one.score for one in read_verdicts("v.jsonl")] == [70, None]


def test_the_partial_file_is_never_the_input(server):
    Path("v.jsonl").write_text("old")
    given = Path(write_rows(SUITE, "v.partial.jsonl")).read_bytes()
    caims("score", "v.partial.jsonl", "--judge", GPT, "--max-cost", 0, "-o", "v.jsonl")
    assert (Path("v.partial.jsonl").read_bytes(), Path("v.jsonl").read_text()) == (given, "old")


@pytest.mark.parametrize("command", ["score", "controls", "validate", "debate"])
@pytest.mark.parametrize("as_variable", [False, True])
@pytest.mark.parametrize(
    "option, value", [("precedents", "kept"), ("policy", "kept"), ("rubric", "child.toml")]
)
def test_a_file_behind_an_option_is_never_written_over(
    monkeypatch, command, option, value, as_variable
):
    texts = {"precedents": "question,response,label\nQ,A,pass", "rubric": 'extends = "caims-2"'}
    Path("kept").write_text(text := texts.get(option, "Be kind."))
    Path("child.toml").write_text('extends = "kept"')
    Path("link").symlink_to("kept")
    if as_variable:
        monkeypatch.setenv(f"CAIMS_{option.upper()}", value)
    flags = ["--judge", "mock", "-o", "link", *[f"--{option}", value] * (not as_variable)]
    result = caims(command, write_rows(SUITE), *flags, *["--model", "mock"] * (command == "debate"))
    assert (result.returncode, Path("kept").read_text()) == (2, text)
    assert "would overwrite" in result.stderr


def test_the_file_behind_standard_input_is_never_written_over():
    given = Path(write_rows(SUITE)).read_bytes()
    with Path("rows.jsonl").open() as piped:
        result = run("caims", "score", "--judge", "mock", "-o", "rows.jsonl", stdin=piped)
    assert (result.returncode, Path("rows.jsonl").read_bytes()) == (2, given)


def test_a_reply_cached_without_text_serves_only_runs_that_want_none(server):
    rows = write_rows(scripted_rows('severity=major quote="Answer."', ""))
    command = ["score", rows, "--judge", GPT, "--json"]
    for _ in range(2):
        caims(*command, "--no-text")
    assert len(server.received) == 2
    assert printed(caims(*command))[0]["findings"][0]["quote"] == "Answer."
    caims(*command, "--no-text")
    assert printed(caims(*command))[0]["findings"][0]["found"]
    assert len(server.received) == 3  # a reply with no finding had no words to lose


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_batch_that_is_interrupted_on_its_way_is_paid_for_once(server, stop):
    command = ["score", write_rows(scripted_rows("", "")), "--judge", CLAUDE, "--batch"]
    serve = server.batches.serve

    async def interrupt_and_serve(*request):
        server.batches.serve = serve
        child.send_signal(stop)
        await asyncio.sleep(0.2)
        return await serve(*request)

    server.batches.serve = interrupt_and_serve
    child = subprocess.Popen(
        [BIN / "caims", *command],
        stderr=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),  # a background job ignores Ctrl-C
    )
    assert child.wait(120) in (130, -stop)
    assert (caims(*command).returncode, server.batches.sizes) == (0, [2])
