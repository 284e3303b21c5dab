"""Requests, errors and costs, through the real SDKs."""

import json
import time
from pathlib import Path

import pytest

from caims_core import ConfigError, Message, ModelError, Reply, Request, Scorer, Settings, Usage
from caims_core._models.names import resolve_model
from support import (
    API_KEY,
    CLAUDE,
    GPT,
    Scripted,
    answer,
    http_error,
    in_turn,
    marks,
    run,
    turns,
    unused_url,
)


def parameters(verdict):
    return verdict.provenance.judges[0].parameters


def test_claude_gets_a_plain_request_with_a_cacheable_rubric(server):
    verdict = Scorer(CLAUDE).score(answer())
    body = server.received[0].body
    assert set(body) == {"model", "max_tokens", "system", "messages", "output_config"}
    assert body["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert parameters(verdict) == {"max_tokens": 32000, "json_schema": True}
    assert verdict.provenance.judges[0].served_model == "claude-sonnet-5"


def test_a_model_that_no_list_has_works_at_an_unknown_cost(server):
    verdict = Scorer("anthropic:claude-sonnet-9").score(answer())
    assert (verdict.score, verdict.usage.cost_usd) == (70, None)
    assert verdict.readings[0].judge == "anthropic/claude-sonnet-9"


def test_bedrock(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "test")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    assert Scorer("bedrock/us.anthropic.claude-sonnet-9-v1:0").score(answer()).score == 70
    assert server.received[0].route == "post /model/us.anthropic.claude-sonnet-9-v1:0/invoke"
    assert server.received[0].headers["authorization"].startswith("aws4-hmac-sha256")


def test_bedrock_without_credentials_stops_the_run(server):
    env = {"ANTHROPIC_BEDROCK_BASE_URL": server.url, "AWS_REGION": "us-east-1", "HOME": "."}
    result = run("caims", "score", "-q", "q", "-r", "r", "--judge", "bedrock/m", env=env)
    assert (result.returncode, "Check the AWS credentials" in result.stderr) == (2, True)


def test_vertex(server, monkeypatch):
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048).private_bytes(
        pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()
    )
    account = {
        "type": "service_account",
        "project_id": "p",
        "client_email": "judge@example.invalid",
        "private_key": key.decode(),
        "token_uri": f"{server.url}/token",
        "universe_domain": "example.invalid",  # outside Google's own, a key signs its own token
    }
    Path("account.json").write_text(json.dumps(account))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "account.json")
    monkeypatch.setenv("ANTHROPIC_VERTEX_BASE_URL", server.url)
    monkeypatch.setenv("ANTHROPIC_VERTEX_PROJECT_ID", "p")
    monkeypatch.setenv("CLOUD_ML_REGION", "global")
    assert Scorer("vertex/claude-sonnet-5").score(answer()).score == 70
    assert "/projects/p/locations/global/" in server.received[0].route


def test_azure_is_priced_by_the_model_behind_the_deployment(server, monkeypatch):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")

    def script(request):
        status, body = request.reply(marks())
        return status, body | {"model": "gpt-4o"}

    server.script = script
    assert Scorer("azure/prod-7").score(answer()).usage.cost_usd > 0
    assert server.received[0].route == "post /openai/deployments/prod-7/chat/completions"
    assert API_KEY not in str(server.received[0].headers)


@pytest.mark.parametrize(
    "name, variable, model",
    [
        ("ollama/llama3.2:3b", "OLLAMA_BASE_URL", "llama3.2:3b"),
        ("openai-api/my-vllm/org/gpt-4o", "MY_VLLM_BASE_URL", "org/gpt-4o"),
    ],
)
def test_other_servers_need_no_key_and_never_get_openais(
    server, monkeypatch, name, variable, model
):
    monkeypatch.setenv(variable, f"{server.url}/v1")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    verdict = Scorer(name).score(answer())
    (request,) = server.received
    assert (request.body["model"], verdict.usage.cost_usd) == (model, None)
    assert parameters(verdict) == {"max_tokens": 8000, "temperature": 0, "json_schema": True}
    assert API_KEY not in str(request.headers)
    assert "org-private" not in str(request.headers)


