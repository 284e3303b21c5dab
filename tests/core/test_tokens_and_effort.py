"""How much a judge may write and think, and what a server's limits do to that."""

import pytest

import standin_services as services
from caims_core import ConfigError, Request, Scorer, Settings
from caims_core._models.backend import seconds_for
from caims_core._models.names import resolve_model
from caims_core.trust import compare
from standin_services import tokens_of
from support import CLAUDE, GPT, Scripted, answer, http_error, marks


def scored(judge, row=None, **settings):
    return Scorer(judge, settings=Settings(**settings)).score(row or answer())


@pytest.mark.parametrize("service", services.WINDOW_ERRORS)
def test_a_refused_room_shrinks_and_is_remembered_and_cached(server, judge, service):
    server.script = services.window(service)
    verdicts = [scored(judge, answer(text)) for text in "ABA"]
    assert [(v.score, v.usage.calls) for v in verdicts] == [(70, 1), (70, 1), (70, 0)]
    assert [*map(tokens_of, server.received)][-3:] == [8000, 4000, 4000]
    assert 4000 in verdicts[0].provenance.judges[0].parameters.values()


def test_a_long_row_takes_no_room_from_short_ones_and_one_that_never_fits_fails(server):
    server.script = services.window("vllm", 16_000)
    rows = [answer("long text " * n) for n in (4800, 9000, 1)]
    long, too_long, short = (scored(GPT, row, max_chars=100_000) for row in rows)
    assert (long.score, too_long.failures[0].kind, short.score) == (70, "too_long", 70)
    assert tokens_of(server.received[-1]) == 8000


def test_max_tokens_is_a_limit_and_no_part_of_the_cache_key(server, judge):
    row = answer("[[standin fault=truncated times=1]]")
    server.script = lambda request: marks() if len(server.received) > 1 else None
    assert scored(judge, row, max_tokens=1500).score == 70
    assert scored(judge, row).readings[0].cached
    assert [*map(tokens_of, server.received)] == [1500, 1500]


@pytest.mark.parametrize("text", ["word " * 6000, "\u6771\u4eac\u306e\u5929\u6c17" * 700])
def test_a_prompt_that_the_server_cut_is_a_failure_and_never_cached(server, judge, text):
    server.script = lambda request: request.reply(marks(), tokens=2050)
    for _ in range(2):
        (failure,) = scored(judge, answer(text), max_chars=50_000).failures
        assert (failure.kind, "OLLAMA_CONTEXT_LENGTH" in failure.message) == (
            "server_truncated",
            True,
        )
    assert len(server.received) == 2


def test_effort_is_sent_keyed_and_recorded_only_when_set(server, judge):
    plain, low, high, again = (scored(judge, effort=e) for e in (None, "low", "high", "high"))
    bodies = [request.body for request in server.received]
    sent = [b.get("reasoning_effort") or b.get("output_config", {}).get("effort") for b in bodies]
    assert (sent, again.readings[0].cached) == ([None, "low", "high"], True)
    assert [*map(tokens_of, server.received)] == [32_000 if judge == CLAUDE else 8000, 8000, 32_000]
    assert "temperature" not in bodies[1]
    assert "effort" not in plain.provenance.model_dump_json()
    assert (low.provenance.effort, high.caveats) == ("low", plain.caveats)
    with pytest.raises(ConfigError, match=r"the effort \(low against high\)"):
        compare([low], [high])


def test_a_refused_effort_is_not_blamed_on_the_schema_and_is_said(server):
    refusal = http_error(400, "output_config.effort: this model does not support it")
    server.script = lambda r: refusal if "effort" in r.body.get("output_config", {}) else None
    verdict = scored(CLAUDE, effort="low")
    assert verdict.provenance.judges[0].parameters == {"max_tokens": 8000, "json_schema": True}
    assert any("takes no effort" in caveat for caveat in verdict.caveats)


def test_a_users_model_is_given_the_effort_and_a_bad_one_is_named(monkeypatch):
    monkeypatch.setenv("CAIMS_EFFORT", "medium")
    scored(model := Scripted())
    assert (model.requests[0].effort, model.requests[0].max_tokens) == ("medium", 16_000)
    monkeypatch.setenv("CAIMS_EFFORT", "max")
    with pytest.raises(
        ConfigError, match=r"CAIMS_EFFORT cannot be 'max'.*'low', 'medium' or 'high'"
    ):
        Settings()


def test_the_timeout_grows_with_the_room_unless_it_is_set():
    roomy = Request(messages=(), max_tokens=32_000)
    model = resolve_model(GPT, Settings())
    assert [seconds_for(model, roomy, s) for s in (Settings(), Settings(timeout=120))] == [480, 120]
