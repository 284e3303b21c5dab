"""Pairing runs, gating on their difference, and the leaderboard."""

import json
import random
from pathlib import Path

import pytest

from caims_core.trust import Comparison, compare
from cli_support import caims, printed
from support import CLAUDE, GPT, said, scripted_rows, write_rows
from trust_support import run_of, saved, verdict_of

BASE = [52, 81, 64, 90, 73, 58, 77, 69, 85, 61]
NOISE = [1, -2, 0, 2, -1, 1, -1, 2, -2, 0]


def shifted(by):
    return run_of([score + by + noise for score, noise in zip(BASE, NOISE, strict=True)])


def test_runs_that_share_eight_of_ten_ids_are_compared_on_the_eight():
    files = (
        saved("a.jsonl", run_of(BASE)),
        saved("b.jsonl", [*shifted(-5)[2:], *run_of([1, 1], 20)][::-1]),
    )
    result = caims("compare", *files, "-o", "c.json")
    (pairing,) = Comparison.model_validate_json(Path("c.json").read_bytes()).comparisons
    assert (pairing.n, pairing.score.diff, pairing.kpis["eq"].diff) == (8, -4.875, -4.875)
    assert (pairing.only_in_base, pairing.moved[0].id) == (("r0", "r1"), "r8")
    assert "-4.9 in proxy score, lower beyond noise" in said(result)
    assert "Only in b.jsonl: 2 rows (r21, r20)" in said(result)
    assert result.returncode == 0


@pytest.mark.parametrize(
    "by, flags, code",
    [
        (-5, "--fail-on-regression", 1),
        (-0.5, "--fail-on-regression", 0),
        (5, "--fail-on-regression", 0),
        (-5, "--fail-on-regression --margin 3", 1),
        (-5, "--fail-on-regression --margin 4.5", 0),
        (-5, "--fail-on-regression --margin -4.5", 0),
        (-5, "--max-new-failures 0", 1),
        (-5, "--max-new-failures 1", 0),
        (-5, "--max-new-failures 1 --threshold 60", 1),
        (-5, "--margin 3", 2),
        (-5, "--threshold 0.5", 2),
    ],
)
def test_gates(by, flags, code):
    files = saved("a.jsonl", run_of(BASE)), saved("b.jsonl", shifted(by))
    assert caims("compare", *files, *flags.split()).returncode == code


def test_unscored_rows_are_reported_and_outrank_a_regression():
    files = (
        saved("a.jsonl", run_of(BASE)),
        saved("b.jsonl", [verdict_of("r0", None), *shifted(-5)[1:]]),
    )
    result = caims("compare", *files, "--fail-on-regression")
    assert (result.returncode, "Left out as unscored: 1 row (r0)" in said(result)) == (3, True)
    assert caims("compare", *files, "--fail-on-regression", "--max-unscored", 1).returncode == 1


def test_too_few_rows_or_conversations_give_no_interval():
    few = compare(run_of([90] * 4), run_of([10] * 4)).comparisons[0].score
    assert (few.diff, few.ci_high, few.detectable) == (-80, None, None)
    one = compare(run_of(BASE, conversation_id="c"), shifted(-5)).comparisons[0].score
    assert (one.ci_high, one.reason) == (None, "too few conversations: 1, where 5 are needed")


def test_with_no_true_change_a_regression_is_shown_in_under_5_percent_of_runs():
    chance = random.Random(0)

    def scores():
        return run_of([chance.choice([15, 80, 85, 90]) + chance.gauss(0, 3) for _ in range(12)])

    highs = [compare(scores(), scores()).comparisons[0].score.ci_high for _ in range(400)]
    assert 0 < sum(high < 0 for high in highs) <= 20


def test_a_leaderboard_shares_ranks_corrects_for_pairs_and_says_it_has_one_judge():
    runs = {"old": run_of(BASE), "same": shifted(1.2), "new": shifted(9), "poor": shifted(-20)}
    result = compare(*runs.values(), names=list(runs))
    assert {run.name: run.rank for run in result.runs} == {"new": 1, "same": 2, "old": 2, "poor": 4}
    assert (
        compare(runs["old"], runs["same"]).comparisons[0].score.ci_low > 0
    )  # alone, it would show
    assert result.level == 1 - 0.05 / 6
    shown = said(caims("compare", *(saved(name, run) for name, run in runs.items())))
    assert "1 new 80" in shown and "rests on one judge, scripted" in shown


def test_markdown_keeps_users_text_as_text():
    hostile = "a|b <img src=x> [c](http://d) @team"
    files = [saved(f"{n}.jsonl", [verdict_of(hostile, n)]) for n in (60, 70)]
    text = caims("compare", *files, "--markdown").stdout
    assert "| Score | 60 | 70 | +10.0 | - |" in text
    assert r"a\|b \<img src=x\> \[c\](http\://d) @&#8203;team" in text


@pytest.mark.parametrize("ids", ["made", "shared", "distinct"])
def test_one_file_is_split_by_a_field_whatever_its_ids(server, ids):
    rows = []
    for model, value in [("old", 90), ("new", 80)]:
        for number, row in enumerate(scripted_rows(*[f"all={value}"] * 6)):
            name = {"made": None, "shared": row["id"], "distinct": f"{model}{number}"}[ids]
            rows.append(row | {"id": name, "model": model, "question": f"Q{min(number, 4)}"})
    caims("score", write_rows(rows), "--judge", GPT, "-o", "v.jsonl")
    (pairing,) = printed(caims("compare", "v.jsonl", "--by", "model", "--json"))[0]["comparisons"]
    assert (pairing["base"], pairing["n"], pairing["score"]["diff"]) == ("old", 6, -10)


def test_unlike_runs_are_refused_unless_allowed(server):
    file = write_rows(scripted_rows("all=80"))
    Path("r.toml").write_text('extends = "caims-1"\nguidance = "Be kind."')
    caims("score", file, "--judge", GPT, "-o", "a.jsonl")
    for flags, what in [
        (["--judge", CLAUDE], "the judge"),
        (["--judge", GPT, "--rubric", "r.toml"], "the prompt"),
        (["--judge", GPT, "--gate", 0], "the weights or gate"),
    ]:
        caims("score", file, *flags, "-o", "b.jsonl")
        result = caims("compare", "a.jsonl", "b.jsonl")
        assert (result.returncode, f"differ in {what}" in result.stderr) == (2, True)
        assert f"differ in {what}" in said(
            caims("compare", "a.jsonl", "b.jsonl", "--allow-mismatch")
        )


def test_empty_unrelated_and_duplicate_files_are_named():
    base = saved("a.jsonl", run_of(BASE))
    Path("other.json").write_text(json.dumps({"kind": "controls", "format": 1}))
    for other, message in [
        (saved("empty.jsonl", []), "empty.jsonl is empty"),
        (saved("far.jsonl", run_of(BASE, 50)), "no id in common (a.jsonl starts with 'r0'"),
        (saved("twice.jsonl", run_of(BASE) * 2), "twice.jsonl has the id 'r0' twice"),
        (saved("lost.jsonl", run_of([None])), "No row was scored in every run"),
        ("other.json", "other.json holds no verdict"),
        ("--by=team", "no row has the field 'team'"),
        ("--json", "two or more files"),
    ]:
        result = caims("compare", base, other)
        assert (result.returncode, message in result.stderr) == (2, True), result.stderr
