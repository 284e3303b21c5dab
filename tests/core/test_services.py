"""Each provider's name, address, key, price and quirks, through the real SDKs."""

import json

import pytest

import standin_services as services
from caims_core import ConfigError, Scorer, Settings
from caims_core._models.names import is_our_name, resolve_model
from support import API_KEY, CLAUDE, GPT, answer, http_error, in_turn, marks, run

NAMES = {
    "gemini/gemini-3-flash-preview": "generativelanguage.googleapis.com",
    "openrouter/openai/gpt-5.4": "openrouter.ai",
    "mistral/mistral-large-latest": "api.mistral.ai",
    "groq/openai/gpt-oss-120b": "api.groq.com",
    "together/zai-org/GLM-5.3": "api.together.xyz",
    "deepseek/deepseek-v4-pro": "api.deepseek.com",
    "xai/grok-4.7": "api.x.ai",
    "fireworks/qwen4-max": "api.fireworks.ai",
}
ROUTED = "openrouter/openai/gpt-5.4"


@pytest.fixture
def scorer(server, monkeypatch):
    def make(name, **settings):
        prefix = name.removeprefix("openai-api/").partition("/")[0].upper()
        monkeypatch.setenv(f"{prefix}_BASE_URL", f"{server.url}/v1")
        monkeypatch.setenv(f"{prefix}_API_KEY", f"key-of-{prefix.lower()}")
        return Scorer(name, settings=Settings(**settings))

    return make


def parameters(verdict):
    return verdict.provenance.judges[0].parameters


@pytest.mark.parametrize("name, host", NAMES.items())
def test_a_service_has_its_address_key_and_price(server, scorer, monkeypatch, name, host):
    provider = name.partition("/")[0]
    with pytest.raises(ConfigError, match=f"needs {provider.upper()}_API_KEY"):
        Scorer(name).score(answer())
    monkeypatch.setenv(f"{provider.upper()}_API_KEY", "key")
    with resolve_model(name, Settings()).client(1) as client:
        assert client.base_url.host == host
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    server.script = lambda request: marks()
    verdict = scorer(name).score(answer())
    (request,) = server.received
    assert (verdict.score, verdict.usage.cost_usd > 0) == (70, True)
    assert request.headers["authorization"] == f"bearer key-of-{provider}"
    assert "org-private" not in str(request.headers)
    assert request.body["model"].endswith(name.partition("/")[2])


def test_the_quirks_need_no_refused_request(server, scorer):
    bodies = {}
    for name in NAMES:
        provider = name.partition("/")[0]
        server.script = getattr(services, provider, lambda request: None)
        assert scorer(name).score(answer()).score == 70
        bodies[provider] = server.received[-1].body
    assert len(server.received) == len(NAMES)
    assert ("temperature" in bodies["gemini"], bodies["mistral"]["top_p"]) == (False, 1)
    assert bodies["deepseek"]["response_format"] == {"type": "json_object"}
    assert bodies["fireworks"]["model"] == "accounts/fireworks/models/qwen4-max"


def test_a_model_that_is_named_like_a_provider_stays_the_hosts():
    assert [*map(is_our_name, ["mistral", "mistral:7b", "mistral/m"])] == [False, False, True]


def test_mistral_behind_a_gateway_gets_its_top_p(server, scorer):
    server.script = services.mistral
    assert parameters(scorer("openai-api/gate/m").score(answer()))["top_p"] == 1


def test_openrouter_blocks_one_flagged_row_and_names_the_upstream_cause(server, scorer):
    flagged = {"reasons": ["violence"], "flagged_input": "SECRET"}
    errors = {
        "one": http_error(403, "Refused", code=403, metadata=flagged),
        "two": http_error(400, "Provider returned error", metadata={"raw": "prompt is too long"}),
        "three": (200, http_error(400, "Upstream said no", code=400)[1]),
    }
    server.script = lambda r: next(
        (e for word, e in errors.items() if f"R{word}" in r.judged), None
    )
    *bad, good = scorer(ROUTED).score_many(answer(f"R{word}") for word in [*errors, "four"])
    failures = [verdict.failures[0] for verdict in bad]
    assert [failure.kind for failure in failures] == ["blocked", "too_long", "bad_request"]
    assert ("violence" in failures[0].message, "SECRET" in failures[0].message) == (True, False)
    assert "Upstream said no" in failures[2].message
    assert parameters(good)["requested"]["temperature"] == 0


def test_openrouter_states_the_cost_and_caches_claudes_rubric(server, scorer):
    server.script = services.changed({"cost": 0.0123})
    assert scorer("openrouter/anthropic/claude-sonnet-5").score(answer()).usage.cost_usd == 0.0123
    assert server.received[0].body["messages"][0]["content"][0]["cache_control"]


@pytest.mark.parametrize(
    "usage", [{"total_tokens": 5138}, {"completion_tokens_details": {"reasoning_tokens": 1901}}]
)
def test_thinking_that_is_counted_apart_is_paid_for(server, scorer, usage):
    server.script = services.changed({"completion_tokens": 237} | usage)
    assert scorer("xai/grok-4.7").score(answer()).usage.output_tokens == 2138


@pytest.mark.parametrize("thought, score", [(marks(), 70), (f"Perhaps {marks()}, or not", None)])
def test_a_reply_filed_as_thinking_is_read_but_a_draft_is_not(server, scorer, thought, score):
    server.script = services.changed(message={"reasoning_content": thought}, text="")
    assert scorer("openai-api/studio/m").score(answer()).score == score


