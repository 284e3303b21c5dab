"""The provider's prompt cache, the cost cap, and the limits of batches."""

import pytest

import standin_services as services
from caims_core import Scorer, Settings
from caims_core._models import backoff
from cli_support import caims, printed
from support import CLAUDE, GPT, answer, said, scripted_rows, write_rows

NEW_GPT = "openai/gpt-5.6-terra"


def rows(count):
    return write_rows(scripted_rows(*["all=80"] * count))


def cost(verdicts):
    return sum(verdict["usage"]["cost_usd"] for verdict in verdicts)


@pytest.mark.parametrize("judge", [CLAUDE, GPT, NEW_GPT])
def test_one_call_warms_the_cache_and_the_summary_says_what_was_read(server, judge):
    server.settings.prompt_cache, server.settings.latency = True, 0.1
    result = caims("score", rows(40), "--judge", judge, "--concurrency", 16, "--rubric", "caims-2")
    assert (server.stats.cache_writes, server.stats.peak_concurrency > 8) == (1, True)
    assert " per row), 8" in said(result)
    assert "% of the input read from the provider's prompt cache" in said(result)


def test_the_others_do_not_wait_long_for_a_first_call_that_hangs(server, monkeypatch):
    monkeypatch.setattr(backoff, "_WARM_UP_SECONDS", 0.1)
    scorer = Scorer(CLAUDE, settings=Settings(timeout=2))
    list(scorer.score_many([answer("[[standin fault=hang times=1]]"), answer("Next.")]))
    assert "hang" in server.received[-1].judged


def test_openais_breakpoint_is_for_the_models_that_take_it_and_its_write_is_priced(server):
    written = {"prompt_tokens_details": {"cache_write_tokens": 2400}, "completion_tokens": 100}
    server.script = services.changed(written | {"total_tokens": 3100})
    assert Scorer(NEW_GPT).score(answer()).usage.cost_usd == 0.0084  # $2, $2.50 and $12 a million
    Scorer("openai/gpt-5.5").score(answer())
    assert [request.raw.count(b'"explicit"') for request in server.received] == [2, 0]


def test_a_batch_uses_the_long_cache_at_its_price(server):
    server.settings.prompt_cache = True
    (verdict,) = printed(caims("score", rows(1), "--judge", CLAUDE, "--batch", "--json"))
    (system,), usage = server.received[0].body["system"], verdict["usage"]
    assert system["cache_control"] == {"type": "ephemeral", "ttl": "1h"}
    dollars = 2 * (usage["input_tokens"] + len(system["text"]) // 4) + 10 * usage["output_tokens"]
    assert usage["cost_usd"] == pytest.approx(dollars / 2e6)


@pytest.mark.parametrize("flags", [[], ["--batch"]])
@pytest.mark.parametrize("limit", [0.001, 0.05, 0.3])
def test_the_cap_holds_although_every_reply_fills_its_room(server, limit, flags):
    server.script = services.fills_its_room
    verdicts = printed(
        caims("score", rows(20), "--judge", CLAUDE, "--json", "--max-cost", limit, *flags)
    )
    assert limit - 0.1 < cost(verdicts) <= limit


def test_a_call_that_timed_out_counts_at_its_worst_case(server, monkeypatch):
    monkeypatch.setenv("CAIMS_TIMEOUT", "0.2")
    file = write_rows(scripted_rows(*["fault=hang"] * 3))
    result = caims("score", file, "--judge", CLAUDE, "--max-cost", 0.1)
    assert (result.returncode, len(server.received)) == (3, 1)
    assert "0 calls, $0.09" in said(result) and "timeout, 1 row" in said(result)
    assert "with 1 timed-out call at the worst case" in said(result)


@pytest.mark.parametrize("states_limit", [True, False])
def test_batches_shrink_to_the_tokens_that_may_be_queued(server, states_limit):
    server.batches.queue_tokens, server.batches.states_limit = 9000, states_limit
    result = caims("score", rows(20), "--judge", GPT, "--batch")
    assert (result.returncode, len(server.received)) == (0, 20)
    assert "Sending smaller ones" in result.stderr


def test_a_row_that_never_fits_the_queue_fails_with_the_cause(server):
    server.batches.queue_tokens = 10
    verdicts = printed(caims("score", rows(2), "--judge", GPT, "--batch", "--json"))
    assert ["Enqueued token limit" in v["failures"][0]["message"] for v in verdicts] == [True] * 2


def test_a_batch_takes_less_room_where_it_must(server):
    server.script = services.window("vllm")
    assert caims("score", rows(2), "--judge", GPT, "--batch").returncode == 0
    assert [*map(services.tokens_of, server.received)] == [8000, 8000, 4000, 4000]


def test_a_cancelled_batch_is_not_sent_again_until_asked(server, judge):
    server.batches.cancel, command = True, ["score", rows(3), "--judge", judge, "--batch", "--json"]
    assert [v["failures"][0]["kind"] for v in printed(caims(*command))] == ["cancelled"] * 3
    server.batches.cancel = False
    assert (server.batches.sizes, caims(*command).returncode) == ([3], 0)