def test_a_rejected_temperature_is_dropped_remembered_and_recorded(server):
    server.settings.reject_temperature = True
    scorer = Scorer(GPT)
    verdicts = [scorer.score(answer(text)) for text in ("One.", "Two.", "One.")]
    assert ["temperature" in request.body for request in server.received] == [True, False, False]
    for verdict in verdicts:
        assert parameters(verdict) == {"max_completion_tokens": 8000, "json_schema": True}


def test_a_rejected_schema_is_dropped_remembered_and_recorded(server, judge):
    def script(request):
        for name in request.body.keys() & {"output_config", "response_format"}:
            return http_error(400, f"{name} is not supported with this model")
        return marks()

    server.script = script
    scorer = Scorer(judge)
    verdicts = [scorer.score(answer(text)) for text in ("One.", "Two.")]
    assert [(v.score, parameters(v)["json_schema"]) for v in verdicts] == [(70, False)] * 2
    assert len(server.received) == 3


def test_the_token_limit_goes_by_its_other_name_if_need_be(server):
    server.script = in_turn(http_error(422, "Unknown field: max_completion_tokens"), marks())
    assert parameters(Scorer(GPT).score(answer()))["max_tokens"] == 8000


def test_one_rows_400_concerns_that_row_only(server, judge):
    server.script = lambda r: http_error(400, "Bad schema talk") if "BAD" in r.judged else None
    scorer = Scorer(judge, settings=Settings(concurrency=1))
    bad, good = scorer.score_many([answer("BAD"), answer("Good.")])
    assert (bad.failures[0].kind, good.score) == ("bad_request", 70)
    assert parameters(good)["json_schema"]


def test_a_content_filter_blocks_one_row_and_is_not_retried(server):
    blocked = http_error(400, "The prompt was filtered.", code="content_filter")
    server.script = lambda request: blocked if "Row 2" in request.judged else None
    verdicts = list(Scorer(GPT).score_many(answer(f"Row {i}") for i in range(5)))
    assert [verdict.score for verdict in verdicts] == [70, 70, None, 70, 70]
    assert (verdicts[2].failures[0].kind, len(server.received)) == ("blocked", 5)


@pytest.mark.parametrize("fault", ["rate_limit", "overloaded", "server_error", "drop"])
def test_transient_errors_are_retried(server, judge, fault):
    verdict = Scorer(judge).score(answer(f"[[standin fault={fault} times=1]]"))
    assert (verdict.status, verdict.usage.calls, len(server.received)) == ("ok", 1, 2)


def test_there_are_six_attempts_in_one_retry_layer(server, judge):
    verdict = Scorer(judge).score(answer("[[standin fault=server_error]]"))
    assert (verdict.failures[0].kind, len(server.received)) == ("server_error", 6)


def test_the_servers_wait_is_obeyed(server, judge):
    server.settings.retry_after_ms = 900
    times = []
    server.script = lambda request: times.append(time.monotonic())
    Scorer(judge).score(answer("[[standin fault=rate_limit times=1]]"))
    assert times[1] - times[0] >= 0.9


def test_a_call_that_hangs_is_given_up_and_tried_again(server, judge):
    scorer = Scorer(judge, settings=Settings(timeout=0.5))
    assert scorer.score(answer("[[standin fault=hang times=1]]")).score == 70


@pytest.mark.slow
def test_time_in_our_own_queue_does_not_count_against_the_timeout(server, judge):
    server.settings.latency, server.settings.max_concurrent = 0.15, 1
    scorer = Scorer(judge, settings=Settings(concurrency=1, timeout=2))
    assert {v.status for v in scorer.score_many(answer(i) for i in range(20))} == {"ok"}
    assert (len(server.received), server.stats.peak_concurrency) == (20, 1)


@pytest.mark.parametrize(
    "script, fix",
    [
        (lambda request: None, "Add credit"),
        (lambda request: http_error(402, "Pay.", type="billing_error"), "Add credit"),
        (
            lambda r: http_error(
                429, "Cap.", details={"error_code": "enforced_spend_limit_reached"}
            ),
            "Add credit",
        ),
        (lambda request: http_error(401, f"Wrong key {API_KEY}"), r"Check \w+_API_KEY"),
        (lambda request: http_error(404, "No such model."), "Check the model's name"),
    ],
)
def test_a_bad_key_or_spent_credit_stops_the_run_and_keeps_what_was_finished(
    server, judge, script, fix
):
    server.script = lambda request: script(request) if "no_credit" in request.judged else None
    rows = [answer(0), answer(1), answer("[[standin fault=no_credit]]"), *map(answer, range(3, 50))]
    scorer, finished = Scorer(judge, settings=Settings(concurrency=1)), []
    with pytest.raises(ConfigError, match=fix) as caught:
        finished.extend(scorer.score_many(rows))
    assert (len(finished), len(server.received)) == (2, 3)
    assert API_KEY not in str(caught.value)
    assert scorer.score(rows[1]).readings[0].cached


