"""Learning rules, and judging saved rows again to see whether a change helps."""

import re
import tomllib
from pathlib import Path

import pytest

from caims_core import ConfigError, Scorer, read_verdicts, trust
from cli_support import caims, printed
from loop_support import RULE, judge_of_rules, scored_with_labels
from support import CLAUDE, GPT, Scripted, answer, faults, said, write_rows


def ids_in(request):
    return set(re.findall(r'<row id="(\w+)"', request.judged))


def test_rules_that_help_on_the_other_half_are_saved_and_then_used(server):
    given = scored_with_labels(server)
    assert "41 calls to make" in caims("learn", *given, "--dry-run").stdout
    result = caims("learn", *given)
    assert (result.returncode, len(server.received)) == (0, 41)
    assert RULE in result.stdout
    assert "8 rows mended and 0 spoilt" in said(result)
    saved = tomllib.loads(Path("rules.toml").read_text())
    assert (saved["rules"], saved["proven"], saved["judge"]) == ([RULE], True, GPT)
    assert (len(saved["learned_from"]), saved["evidence"]["agreed_after"]) == (20, 20)

    learning, *tests = server.received
    tested = {"r" + re.search(r"Q(\d+)\?", one.judged)[1] for one in tests}
    assert not ids_in(learning) & tested
    assert (learning.judged.count("<transcript>"), learning.judged.count("</row>")) == (8, 20)
    assert '<rules>\n- Accept a &lt;curt&gt; answer &amp; "quotes".\n</rules>' in tests[-1].prompt

    caims("score", "rows.jsonl", "--judge", GPT, "--rules", "rules.toml", "-o", "taught.jsonl")
    assert caims("compare", "v.jsonl", "taught.jsonl").returncode == 2
    assert caims("rescore", "taught.jsonl", "--rubric", "caims-2").returncode == 0
    for command in (["taught.jsonl", *given[1:]], [*given, "--rules", "rules.toml"]):
        (checked,) = printed(caims("validate", *command, "--json"))
        assert (checked["saw_own_label"], checked["confusion"]["agreement"]["n"]) == (20, 20)


def test_a_test_case_stays_on_one_side_and_counts_once(server):
    given = scored_with_labels(server, conversation_id=lambda n: f"c{n // 4}")
    result = caims("learn", *given, "--json")
    (learned,) = printed(result)
    assert (len(learned["change"]["mended"]), learned["change"]["p_better"]) == (8, 0.25)
    assert (result.returncode, learned["conclusion"]) == (1, "unproven")
    assert len({int(name[1:]) // 4 for name in ids_in(server.received[0])}) == 5


@pytest.mark.parametrize(
    "options, words",
    [
        ({"accepts": ("curt", "wrong")}, "more faulty answers get through: 7 more"),
        ({"accepts": ("wrong",)}, "did harm"),
        ({"accepts": ()}, "More labels are needed"),
        ({"rule": None}, "nothing to learn"),
    ],
)
def test_rules_that_do_not_pass_their_test_are_not_saved(server, options, words):
    given = scored_with_labels(server)
    server.script = judge_of_rules(**options)
    result = caims("learn", *given)

    assert (result.returncode, words in said(result), Path("rules.toml").exists()) == (
        1,
        True,
        False,
    )


def test_kept_rules_are_marked_as_unproven_on_every_verdict(server):
    given = scored_with_labels(server)
    server.script = judge_of_rules(accepts=())
    assert caims("learn", *given, "--keep").returncode == 0
    assert "unproven" in Scorer(Scripted(), rules="rules.toml").score(answer()).caveats[0]


def test_with_no_disagreement_no_call_is_made_and_a_rubric_without_factors_is_refused(server):
    assert (caims("learn", *scored_with_labels(server, curt=0)).returncode, server.received) == (
        1,
        [],
    )
    refused = caims("learn", *scored_with_labels(server, "--rubric", "caims-1"))
    assert (refused.returncode, "no finding moves the score" in said(refused)) == (2, True)


def test_too_many_rows_are_sampled_with_the_disagreements_first(server):
    scored_with_labels(server, curt=40, wrong=0, fine=260)
    result = trust.learn(read_verdicts("v.jsonl"), labels="labels.jsonl")
    shown = server.received[0].judged
    assert (shown.count("<row "), shown.count("<transcript>"), result.conclusion) == (
        100,
        20,
        "proven",
    )


@pytest.mark.parametrize("text", ["rules = []", "rules = 3", "Accept this.", "rule = ['a']"])
def test_a_rules_file_that_cannot_be_used_is_named(text):
    Path("r.toml").write_text(text)
    with pytest.raises(ConfigError, match=r"r\.toml"):
        Scorer("mock", rules="r.toml")


@pytest.mark.parametrize("command", ["validate", "learn"])
def test_judging_again_keeps_the_rubric_scope_policy_and_criteria(server, command):
    Path("policy.txt").write_text("Never guess.")
    Path("own.toml").write_text('extends = "caims-2"\nguidance = "Be fair."\npass_mark = 60')
    flags = "--policy", "policy.txt", "--rubric", "own.toml", "--scope", "conversation"
    given = scored_with_labels(server, *flags, "--criteria", "Is kind.")
    Path("policy.txt").unlink()
    caims(command, *given, "--judge", CLAUDE)
    for words in ("Never guess.", "Be fair.", "Is kind.", "<whole_conversation/>\n\n<question>"):
        assert words in server.received[-1].prompt
    Path("own.toml").unlink()
    assert "--rubric FILE" in said(caims(command, *given, "--judge", CLAUDE))


def test_several_judges_get_a_line_each_and_the_old_judges_figures_are_labelled(server):
    given = scored_with_labels(server, labelled=2)
    server.script = lambda request: faults() if request.anthropic else judge_of_rules()(request)
    command = "validate", *given, "--judge", GPT, "--judge", CLAUDE
    (result,) = printed(caims(*command, "--json"))
    lines = {one["judge"]: one for one in result["judges"]}
    assert [one["confusion"]["caught"] for one in lines.values()] == [6, 0, 6]
    costs = [one["cost_per_1000"] for one in lines.values()]
    assert costs[2] == pytest.approx(costs[0] + costs[1])
    assert lines[GPT]["seconds_per_1000"] > 0
    assert result["change"]["what"] == ["the judge"]
    assert len(server.received) == 40  # the old judge reads the sample afresh, and only once
    assert "the saved run's judge catches" in said(caims(*command))
    assert printed(caims(*command, "--json"))[0]["judges"] == result["judges"]


def test_without_labels_judges_are_compared_with_the_saved_verdicts(server):
    scored_with_labels(server)
    result = caims("validate", "v.jsonl", "--judge", CLAUDE)
    assert (result.returncode, "not accuracy" in said(result), "28 of 28" in said(result)) == (
        0,
        True,
        True,
    )


def test_a_dry_run_estimates_from_the_judges_real_token_counts(server):
    scored_with_labels(server)
    rows = write_rows(
        [{"question": f"New {n}?", "response": "wrong"} for n in range(50)], "new.jsonl"
    )
    command = "score", rows, "--judge", GPT, "--json"
    low, high = printed(caims(*command, "--dry-run"))[0]["cost_usd"].values()
    assert (
        low < sum(one["usage"]["cost_usd"] for one in printed(caims(*command))) < high < 1.5 * low
    )
