"""What a run pays for: resuming, limits on rate and cost, the dry run, batches and the cache."""

import json
import os
import pty
import subprocess
import time
from itertools import pairwise
from pathlib import Path

import pytest

from caims_core import Settings, read_verdicts
from caims_core._models import batch_apis
from caims_core._models.cache import describe_cache
from cli_support import caims, printed
from support import (
    BIN,
    CLAUDE,
    GPT,
    fault,
    faults,
    in_turn,
    marks,
    run,
    said,
    scripted_rows,
    write_rows,
)


def rows(count):
    return write_rows(scripted_rows(*(f"all={70 + i % 30}" for i in range(count))))


def kill_when(ready, *arguments):
    with subprocess.Popen([BIN / "caims", *map(str, arguments)]) as process:
        while not ready():
            assert process.poll() is None
            time.sleep(0.02)
        process.kill()


def cached():
    return describe_cache(Settings().cache_dir)


def test_after_kill_9_at_seven_of_ten_rows_the_rerun_makes_three_calls(server):
    file = write_rows(scripted_rows(*["all=80"] * 7, *["fault=hang times=1"] * 3))
    Path("v.jsonl").write_text("earlier")
    command = ["score", file, "--judge", GPT, "-o", "v.jsonl"]
    kill_when(lambda: len(server.received) == 10 and cached()["replies"] == 7, *command)
    assert Path("v.jsonl").read_text() == "earlier"
    assert (caims(*command).returncode, len(server.received)) == (0, 13)
    assert len(list(read_verdicts("v.jsonl"))) == 10
    assert not list(Path().glob(".*.tmp"))