def test_a_panels_fatal_error_is_raised_bare(server):
    with pytest.raises(ConfigError):
        Scorer([CLAUDE, GPT], samples=2).score(answer("[[standin fault=unauthorized]]"))


def test_a_key_with_a_line_break_inside_is_refused_without_being_shown(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-top\nsecret")
    with pytest.raises(ConfigError, match="line break") as caught:
        Scorer(CLAUDE).score(answer())
    assert "secret" not in str(caught.value)


@pytest.mark.slow
def test_a_server_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setenv("OLLAMA_BASE_URL", url := unused_url())
    for verdict in Scorer("ollama/m").score_many(answer(i) for i in range(30)):
        assert verdict.failures[0].kind == "unreachable"
        assert url.removeprefix("http://") in verdict.failures[0].message


def test_a_web_page_in_place_of_a_reply_is_a_failure(server, judge):
    server.script = lambda request: (200, "<html>Sign in</html>")
    assert Scorer(judge).score(answer()).failures[0].kind == "bad_response"


@pytest.mark.parametrize("name", ["anthropic/unpriced", "openai/unpriced"])
def test_every_paid_call_is_counted_and_an_unknown_cost_is_not_zero(server, name):
    server.script = in_turn(
        lambda request: request.reply("oops", tokens=3000),
        lambda request: request.reply(marks().ljust(800), tokens=3100),
    )
    assert Scorer(name).score(answer()).usage == Usage(
        calls=2, input_tokens=6100, output_tokens=201, cost_usd=None
    )


def test_a_price_can_be_given(server, monkeypatch):
    monkeypatch.setenv("CAIMS_PRICES", '{"unpriced": {"input": 2, "output": 10}}')
    server.script = lambda request: request.reply(marks().ljust(800), tokens=3000)
    assert Scorer("openai/unpriced").score(answer()).usage.cost_usd == 0.008


def test_the_providers_prompt_cache_is_counted_at_its_own_price(server):
    def script(request):
        status, body = request.reply(marks().ljust(1200), tokens=1000)
        body["usage"]["cache_read_input_tokens"] = 2000
        return status, body

    server.script = script
    usage = Scorer(CLAUDE).score(answer()).usage
    assert (usage.input_tokens, usage.cost_usd) == (3000, 0.0054)  # $2, $0.20 and $10 a million


def test_backends_serve_as_ordinary_chat_models(server, judge):
    messages = (Message(role="system", content="Be kind."), *turns("Hi", "Hello", "Bye"))
    request = Request(system="Be brief.", messages=messages, temperature=0.8)
    reply = resolve_model(judge, Settings()).send(request)
    assert (reply.text, reply.stop) == ("This is a stand-in reply.", "end")
    assert server.received[0].prompt == "Be brief.\n\nBe kind.\nHi\nHello\nBye"
    assert reply.parameters.get("temperature") == server.received[0].body.get("temperature")


def test_a_users_own_model_is_retried_and_its_crashes_are_failures():
    flaky = Scripted(ModelError("Busy.", kind="busy", retryable=True), Reply(text=marks()))
    assert Scorer(flaky).score(answer()).usage == Usage(calls=1)
    failure = Scorer(Scripted(KeyError("x"))).score(answer()).failures[0]
    assert (failure.kind, failure.message) == ("model_error", "KeyError: 'x'")


def test_the_mock_is_deterministic_and_labelled():
    first, again, other = (Scorer("mock").score(answer(text)) for text in ("A.", "A.", "B."))
    assert first.subscores == again.subscores != other.subscores
    assert first.provenance.mock
    assert first.findings[0].reason.startswith("MOCK")
    assert first.caveats[0].startswith("MOCK")
