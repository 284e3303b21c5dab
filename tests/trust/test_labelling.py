"""From a sample, through a spreadsheet, to agreement and a corrected failure rate."""

import csv
import random
from pathlib import Path

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from caims_core import ConfigError
from caims_core._base.label_files import read_label_file, write_labels
from caims_core._base.labels import Label
from caims_core.trust import validate
from cli_support import caims, printed
from support import said, turns
from trust_support import fill_in, run_of, saved, sheet, verdict_of, write_sheet


def sampled(verdicts, *flags):
    assert caims("sample", saved("run.jsonl", verdicts), *flags).returncode == 0
    return sheet()


def validated(*flags):
    (found,) = printed(caims("validate", "run.jsonl", "--labels", "labels.csv", "--json", *flags))
    return found


def test_a_sample_is_seeded_shuffled_blind_and_half_of_each():
    run = run_of(
        [30] * 20 + [90] * 180 + [None], history=turns("Hi.", "Hello."), context=["A", "B"]
    )
    rows = sampled(run, "-n", 20, "--threshold", 70)
    failed = [int(row["id"][1:]) < 20 for row in rows]
    assert (sum(failed), len(rows), failed in (sorted(failed), sorted(failed)[::-1])) == (
        10,
        20,
        False,
    )
    assert list(rows[0].items())[2:] == [
        ("response", "r"),
        ("context", "A\n\nB"),
        ("history", "User: Hi.\n\nAssistant: Hello."),
        *(("label", ""), ("note", ""), ("threshold", "70")),
    ]
    assert sampled(run, "-n", 20, "--threshold", 70) == rows != sampled(run, "-n", 20, "--seed", 1)
    larger = {row["id"] for row in sampled(run, "-n", 100)}
    assert (len(larger), larger > {row["id"] for row in rows}) == (100, True)


def test_a_sample_never_overwrites_labels_and_needs_the_text():
    sampled(run_of([30, 90]))
    fill_in(lambda row: "pass")
    assert "would be lost" in caims("sample", "run.jsonl").stderr
    caims("rescore", "run.jsonl", "--no-text", "-o", "bare.jsonl")
    assert "--no-text" in caims("sample", "bare.jsonl", "-o", "other.csv").stderr


@given(st.text(st.sampled_from("'=+-@\t\n \",;1.0e/aé😀"), max_size=8))
def test_any_text_comes_back_and_no_cell_is_a_formula(text):
    with Path("labels.csv").open("w", encoding="utf-8", newline="") as file:
        write_labels([Label("a", "Q", text, label="pass")], file)
    assert not sheet()[0]["response"].lstrip().startswith(tuple("=+-@"))
    assert read_label_file(Path("labels.csv"))[0].response.strip() == text.strip()