def test_a_dry_run_counts_calls_with_no_key_no_sdk_and_no_request(server, monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("OPENAI_API_KEY")
    command = ["score", rows(200), "--judge", GPT, "--judge", CLAUDE, "--samples", 3, "--dry-run"]
    result = run("caims", *command, "-o", "v.jsonl", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "1,200 calls to make, 0 cache hits" in said(result)
    assert not {"anthropic", "openai"} & set(result.stderr.split())
    (whole,), (half,) = (printed(caims(*command, "--json", *flag)) for flag in ([], ["--batch"]))
    assert 0 < whole["cost_usd"]["low"] < whole["cost_usd"]["high"]
    assert half["cost_usd"]["high"] == pytest.approx(whole["cost_usd"]["high"] / 2)
    assert (server.received, Path("v.jsonl").exists()) == ([], False)


def test_the_estimate_holds_the_real_cost_and_counts_cache_hits(judge):
    command = ["score", rows(6), "--judge", judge, "--json"]
    (plan,) = printed(caims(*command, "--limit", 4, "--dry-run"))
    paid = sum(verdict["usage"]["cost_usd"] for verdict in printed(caims(*command, "--limit", 4)))
    assert plan["cost_usd"]["low"] < paid < plan["cost_usd"]["high"]
    (plan,) = printed(caims(*command, "--dry-run"))
    assert (plan["calls"], plan["cache_hits"]) == (2, 4)


@pytest.mark.parametrize("flags", [[], ["--batch"]])
def test_the_cost_limit_is_kept_and_a_second_run_goes_on(server, flags):
    command = ["score", rows(40), "--judge", CLAUDE, "--json", *flags]
    result = caims(*command, "--max-cost", 0.05)
    verdicts = printed(result)
    assert 0.02 < sum(verdict["usage"]["cost_usd"] for verdict in verdicts) <= 0.05
    assert {f["kind"] for verdict in verdicts for f in verdict["failures"]} == {"max_cost"}
    assert (result.returncode, caims(*command).returncode, len(server.received)) == (3, 0, 40)


def test_a_model_with_no_price_has_no_estimate_and_takes_no_cost_limit(server):
    command = ["score", rows(2), "--judge", "anthropic/claude-sonnet-9"]
    assert printed(caims(*command, "--dry-run", "--json"))[0]["cost_usd"] is None
    result = caims(*command, "--max-cost", 5)
    assert (result.returncode, "CAIMS_PRICES" in result.stderr, server.received) == (2, True, [])


def test_retry_after_is_waited_for_and_then_spent_credit_stops_the_run(server):
    server.settings.retry_after_ms, times = 2000, []
    server.script = lambda request: times.append(time.monotonic())
    file = write_rows(scripted_rows("fault=rate_limit times=1", "fault=no_credit", *["all=1"] * 9))
    result = caims("score", file, "--judge", GPT, "--concurrency", 1, "-o", "v.jsonl")
    assert (result.returncode, len(times)) == (2, 3)
    assert times[1] - times[0] >= 2
    assert [verdict.id for verdict in read_verdicts("v.jsonl") if verdict.score] == ["r0"]


def test_concurrency_backs_off_to_what_the_server_allows(server):
    server.settings.max_concurrent, server.settings.latency = 2, 0.03
    server.settings.retry_after_ms = 50
    result = caims("score", rows(80), "--judge", GPT, "--concurrency", 32)
    assert "80 of 80 scored" in said(result)
    assert 0 < server.stats.faults["rate_limit"] < 80


def test_rpm_spaces_the_requests(server):
    times = []
    server.script = lambda request: times.append(time.monotonic())
    began = time.monotonic()
    caims("score", rows(6), "--judge", GPT, "--rpm", 300)
    assert [at - began >= 0.2 * i for i, at in enumerate(times)] == [True] * 6
    assert all(a <= b for a, b in pairwise(times))


def test_a_terminal_gets_a_bar_with_rate_cost_and_failures(server):
    file, (ours, theirs) = write_rows(scripted_rows("all=80", "fault=refusal")), pty.openpty()
    options = {"capture_output": False, "stdout": subprocess.DEVNULL, "env": {"TERM": "xterm"}}
    run("caims", "score", file, "--judge", GPT, stderr=theirs, **options)
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError), open(ours, "rb", buffering=0) as terminal:  # noqa: PTH123
        while True:
            shown += terminal.read(65536)
    assert all(part in shown.decode() for part in ["━", "2 of 2 rows", "$0.0", "1 failed"])


def test_a_batch_is_matched_by_id_resends_only_the_expired_row_and_costs_half(server, judge):
    server.batches.expires = lambda body: not server.batches.made and "Question 3" in str(body)
    command = ["score", rows(5), "--judge", judge, "--json"]
    batched = printed(caims(*command, "--batch"))
    assert ([v["score"] for v in batched], server.batches.sizes) == ([70, 71, 72, 73, 74], [5, 1])
    assert all(v["readings"][0]["cached"] for v in printed(caims(*command)))
    in_batches = sorted(json.dumps(request.body, sort_keys=True) for request in server.received)
    server.reset()
    direct = printed(caims(*command, "--no-cache"))
    alone = sorted(json.dumps(request.body, sort_keys=True) for request in server.received)
    assert [body.replace('"ttl": "1h", ', "") for body in in_batches] == alone
    assert batched[0]["usage"]["cost_usd"] == pytest.approx(direct[0]["usage"]["cost_usd"] / 2)


@pytest.mark.slow
def test_a_batch_survives_a_restart(server, judge):
    server.batches.hold = True
    command = ["score", rows(5), "--judge", judge, "--batch"]
    kill_when(lambda: server.batches.polls, *command)
    assert "batch_0" in caims("cache", "clear").stdout
    server.batches.hold = False
    assert "5 of 5 scored" in said(caims(*command))
    assert (server.batches.sizes, cached()["batches"]) == ([5], [])


def test_a_batch_asks_again_only_where_that_can_help(server, judge):
    scripts = ["all=80", "fault=server_error times=1", "fault=refusal", "fault=bad_request"]
    file = write_rows(scripted_rows(*scripts, "fault=truncated", "fault=overloaded"))
    result = caims("score", file, "--judge", judge, "--batch", "--json")
    kinds = [[failure["kind"] for failure in verdict["failures"]] for verdict in printed(result)]
    assert kinds == [[], [], ["refusal"], ["bad_request"], ["cut_off"], ["server_error"]]
    assert (result.returncode, server.batches.sizes) == (3, [6, 3, 1])


def test_a_batch_drops_a_rejected_parameter_and_keeps_line_separators(server):
    server.settings.reject_temperature = True
    server.script = lambda r: None if "temperature" in r.body else faults(fault(reason="a\u2028b"))
    verdicts = printed(caims("score", rows(2), "--judge", GPT, "--batch", "--json"))
    assert [verdict["findings"][0]["reason"] for verdict in verdicts] == ["a\u2028b"] * 2


@pytest.mark.parametrize("limit, value", [("max_requests", 2), ("max_bytes", 25_000)])
def test_batches_split_at_the_providers_limits(server, monkeypatch, limit, value):
    monkeypatch.setattr(batch_apis.AnthropicBatches, limit, value)
    assert caims("score", rows(5), "--judge", CLAUDE, "--batch").returncode == 0
    assert server.batches.sizes == [2, 2, 1]


def test_a_batch_is_refused_without_a_working_cache_or_a_batch_api(server, monkeypatch):
    command = ["score", rows(2), "--batch", "--judge"]
    assert "needs the cache" in caims(*command, GPT, "--no-cache").stderr
    assert "takes no batches" in caims(*command, "ollama/llama3").stderr
    monkeypatch.setenv("CAIMS_CACHE_DIR", "rows.jsonl/cache")
    assert "CAIMS_CACHE_DIR" in caims(*command, GPT).stderr
    assert not server.batches.made


def test_the_cache_is_shown_pruned_and_cleared(server):
    def replies(*arguments):
        return printed(caims("cache", *arguments, "--json"))[0]["models"]

    assert (replies(), Path("cache").exists()) == ({}, False)
    server.script = in_turn(marks(explanation="A private quote."))
    caims("score", rows(2), "--judge", GPT, "--judge", CLAUDE)
    assert replies() == replies("prune", "--older-than", 1) == {GPT: 2, CLAUDE: 2}
    assert replies("prune", "--judge", "openai:gpt-4o") == {CLAUDE: 2}
    assert (caims("cache", "prune").returncode, replies("clear")) == (2, {})
    assert not any(b"private" in file.read_bytes() for file in Path("cache").iterdir())


def test_a_damaged_cache_warns_scores_rightly_and_can_be_cleared(server):
    Path("cache").mkdir()
    Path("cache/cache.sqlite3").write_bytes(b"not a database" * 100)
    result = caims("score", rows(2), "--judge", GPT, "--json")
    assert [verdict["score"] for verdict in printed(result)] == [70, 71]
    assert "caims cache clear" in result.stderr
    assert caims("cache", "clear").returncode == 0
    assert caims("score", rows(2), "--judge", GPT).stderr == ""
