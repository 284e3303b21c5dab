import re
from pathlib import Path

import pytest

from caims_core import ConfigError, Rubric, Scorer, Settings, read_verdicts
from support import KEYS, ROOT, Scripted, answer

RUBRIC = Rubric.load("caims-1")


def test_the_request_has_every_question_and_anchor_and_no_weight():
    judge = Scripted()
    Scorer(judge).score(answer())
    (request,) = judge.requests
    for kpi in RUBRIC.kpis.values():
        for key, sub in kpi.subscores.items():
            line = f"- {key}: {sub.question} Low: {sub.low} Middle: {sub.middle} High: {sub.high}"
            assert line in request.system
    assert not re.search(r"\d\.\d|%", request.system)
    assert len(KEYS) == 19
    assert request.json_schema["required"] == ["findings", *KEYS]
    assert all(request.json_schema["properties"][key] == {"type": "integer"} for key in KEYS)


def test_the_hashes_change_only_on_purpose():
    """A new prompt hash voids users' caches, and needs a new rubric name."""
    released = next(read_verdicts(ROOT / "tests/release/2/verdicts.jsonl")).provenance
    assert RUBRIC.prompt_hash == released.prompt_hash
    assert Rubric.load("caims-2").scoring_hash == released.scoring_hash


@pytest.mark.parametrize(
    "other",
    [
        Rubric.load("caims-2"),
        RUBRIC.with_gate(60),
        RUBRIC.with_weights({"cq": 0.17, "eq": 0.30}),
    ],
)
def test_weights_and_gates_change_the_scoring_hash_alone(other):
    assert other.prompt_hash == RUBRIC.prompt_hash
    assert other.scoring_hash != RUBRIC.scoring_hash


def test_another_question_changes_the_prompt_hash_and_cannot_be_rescored():
    Path("mine.toml").write_text(
        'extends = "caims-1"\nkpis.sq.subscores.intra_session.question = "Is it {steady}?"'
    )
    mine = Rubric.load("mine.toml")
    assert (mine.name, mine.scoring_hash) == ("mine", RUBRIC.scoring_hash)
    with pytest.raises(ConfigError, match="score the interaction again"):
        Scorer("mock").score(answer()).rescore(mine)


@pytest.mark.parametrize(
    "weights, message",
    [
        ({"eq": 0.5}, r"must sum to 1, but sum to 1.38 \(cq 0.35"),
        ({"eqq": 0.12}, "Did you mean 'eq'"),
        ({"cq": -0.1, "aq": 0.7}, "cq.weight"),
        ({"cq": float("nan")}, "cq.weight"),
        ({"cq": "lots"}, "cq.weight"),
    ],
)
def test_bad_weights_are_refused(weights, message):
    with pytest.raises(ConfigError, match=message):
        RUBRIC.with_weights(weights)


@pytest.mark.parametrize("gate, message", [(101, "gate"), (-1, "gate"), (0.7, "write 70")])
def test_bad_gates_are_refused(gate, message):
    with pytest.raises(ConfigError, match=message):
        RUBRIC.with_gate(gate)


@pytest.mark.parametrize(
    "text, message",
    [
        ("gate = ", "cannot be read as TOML"),
        ('extends = "mine.toml"', "extends itself"),
        ('extends = "caims-9"', "no rubric 'caims-9'"),
        ('extends = "caims-1"\nkpis.eq.wieght = 1', "kpis.eq.wieght"),
    ],
)
def test_a_mistake_in_a_rubric_file_is_named(text, message):
    Path("mine.toml").write_text(text)
    with pytest.raises(ConfigError, match=message):
        Rubric.load("mine.toml")


def test_the_environment_alters_a_named_rubric_but_not_an_object(monkeypatch):
    def gate(**options):
        return Scorer("mock", **options).score(answer()).provenance.scoring.gate

    monkeypatch.setenv("CAIMS_GATE", "10")
    assert gate(rubric="caims-2") == 10
    assert gate(rubric=RUBRIC.with_gate(60), settings=Settings(cache=False)) == 60
    assert gate(rubric=RUBRIC, settings=Settings(gate=0)) == 0
