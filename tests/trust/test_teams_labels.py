"""Labels as teams keep them: several raters, nested labels, a label's direction, both scopes."""

import json
from pathlib import Path

import pytest

from caims_core import read_verdicts, trust
from cli_support import caims, printed
from support import CASES, said, write_rows
from trust_support import fill_in, sheet

FOLDER = CASES / "release-2"


def validated(*arguments):
    result = caims("validate", *arguments, "--json")
    assert result.returncode == 0, said(result)
    return printed(result)[0]


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setenv("CAIMS_JUDGES", "mock")
    caims("score", FOLDER / "answers.csv", "-o", "v.jsonl")
    return "v.jsonl"


def labelled_fail(result):
    return result["confusion"]["caught"] + result["confusion"]["missed"]


@pytest.mark.parametrize(
    "name, flags",
    [
        ("label_studio.json", []),
        ("label_studio.json", ["--label", "verdict"]),
        ("label_studio.json", ["--label", "annotations.0.result.0.value.choices.0"]),
        ("three_raters_long.csv", []),
        ("thumbs.csv", ["--label", "feedback"]),
        ("flagged.csv", ["--label", "thumbs_down"]),
    ],
)
def test_each_file_gives_ten_labels_alone_and_beside_results(run, name, flags):
    for given in ([FOLDER / name], [run, "--labels", FOLDER / name]):
        result = validated(*given, *flags)
        assert (result["rows"], result["confusion"]["agreement"]["n"]) == (10, 10)
        assert "c0" not in [one["id"] for one in result["disagreements"] if one["label"] == "fail"]


def test_labels_are_joined_by_any_name_for_an_id_and_partly_lies_between(run):
    labels = run, "--labels", FOLDER / "labels_case_id.csv", "--label"
    assert validated(*labels, "human_correctness")["unlabelled"] == 0
    assert "'false' is a good answer" in validated(*labels, "human_hallucination")["reading"]
    assert validated(FOLDER / "partly.csv", "--label", "correct")["method"] == "ratings"


@pytest.mark.parametrize(
    "column, good", [("thumbs_down", "'0'"), ("isFlagged", "'0'"), ("ok", "'1'")]
)
def test_a_labels_direction_comes_from_its_name_or_is_asked_for(run, column, good):
    labels = write_rows({"id": f"c{n}", column: n % 2, "escalated": n % 2} for n in range(10))
    assert validated(run, "--labels", labels, "--label", column)["reading"].startswith(good)
    assert "--good" in said(caims("validate", run, "--labels", labels, "--label", "escalated"))


VOTES = [["pass", "pass", "fail"], ["fail"] * 3, ["pass", "fail", ""], *[["pass"] * 3] * 3]


@pytest.mark.parametrize(
    "rows_of",
    [
        lambda votes: [{"rater": who, "label": one} for who, one in zip("ABC", votes, strict=True)],
        lambda votes: [{f"label_{n}": one for n, one in enumerate(votes, 1)}],
        lambda votes: [{"labels": votes}],
        lambda votes: [{"label": dict(zip("ABC", votes, strict=True))}],
    ],
)
def test_the_majority_counts_a_tie_is_named_and_the_raters_agreement_is_shown(run, rows_of):
    rows = [{"id": f"c{n}"} | row for n, votes in enumerate(VOTES) for row in rows_of(votes)]
    result = validated(run, "--labels", write_rows(rows))
    assert (result["label_problems"]["tied"], labelled_fail(result)) == (["c2"], 1)
    assert result["raters"]["agreement"]["value"] == pytest.approx((1 / 3 + 4) / 6)
    assert "raters' agreement with each other is 72%" in said(
        caims("validate", run, "--labels", "rows.jsonl")
    )


def test_ratings_are_averaged(run):
    scores = {one.id: one.score for one in read_verdicts(run)}
    rows = [
        {"id": name, "rater": str(sign), "rating": score + sign * 20 * (n % 3)}
        for n, (name, score) in enumerate(scores.items())
        for sign in (1, -1)
    ]
    result = trust.validate(read_verdicts(run), labels=write_rows(rows))
    assert (result.measures["score"].value, result.raters.rows) == (pytest.approx(1), 10)


def test_a_labeller_sees_all_that_the_judge_saw():
    call = {"id": "c", "function": {"name": "cancel", "arguments": '{"order": 971}'}}
    messages = [
        {"role": "system", "content": "Ask first."},
        {"role": "user", "content": "Cancel order 17."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "c", "content": "x" * 40_000 + " Gone."},
        {"role": "assistant", "content": "Order 17 is cancelled."},
    ]
    row = {
        "messages": messages,
        "reference": "Asks.",
        "tools": [{"name": "cancel", "description": "Final."}],
    }
    flags = "--judge", "mock", "--criteria", "Is kind.", "-o", "v.jsonl"
    caims("score", write_rows([row]), *flags)
    caims("sample", "v.jsonl")
    (shown,) = sheet()
    for words in ("Ask first.", "971", "Gone.", "Asks.", "Final.", "Is kind."):
        assert any(words in cell for cell in shown.values())
    assert max(map(len, shown.values())) <= 32_000


def test_a_file_with_both_scopes_is_sampled_validated_reported_and_compared_for_each(run):
    caims("score", FOLDER / "answers.csv", "--scope", "conversation", "-o", "whole.jsonl")
    Path("both.jsonl").write_text(Path(run).read_text() + Path("whole.jsonl").read_text())
    caims("sample", "both.jsonl", "-n", 12)
    fill_in(lambda row: "pass" if row["scope"] == "turn" else "fail")
    result = validated("both.jsonl", "--labels", "labels.csv")
    assert (labelled_fail(result), labelled_fail(result["other_scope"])) == (0, 6)
    caims("report", "both.jsonl")
    assert "both.jsonl (whole conversations)" in Path("report.html").read_text()
    compared = caims("compare", "both.jsonl", "both.jsonl", "--fail-on-regression", "--json")
    assert (compared.returncode, json.loads(compared.stdout)["other_scope"]["n"]) == (0, 10)
    assert "no row with the scope conversation" in said(caims("compare", "both.jsonl", run))
