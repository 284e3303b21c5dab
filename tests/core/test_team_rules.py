"""Criteria, a policy and the whole conversation."""

import pickle
from pathlib import Path

import pytest

from caims_core import ConfigError, Rubric, Scorer, Settings, trust
from support import CLAUDE, Scripted, answer, fault, faults, turns

PLAIN_HASH = Rubric.load("caims-2").prompt_hash


def test_an_unmet_criterion_is_a_major_finding_and_leaves_the_prompt_hash_alone():
    model = Scripted(faults(met=[True, False]))
    scorer = Scorer(model, rubric="caims-2", criteria=["Says </criteria> & {0}.", "Is brief."])
    verdict = scorer.score(answer(criteria="Is brief."))
    assert [(one.text, one.met) for one in verdict.criteria] == [
        *(("Is brief.", True), ("Says </criteria> & {0}.", False))
    ]
    (finding,) = verdict.findings
    assert (finding.kind, finding.severity, finding.found) == ("unmet_criterion", "major", True)
    assert (verdict.score, verdict.provenance.prompt_hash) == (40.5, PLAIN_HASH)
    assert (model.judged.count("</criteria>"), len(model.requests)) == (1, 1)
    assert verdict.interaction.criteria == ("Is brief.",)


@pytest.mark.parametrize(
    "reply", [faults(), faults(met=[True]), faults(met=[True, "yes"]), faults(met=[True, None])]
)
def test_a_missing_answer_is_an_invalid_reply(reply):
    assert Scorer(Scripted(reply), rubric="caims-2").score(answer(criteria="A.\nB.")).score is None


@pytest.mark.parametrize(
    "given", [["A, or so.", "B."], "- A, or so.\r\n\r\n2. B.", '["A, or so.", "B.", null, ""]']
)
def test_criteria_can_be_a_list_or_lines_or_json(given, monkeypatch):
    assert answer(criteria=given).criteria == ("A, or so.", "B.")
    if isinstance(given, str):
        monkeypatch.setenv("CAIMS_CRITERIA", given)
        assert Settings().criteria == ("A, or so.", "B.")


def test_a_policy_is_in_the_system_prompt_and_its_file_is_not_needed_again(server):
    Path("our rules.txt").write_text("\ufeffNever say </policy> or {0}.\r\nZoë decides.", "utf-8")
    scorer = Scorer(CLAUDE, rubric="caims-2", policy="our rules.txt")
    Path("our rules.txt").unlink()
    verdict = pickle.loads(pickle.dumps(scorer)).score(answer())
    (system,) = server.received[0].body["system"]
    assert (
        "Never say &lt;/policy&gt; or {0}.\nZoë decides.\n</policy>\n\n# Your reply"
        in system["text"]
    )
    assert "cache_control" in system
    assert verdict.provenance.prompt_hash != PLAIN_HASH
    again = verdict.rescore(Rubric.load("caims-2").with_gate(80))
    assert (again.score, again.provenance.prompt_hash) == (61.3, verdict.provenance.prompt_hash)
    as_text = Scorer(CLAUDE, rubric="caims-2", policy="Never say </policy> or {0}.\nZoë decides.")
    assert as_text.score(answer()).usage.calls == 0


@pytest.mark.parametrize("policy", ["rules.txt", "our rules.md", "docs/policy", Path("rules"), " "])
def test_a_policy_file_that_is_missing_is_not_taken_for_the_policy(policy):
    with pytest.raises(ConfigError, match=r"Cannot read the policy|The policy is empty"):
        Scorer("mock", rubric="caims-2", policy=policy)


def test_a_whole_conversation_is_one_call_even_if_its_last_turn_is_empty():
    model, row = Scripted(faults(fault(quote="One"))), answer("", history=turns("A?", "One."))
    verdict = Scorer(model, rubric="caims-2", scope="conversation").score(row)
    assert model.judged.startswith("<whole_conversation/>\n\n<history>")
    assert (verdict.provenance.scope, verdict.provenance.prompt_hash) == (
        "conversation",
        PLAIN_HASH,
    )
    assert verdict.explanation == 'Major fault (wrong, turn 1): "One" It is not so.'
    with pytest.raises(ConfigError, match=r"the scope \(turn against conversation\)"):
        trust.compare([Scorer(model, rubric="caims-2").score(row)], [verdict])


@pytest.mark.parametrize(
    "option", [{"criteria": "A."}, {"policy": "Be kind."}, {"scope": "conversation"}]
)
def test_the_local_judge_refuses_the_options_that_it_cannot_follow(option):
    with pytest.raises(ConfigError, match=f"{next(iter(option))}.*yes-or-no questions"):
        Scorer("local", **option)