@pytest.mark.parametrize(
    "form", [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t"), "xlsx"], ids=str
)
def test_the_file_reads_back_after_excel(form):
    answers = ["=1+1", "1.10", "Café 東京 😀", 'Two\nlines, "quoted"', "x " * 30_000, "TRUE"]
    names = ["007", "7", "123456e78901", "-a", "1-2", "1234567890123456"]
    retyped = {"007": "7", "123456e78901": "1.23E+78906", "1-2": "02-Jan", names[5]: "1.23457E+15"}
    rows = sampled(map(verdict_of, names, [30, 90] * 3, answers), "--threshold", 60.5)
    assert max(len(row["response"]) for row in rows) < 32_767
    for row in rows:
        row |= {"label": " Pass" if names.index(row["id"].lstrip("'")) % 2 else "FAIL"}
        row |= {"id": retyped.get(row["id"], row["id"]), "threshold": "60,5"}
    if form == "xlsx":
        book = openpyxl.Workbook()
        for cells in [["Our labels"], list(rows[0]), *(list(row.values()) for row in rows)]:
            book.active.append(cells)
        book.save("labels.csv")
    else:
        with Path("labels.csv").open("w", encoding=form[0], errors="replace", newline="") as file:
            csv.writer(file, delimiter=form[1]).writerows([rows[0], *map(dict.values, rows), []])
    found = validated()
    assert not any(found["label_problems"].values())
    table = found["confusion"]
    assert (table["threshold"], table["caught"], table["passed"]) == (60.5, 3, 3)


def test_counts_disagreements_and_a_rate_weighted_by_the_threshold_of_the_draw():
    rows = sampled(run_of([30] * 100 + [60] * 100 + [90] * 800), "-n", 40, "--threshold", 70)
    low, high = ([r for r in rows if (int(r["id"][1:]) < 200) == side] for side in (True, False))
    bad = {row["id"] for row in (*low[:15], *high[:1])}
    fill_in(lambda row: "fail" if row["id"] in bad else "pass", note="Wrong unit.")
    found = validated()
    keys = ("threshold", "caught", "missed", "false_alarms", "passed", "kappa")
    assert [found["confusion"][key] for key in keys] == [70, 15, 1, 5, 19, 0.7]
    assert found["confusion"]["catch_rate"]["value"] == 15 / 16
    (missed,) = (one for one in found["disagreements"] if one["kind"] == "missed")
    assert (missed["id"], missed["note"], len(found["disagreements"])) == (
        high[0]["id"],
        "Wrong unit.",
        6,
    )
    rate, other = found["failure_rate"], validated("--threshold", 50)["failure_rate"]
    assert (rate["judged"], other["judged"], rate["labelled"], rate["rows"]) == (0.2, 0.1, 40, 1000)
    assert rate["corrected"] == other["corrected"] == pytest.approx(0.2 * 0.75 + 0.8 * 0.05)
    assert 0.12 < rate["ci_low"] < 0.19 < 0.3 < rate["ci_high"] < 0.36
    result = caims("validate", "run.jsonl", "--labels", "labels.csv", "-o", "v.json")
    caims("report", "v.json", "-o", "v.html")
    for text in (said(result), Path("v.html").read_text("utf-8")):
        for words in ("agrees with 34 of 40", "failure rate: 19.0%", "at random", "Wrong unit."):
            assert words in text
    caims("report", "v.json", "--no-text", "-o", "v.html")
    assert "Wrong unit." not in Path("v.html").read_text("utf-8")


def test_bad_labels_are_named_and_too_few_give_no_rate():
    rows = sorted(sampled(run_of([30] * 3 + [90] * 7)), key=lambda row: row["id"])
    rows = [row | {"label": "pass"} for row in rows]
    rows[3]["label"], rows[4]["response"] = "", "Another answer."
    write_sheet([*rows, rows[5] | {"label": "fail"}, rows[6] | {"id": "gone"}, rows[7]])
    found = validated()
    named = {"unknown": ["gone"], "conflicting": ["r5"], "other_response": ["r4"]}
    assert (found["label_problems"], found["confusion"]["agreement"]["n"]) == (named, 7)
    assert all(repr(name) in " ".join(found["caveats"]) for name in ("gone", "r5", "r4"))
    assert (found["failure_rate"], "only 3 of" in found["failure_rate_reason"]) == (None, True)


def test_repeated_ids_are_told_apart_by_their_answers():
    sampled([verdict_of("a", 30, "Bad."), verdict_of("a", 90, "Good.")])
    fill_in(lambda row: "pass" if row["response"] == "Good." else "fail")
    assert (validated()["confusion"]["kappa"], validated()["disagreements"]) == (1, [])
    Path("labels.csv").write_text('{"id": "a", "label": true}')
    assert (
        "fit several rows: 'a'" in caims("validate", "run.jsonl", "--labels", "labels.csv").stderr
    )


@pytest.mark.parametrize(
    "content, message",
    [
        ("id,label\nr0,\n", "still empty"),
        ("id,verdict\nr0,pass\n", "needs a column 'label'"),
        ("id,label\nr0,maybe\nr1,pass\n", "'maybe'"),
        ('id,label\nr0,"pass\nr1,fail\n', "line 2: a quote"),
        ("id,label,threshold\nr0,pass,high\n", "no number"),
    ],
)
def test_a_file_that_cannot_be_used_names_the_fix(content, message):
    Path("labels.csv").write_text(content)
    with pytest.raises(ConfigError, match=message):
        validate(run_of([30, 90]), labels="labels.csv")


def test_a_sample_alone_gives_no_failure_rate():
    sampled(run_of([30] * 10 + [90] * 90), "-n", 20)
    fill_in(lambda row: "fail" if len(row["id"]) == 2 else "pass")
    (found,) = printed(caims("validate", "labels.csv", "--judge", "mock", "--json"))
    assert "results that it was drawn from" in found["failure_rate_reason"]


def test_a_threshold_is_recommended_only_when_it_wins():
    def advice(good, bad):
        rows = [(score, "pass") for score in good] + [(score, "fail") for score in bad]
        run = [verdict_of(str(n), s, metadata={"label": word}) for n, (s, word) in enumerate(rows)]
        return validate(run, threshold=70).recommended_threshold

    assert (advice([90] * 40, [80] * 8), advice([90] * 40, [80] * 20)) == (None, 85)
    chance = random.Random(0)
    noise = [[[chance.uniform(40, 100) for _ in range(30)] for _ in "ab"] for _ in range(30)]
    assert sum(advice(*sides) is not None for sides in noise) <= 2