@pytest.mark.parametrize("opening", ["<|channel|>analysis<|message|>", ""])
def test_only_the_final_channel_counts(server, opening):
    final = f"<|end|><|start|>assistant<|channel|>final<|message|>{marks(80)}<|return|>"
    server.script = lambda request: f"{opening}Draft: {marks(20)}{final}"
    assert Scorer(GPT).score(answer()).score == 80


def test_anthropics_key_outranks_its_token(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "token")
    Scorer(CLAUDE).score(answer("One."))
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    Scorer(CLAUDE).score(answer("Two."))
    first, second = (str(request.headers) for request in server.received)
    assert (API_KEY in first, "bearer token" in first, "bearer token" in second) == (
        True,
        False,
        True,
    )


def test_bedrock_gets_its_own_version_and_a_bare_id_names_the_fix(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_BEDROCK_BASE_URL", server.url)
    monkeypatch.setenv("AWS_BEARER_TOKEN_BEDROCK", "token")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    server.script = services.bedrock
    assert Scorer("bedrock/us.anthropic.claude-sonnet-4-6").score(answer()).score == 70
    with pytest.raises(ConfigError, match=r"inference profile, as in bedrock/global\.anthropic"):
        Scorer("bedrock/anthropic.claude-sonnet-4-6").score(answer())


@pytest.mark.parametrize("name", ["vertex/gemini-3-pro", "bedrock/us.amazon.nova-pro-v1:0"])
def test_only_claude_is_taken_on_bedrock_and_vertex(name):
    with pytest.raises(ConfigError, match="no Claude model"):
        Scorer(name)


@pytest.mark.parametrize(
    "path, route, calls",
    [
        ("/openai/v1/", "/openai/v1/chat/completions", 2),
        ("/openai", "/openai/deployments/prod/chat/completions", 3),
        ("/", "/openai/deployments/prod/chat/completions", 3),
    ],
)
def test_azure_takes_each_address_and_its_reasoning_models(server, monkeypatch, path, route, calls):
    monkeypatch.setenv("AZURE_OPENAI_ENDPOINT", server.url + path)
    monkeypatch.setenv("AZURE_OPENAI_API_KEY", "azure-key")
    server.script = services.azure_o_series
    assert [Scorer("azure/prod").score(answer(text)).score for text in "AB"] == [70, 70]
    assert [request.route for request in server.received] == [f"post {route}"] * calls


def test_foundry(server, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_FOUNDRY_API_KEY", "foundry-key")
    monkeypatch.setenv("ANTHROPIC_FOUNDRY_RESOURCE", "shop")
    model = resolve_model("foundry/prod", Settings())
    with model.client(1) as client:
        assert client.base_url.host == "shop.services.ai.azure.com"
    monkeypatch.setenv("FOUNDRY_BASE_URL", f"{server.url}/anthropic/")
    server.script = in_turn(http_error(400, "structured_outputs not supported"), marks())
    verdict = Scorer("foundry/claude-sonnet-5").score(answer())
    assert (verdict.usage.cost_usd > 0, parameters(verdict)["json_schema"]) == (True, False)
    assert API_KEY not in str(server.received[0].headers)


@pytest.mark.slow
@pytest.mark.parametrize(
    "name, variable, path",
    [
        ("azure/prod", "AZURE_OPENAI_ENDPOINT", "/openai/v1"),
        ("azure/prod", "AZURE_OPENAI_ENDPOINT", ""),
        ("foundry/prod", "FOUNDRY_BASE_URL", "/anthropic"),
    ],
)
def test_without_a_key_azure_signs_in_with_entra_id(server, name, variable, path):
    env = {
        variable: server.url + path,
        "AZURE_TOKEN_CREDENTIALS": "ManagedIdentityCredential",  # only the stand-in is asked
        "IDENTITY_ENDPOINT": f"{server.url}/identity",
        "IDENTITY_HEADER": "secret",
    }
    result = run("caims", "score", "-q", "Q", "-r", "R", "--judge", name, "--json", env=env)
    assert json.loads(result.stdout)["score"] == 70
    assert server.received[0].headers["authorization"] == "bearer entra-token"


def test_a_passing_500_that_mentions_the_schema_does_not_turn_it_off(server, judge):
    server.script = in_turn(*[http_error(500, "schema service down")] * 3, None)
    verdicts = [Scorer(judge).score(answer(text)) for text in "AB"]
    assert [parameters(verdict)["json_schema"] for verdict in verdicts] == [True, True]


def test_a_server_that_always_crashes_on_a_schema_goes_without(server):
    crash = http_error(500, "failed to parse grammar")
    server.script = lambda request: crash if "response_format" in request.body else marks()
    assert [Scorer(GPT).score(answer(n)).score for n in range(5)] == [70] * 5
    assert len(server.received) == 3 * 3 + 2


@pytest.mark.parametrize("settings, peak", [({}, 1), ({"concurrency": 3}, 3)])
def test_ollama_gets_one_request_at_a_time_unless_told_otherwise(server, scorer, settings, peak):
    server.settings.latency = 0.1
    list(scorer("ollama/m", **settings).score_many(map(answer, range(7))))
    assert server.stats.peak_concurrency == peak
