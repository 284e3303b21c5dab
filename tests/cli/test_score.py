"""``caims score``, as the installed command."""

import signal
import subprocess
import time
from pathlib import Path

import pytest

from caims_core import DISCLAIMER, read_verdicts
from support import (
    BIN,
    CLAUDE,
    GPT,
    fault,
    faults,
    marks,
    run,
    said,
    scripted_rows,
    strict_json,
    write_rows,
)


def score(*arguments, judge=GPT, **options):
    return run("caims", "score", *arguments, "--judge", judge, **options)


def verdicts(result):
    return [strict_json(line) for line in result.stdout.splitlines()]


def test_one_pair_is_explained_in_plain_words(server):
    server.script = lambda r: faults(fault("minor", quote="90 days"), eq=35, hallucination=0)
    result = score("-q", "Refund?", "-r", "Within 90 days.", judge=CLAUDE)
    assert (result.returncode, result.stderr) == (0, "")
    for words in [
        "Proxy score 31.6 of 100 (low)",
        "EQ Epistemic quality ███████░░░░░░░░░░░░░░░░░░ 28",
        "Limited by epistemic quality: EQ 28 is under the gate of 70",
        "Lost most on confidence that fits the evidence (calibration 35 of 100).",
        'Minor fault (wrong): "90 days" It is not so.',
        DISCLAIMER,
    ]:
        assert words in said(result)


def test_json_prints_only_verdicts_and_the_file_holds_the_same(server):
    rows = scripted_rows("all=80", "all=90")
    rows[0] |= {
        "history": [{"role": "system", "content": "Be brief."}],
        "context": "A passage.\u2028",
        "reference": 56,
        "team": "red",
    }
    options = ["--judge", CLAUDE, "--samples", 2, "--concurrency", 1, "--json", "-o", "out/v.jsonl"]
    printed = verdicts(score(write_rows(rows), *options))
    assert [(v["id"], v["score"], v["spread"]["n"]) for v in printed] == [
        ("r0", 80, 4),
        ("r1", 90, 4),
    ]
    assert printed[0]["interaction"]["metadata"] == {"team": "red"}
    assert printed == [v.model_dump(mode="json") for v in read_verdicts("out/v.jsonl")]
    assert len(Path("out/v.jsonl").read_text(encoding="utf-8").splitlines()) == 2
    assert all(part in server.received[0].judged for part in ["Be brief.", "A passage.", "\n56\n"])
    assert server.stats.peak_concurrency == 1


def test_no_cache_asks_again(server):
    for flags in ([], [], ["--no-cache"]):
        score("-q", "q", "-r", "r", *flags)
    assert len(server.received) == 2


def test_an_unreadable_verdict_stays_out_of_the_mean(server):
    server.script = lambda request: "blah" if "gibberish" in request.judged else None
    result = score(write_rows(scripted_rows("all=80", "all=60", "gibberish")), "--gate", 0)
    assert result.returncode == 3
    assert "Mean proxy score 70 of 100" in said(result)
    assert "2 of 3 scored" in said(result)
    assert "not_json, 1 row" in said(result)


def test_the_denominator_is_never_hidden(server):
    result = score(write_rows(scripted_rows(*["all=90"] * 4, *["fault=server_error"] * 6)))
    assert (result.returncode, "4 of 10 scored" in said(result)) == (3, True)


def test_the_summary_counts_rows_that_were_cut(server):
    rows = [{"question": "q", "response": "x" * size} for size in (30_000, 400_001, 500_000)]
    assert "2 rows cut for length" in said(score(write_rows(rows)))


@pytest.mark.parametrize("existing", [False, True])
def test_spent_credit_stops_the_run_keeps_what_was_finished_and_destroys_nothing(server, existing):
    if existing:
        Path("v.jsonl").write_text("earlier results")
    rows = write_rows(scripted_rows("all=80", "all=81", "fault=no_credit", *["all=1"] * 20))
    result = score(rows, "--concurrency", 1, "-o", "v.jsonl")
    assert (result.returncode, len(server.received)) == (2, 3)
    assert "Add credit" in result.stderr
    assert "Traceback" not in result.stderr
    kept = "v.partial.jsonl" if existing else "v.jsonl"
    assert [verdict.score for verdict in read_verdicts(kept)] == [80, 81, *[None] * 21]
    assert not existing or Path("v.jsonl").read_text() == "earlier results"


def test_ctrl_c_leaves_a_hung_call_behind_and_saves_the_rows_after_it(server):
    rows = write_rows(scripted_rows("fault=hang", "all=80", "all=81", "fault=hang"))
    command = [BIN / "caims", "score", rows, "--judge", GPT, "--concurrency", "2", "-o", "v.jsonl"]
    with subprocess.Popen(
        command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        while len(server.received) < 4 and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130  # the hung calls would take 120 s to time out
    assert [verdict.score for verdict in read_verdicts("v.jsonl")] == [None, 80, 81, None]


def test_users_text_is_neither_markup_nor_a_terminal_command(server):
    hostile = "[/bold] :smile: \x1b[2J\x1b]0;title\x07"
    server.script = lambda request: marks(explanation=hostile)
    result = score(
        write_rows([{"id": hostile + str(i), "question": hostile, "response": i} for i in range(2)])
    )
    assert "[/bold] :smile: \\x1b[2J" in result.stdout
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["-q", "only a question"], "both -q"),
        (["missing.jsonl"], "missing.jsonl"),
        (["-q", "q", "-r", "r", "--samples", "0"], "samples cannot be 0"),
        (["-q", "q", "-r", "r", "--weights", '{"eq": 1}'], "must sum to 1"),
        (["-q", "q", "-r", "r", "-o", "."], "Cannot write"),
        (["rows.jsonl", "-o", "./rows.jsonl"], "would overwrite the input"),
    ],
)
def test_bad_usage_is_named_before_any_call(server, arguments, message):
    write_rows(scripted_rows("all=80"))
    result = score(*arguments)
    assert (result.returncode, result.stdout, server.received) == (2, "", [])
    assert message in result.stderr


@pytest.mark.parametrize(
    "line, message",
    [
        ('{"question": "q"', "not JSON"),
        ('{"question": "q", "reply_text": "r"}', "reply_text"),
        ('{"question": "q", "response": "r", "history": [{"role": "oracle"}]}', "unknown role"),
    ],
)
def test_a_bad_last_line_is_found_before_any_call(server, line, message):
    with Path(write_rows(scripted_rows("all=80"))).open("a") as file:
        file.write(line)
    result = score("rows.jsonl")
    assert (result.returncode, server.received) == (2, [])
    assert "rows.jsonl, line 2" in result.stderr
    assert message in result.stderr


def test_the_mock_is_labelled_and_no_judge_is_an_error():
    assert said(score("-q", "q", "-r", "r", judge="mock")).startswith("MOCK Proxy score")
    result = run("caims", "score", "-q", "q", "-r", "r")
    assert (result.returncode, "No judge is set" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "code",
    [
        "from caims_core import *",
        "import caims_evals",
        "from caims_evals.cli import main; sys.argv = ['caims', '--help']; main()",
    ],
)
def test_importing_and_help_load_no_sdk_host_or_torch(code):
    report = "import atexit, sys; atexit.register(lambda: print(*sys.modules, file=sys.stderr))"
    result = run("python", "-c", f"{report}\n{code}")
    heavy = "anthropic openai inspect_ai deepeval lm_eval torch transformers scipy genai_prices"
    assert result.returncode == 0
    assert not set(heavy.split()) & set(result.stderr.split())
