"""What single providers do, each as its own documents or its users' reports describe it."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from caims_core import ConfigError, Scorer, Settings
from caims_core._models import backoff
from cli_support import caims, printed
from support import (
    CLAUDE,
    GPT,
    answer,
    faults,
    http_error,
    in_turn,
    marks,
    scripted_rows,
    write_rows,
)


@pytest.fixture
def waits(monkeypatch):
    """The waits between attempts, which are recorded and not sat through."""
    seconds = []
    monkeypatch.setattr(backoff, "pause", seconds.append)
    return seconds


def bare(status, body):
    """An error with no header that says how long to wait."""
    return status, body, ""


def test_geminis_wait_is_read_from_the_body(server, waits):
    info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "37s"}
    server.script = in_turn(
        bare(429, [{"error": {"message": "Quota.", "details": [info]}}]), marks()
    )
    assert Scorer(GPT).score(answer()).status == "ok"
    assert 37 <= max(waits) <= 47


def test_a_rate_limit_with_no_stated_wait_is_tried_for_over_a_minute_and_names_rpm(server, waits):
    server.script = in_turn(bare(429, {"error": {"message": "Slow down."}}))
    (failure,) = Scorer(GPT).score(answer()).failures
    assert sum(wait for wait in waits if wait > 0) > 60
    assert "--rpm" in failure.message


def test_openrouters_passing_402_is_a_rate_limit_and_another_is_spent_credit(server, waits):
    held = {"error": {"message": "Wait.", "metadata": {"reason": "in_flight_budget_exhausted"}}}
    server.script = in_turn(bare(402, held), marks(), bare(402, {"error": {"message": "Pay."}}))
    assert Scorer(GPT).score(answer()).status == "ok"
    with pytest.raises(ConfigError, match="out of credit"):
        Scorer(GPT).score(answer("Another."))


def test_the_default_judge_is_treated_as_one_that_thinks_hard(server):
    rows = write_rows(scripted_rows(*[""] * 30))
    unasked, asked = (
        printed(caims("score", rows, "--dry-run", "--json", *flags))[0]["cost_usd"]["high"]
        for flags in ([], ["--effort", "high"])
    )
    assert unasked == asked
    Scorer(CLAUDE).score(answer())
    assert server.received[0].body["max_tokens"] == 32_000
    assert "effort" not in server.received[0].body["output_config"]


def test_a_small_budget_still_scores_rows_with_the_default_judge(server):
    scorer = Scorer(CLAUDE, settings=Settings(max_cost=0.2))
    verdicts = list(scorer.score_many(answer(number) for number in range(10)))
    assert {one.status for one in verdicts} == {"ok"}
    assert sum(one.usage.cost_usd for one in verdicts) <= 0.2


def test_a_schema_that_is_too_large_is_dropped_only_for_rows_as_large(server):
    def script(request):
        if "criterion_12" in json.dumps(request.body.get("output_config")):
            return http_error(400, "The compiled grammar is too large.")
        return faults(met=[True] * request.judged.count("<criterion "))

    server.script, scorer = script, Scorer(CLAUDE)
    many = [f"Rule {number}." for number in range(12)]
    rows = answer(criteria=many), answer("Plain."), answer("Again.", criteria=many)
    used = [scorer.score(row).provenance.judges[0].parameters["json_schema"] for row in rows]
    assert (used, len(server.received)) == ([False, True, False], 4)


def test_a_reply_that_loops_on_an_own_server_is_asked_for_without_the_schema(server, monkeypatch):
    monkeypatch.setenv("VLLM_BASE_URL", f"{server.url}/v1")
    server.script = lambda r: (
        r.reply(" " * 50, "truncated") if "response_format" in r.body else marks()
    )
    assert Scorer("openai-api/vllm/qwen").score(answer()).status == "ok"


@pytest.mark.parametrize("model", ["gpt-5.5", "gpt-5.6-mini", "gpt-5-mini", "o3"])
def test_a_batch_sends_no_temperature_to_a_model_that_refuses_one(server, model):
    caims("score", write_rows(scripted_rows("")), "--judge", f"openai/{model}", "--batch")
    (request,) = server.received
    assert "temperature" not in request.body


def test_a_reply_with_sorted_keys_says_that_this_order_was_not_measured(server):
    server.script = in_turn(json.dumps(json.loads(marks()), sort_keys=True), marks())
    sorted_keys, usual = (Scorer(GPT).score(answer(number)).caveats for number in range(2))
    assert ("grades before its findings" in sorted_keys[0], usual) == (True, ())


def test_geminis_content_filter_is_a_refusal_and_is_not_sent_again(server):
    choice = {"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}
    server.script = in_turn((200, {"choices": [choice]}))
    (failure,) = Scorer(GPT).score(answer()).failures
    assert (failure.kind, len(server.received)) == ("refusal", 1)


def test_groqs_own_check_of_a_reply_gets_a_second_try_with_the_schema(server, waits):
    invalid = http_error(400, "JSON does not match the schema.", code="json_validate_failed")
    server.script = in_turn(invalid, marks())
    assert Scorer(GPT).score(answer()).status == "ok"
    assert "response_format" in server.received[1].body


def test_a_model_that_caches_no_prompt_this_short_is_not_estimated_as_if_it_did(monkeypatch):
    price = {"input": 1, "output": 0, "cache_read": 0}
    models = "claude-haiku-4-5", "claude-sonnet-4-5"
    monkeypatch.setenv("CAIMS_PRICES", json.dumps(dict.fromkeys(models, price)))
    flags = "score", write_rows(scripted_rows("")), "--dry-run", "--json", "--judge"
    haiku, sonnet = (printed(caims(*flags, f"anthropic/{m}"))[0]["cost_usd"]["low"] for m in models)
    assert haiku > 3 * sonnet


def test_junit_repeats_no_name_and_has_skipped_only_on_the_suite():
    rows = write_rows([{"id": "same", "question": "Q?", "response": "A."}] * 2)
    caims("score", rows, "--judge", "mock", "--junit", "out.xml")
    root = ElementTree.fromstring(Path("out.xml").read_text())
    assert [case.get("name") for case in root.iter("testcase")] == ["same", "same (2)"]
    assert (root.get("skipped"), root[0].get("skipped")) == (None, "0")


def test_every_turn_says_what_it_costs_beside_the_whole_conversation(server):
    chat = [{"role": role, "content": "Word " * 50} for role in ["user", "assistant"] * 6]
    rows = write_rows([{"id": name, "messages": chat} for name in "ab"])
    said = caims("score", rows, "--every-turn", "--dry-run").stderr
    assert "makes 6 calls" in said
    assert "--scope conversation would make 1," in said
