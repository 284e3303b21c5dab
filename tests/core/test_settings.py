import pytest

from caims_core import ConfigError, Scorer, Settings
from support import CLAUDE, Scripted, answer, marks


def test_an_argument_outranks_the_environment_which_outranks_the_default(monkeypatch):
    assert Settings().samples == 1
    monkeypatch.setenv("CAIMS_SAMPLES", "3")
    assert (Settings().samples, Settings(samples=2).samples) == (3, 2)
    assert len(Scorer("mock", samples=4).score(answer()).readings) == 4


def test_judges_outrank_their_aliases(monkeypatch):
    monkeypatch.setenv("CAIMS_SCORING_MODEL", "mock")
    assert Settings().judges == ("mock",)
    monkeypatch.setenv("CAIMS_ENSEMBLE_JUDGES", "anthropic:a, openai:b")
    monkeypatch.setenv("CAIMS_JUDGES", "")
    assert Settings().judges == ("anthropic:a", "openai:b")
    monkeypatch.setenv("CAIMS_JUDGES", "local")
    assert Settings().judges == ("local",)


def test_weights_and_alert_thresholds_come_from_the_environment(monkeypatch):
    monkeypatch.setenv("CAIMS_WEIGHTS", '{"cfi": 0.1, "aq": 0.6}')
    monkeypatch.setenv("CAIMS_CFI_WARNING_THRESHOLD", "95")
    verdict = Scorer(Scripted(marks(90, aq=100))).score(answer())
    assert (verdict.score, [alert.kind for alert in verdict.alerts]) == (96, ["context_drift"])


@pytest.mark.parametrize(
    "name, value",
    [
        ("SAMPLES", "0"),
        ("SAMPLES", "many"),
        ("WEIGHTS", "{cq"),
        ("GATE", "nan"),
        ("TIMEOUT", "-1"),
        ("CACHE", "perhaps"),
        ("PRICES", '{"m": {"input": 1}}'),
        ("CFI_CRITICAL_THRESHOLD", "60"),
    ],
)
def test_a_bad_variable_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"CAIMS_{name}", value)
    with pytest.raises(ConfigError, match=f"CAIMS_{name}"):
        Scorer("mock")


def test_an_unknown_setting_gets_the_nearest_name():
    with pytest.raises(ConfigError, match="Did you mean 'concurrency'"):
        Settings(concurency=2)


def test_with_no_judge_the_error_lists_the_choices():
    with pytest.raises(ConfigError, match=r"(?s)No judge.*ollama/MODEL.*local.*mock"):
        Scorer()


def test_an_anthropic_key_selects_claude(server):
    assert Scorer().score(answer()).readings[0].judge == CLAUDE


def test_a_named_judge_never_falls_back(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(ConfigError, match="needs OPENAI_API_KEY"):
        Scorer("openai/gpt-4o").score(answer())
    assert not server.received


@pytest.mark.parametrize(
    "judges, message",
    [
        ("gpt-4o", "Did you mean openai/gpt-4o"),
        ("anthropic/", "Unknown model name"),
        ("openai-api/vllm", "openai-api/NAME/MODEL"),
        ("hf/./nowhere", "no folder"),
        (["openai/a", "openai:a"], "listed twice"),
        ([], "No judge"),
        (object(), "has no name or fingerprint or complete"),
    ],
)
def test_bad_judges_are_refused(judges, message):
    with pytest.raises(ConfigError, match=message):
        Scorer(judges)
