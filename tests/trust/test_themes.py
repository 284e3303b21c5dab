"""Themes, selections and samples."""

import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from browser_support import opened
from caims_core import Interaction, Scorer, read_verdicts, trust
from caims_core._base import Reservoir
from cli_support import caims, printed
from loop_support import judge_of_themes, scored_with_themes
from support import Scripted, fault, faults, http_error, said, turns, write_rows


def test_themes_are_counted_by_rows_with_quotes_fixes_and_groups(server):
    result = caims("themes", scored_with_themes(server), "--group-by", "intent", "-o", "t.json")
    saved = json.loads(Path("t.json").read_text())
    assert [(one["test"], one["rows"]) for one in saved["themes"]] == [
        ("window", [f"r{n}" for n in range(6)]),
        ("postage", ["r6", "r7", "r8"]),
    ]
    assert (result.returncode, saved["no_theme"], len(server.received)) == (0, 1, 2)
    for words in (
        "6 rows, 30.0% (14.5% to 51.9%)",
        'r0: "window 0" Not </reason> so.',
        "By intent: w (6 of 6 rows)",
        "Fix: Mend window.",
        "fit no theme: 1",
        "A model wrote",
    ):
        assert words in said(result)
    assert [one.judged.count("</reason>") for one in server.received] == [10, 10]
    assert "<name>Wrong &lt;b&gt;window</name>" in server.received[1].judged
    assert "**1\\. Wrong \\<b\\>window**" in caims("themes", "v.jsonl", "--markdown").stdout
    assert trust.themes(read_verdicts("v.jsonl")).themes[1].rows == ("r6", "r7", "r8")
    assert len(server.received) == 2


def test_calls_grow_by_one_for_each_100_findings_and_a_failed_one_is_counted(server):
    scored_with_themes(server, window=250)
    assert "4 calls to make" in caims("themes", "v.jsonl", "--dry-run").stdout
    server.script = lambda request: (
        http_error(400, "No.")
        if request.judged.count("<finding ") == 50
        else judge_of_themes(request)
    )
    result = caims("themes", "v.jsonl", "--json")
    (found,) = printed(result)
    assert (result.returncode, found["unsorted"], len(found["themes"][0]["rows"])) == (3, 50, 200)
    assert server.received[0].judged.count("<finding ") == 200


@pytest.mark.parametrize("earlier", [["v.jsonl"], []])
def test_a_later_run_shows_which_themes_grew_and_which_are_gone(server, earlier):
    caims("themes", scored_with_themes(server), "-o", "t.json")
    scored_with_themes(server, "new.jsonl", postage=15, fine=5)
    (found,) = printed(caims("themes", *earlier, "new.jsonl", "--themes", "t.json", "--json"))
    trends = [(one["test"], one["trend"], one["beyond_chance"]) for one in found["themes"]]
    assert trends == [("postage", "grew", True), ("window", "gone", True)]
    assert not any("Group these" in one.prompt for one in server.received)


def test_themes_can_be_written_by_hand_and_a_broken_file_is_named(server):
    Path("t.json").write_text('{"themes": [{"name": "Odd", "test": "odd"}]}')
    (found,) = printed(caims("themes", scored_with_themes(server), "--themes", "t.json", "--json"))
    assert (found["themes"][0]["rows"], found["no_theme"]) == (["r9"], 9)
    Path("t.json").write_text('{"themes": [{"name": "Odd"}]}')
    assert "themes.0.test" in said(caims("themes", "v.jsonl", "--themes", "t.json"))


def test_with_no_text_or_under_three_findings_no_call_is_made(server):
    refused = caims("themes", scored_with_themes(server, "v.jsonl", "--no-text"))
    assert (refused.returncode, "--no-text" in said(refused)) == (2, True)
    assert caims("select", "v.jsonl", "--as-tests").returncode == 2
    few = caims("themes", scored_with_themes(server, window=2, fine=3))
    assert (few.returncode, "no call was made" in said(few), server.received) == (0, True, [])


def test_the_report_has_a_bar_for_each_theme_that_opens_its_rows(server, browser):
    caims("themes", scored_with_themes(server), "-o", "t.json")
    caims("report", "t.json")
    with opened(browser, Path("report.html")) as page:
        widths = [bar.bounding_box()["width"] for bar in page.locator(".theme rect").all()]
        assert widths[0] == pytest.approx(2 * widths[1], abs=1)
        page.get_by_text("Wrong <b>postage").click()
        assert page.locator("mark:visible").all_inner_texts() == [f"postage {n}" for n in (6, 7, 8)]
    caims("report", "t.json", "--no-text")
    assert "postage" not in Path("report.html").read_text()


@pytest.mark.parametrize(
    "flags, rows",
    [
        (["--failed"], 10),
        (["--kind", "contradiction", "--where", "intent=p", "--where", "intent=o"], 4),
        (["--themes", "t.json", "--theme", "1"], 6),
        (["--failed", "-n", "4"], 4),
    ],
)
def test_a_selection_is_a_results_file_whose_gate_says_what_it_is(server, flags, rows):
    caims("themes", scored_with_themes(server), "-o", "t.json")
    caims("select", "v.jsonl", *flags, "-o", "s.jsonl")
    assert len(list(read_verdicts("s.jsonl"))) == rows
    assert caims("select", "v.jsonl", *flags).stdout == Path("s.jsonl").read_text()
    for gate in (["rescore", "--min-pass-rate", 0], ["compare", "s.jsonl", "--fail-on-regression"]):
        assert "are a selection" in caims(*gate, "s.jsonl", "--json").stderr


@pytest.mark.parametrize(
    "flags, code",
    [("--kind wrng", 2), ("--where nothing=1", 2), ("--theme 1", 2), ("--where intent=z", 1)],
)
def test_a_selection_that_finds_nothing_replaces_no_file(server, flags, code):
    Path("s.jsonl").write_text("Mine.")
    result = caims("select", scored_with_themes(server), *flags.split(), "-o", "s.jsonl")
    assert (result.returncode, Path("s.jsonl").read_text()) == (code, "Mine.")


def test_a_fault_in_an_earlier_turn_gives_a_test_of_that_turn_and_duplicates_become_one():
    row = Interaction.from_messages(turns("Q1?", "It is 54.", "Q2?", "Fine."), id="c", context="P")
    verdicts = [
        Scorer(Scripted(faults(fault(quote="54", reason=why))), scope="conversation").score(row)
        for why in ("One.", "Two.", "One.")
    ]
    Path("v.jsonl").write_text("\n".join(one.model_dump_json() for one in verdicts))
    (test,) = printed(caims("select", "v.jsonl", "--as-tests"))
    assert [text[-9:] for text in test.pop("criteria")] == ['"54" One.', '"54" Two.']
    assert test == {"id": "c#1", "question": "Q1?", "context": ["P"]}


def test_a_sample_of_an_export_keeps_conversations_whole_and_follows_its_seed():
    rows = [
        {"conversation_id": f"c{n}", "turn": turn, "question": f"Q{n}?", "response": "R"}
        for turn in (1, 2, 3)
        for n in range(40)
    ]
    command = "score", "-", "--judge", "mock", "--sample", 12, "--json"
    given = Path(write_rows(rows)).read_bytes()
    first, again, other = (printed(caims(*command, "--seed", n, stdin=given)) for n in (0, 0, 1))
    assert (
        [one["id"] for one in first] == [one["id"] for one in again] != [one["id"] for one in other]
    )
    assert list(Counter(one["interaction"]["conversation_id"] for one in first).values()) == [3] * 4
    assert "a random 12 of 120 rows" in str(first[0]["caveats"])


@given(st.lists(st.sampled_from("abcdefg") | st.none(), max_size=40), st.integers(1, 20))
def test_a_reservoir_has_enough_rows_in_order_and_splits_no_group(groups, size):
    urn = Reservoir(size, 0)
    for place, group in enumerate(groups):
        urn.add(place, group)
    kept = urn.items()
    assert (kept == sorted(kept), len(kept) >= min(size, len(groups))) == (True, True)
    drawn = Counter(groups[place] for place in kept if groups[place])
    assert all(groups.count(name) == rows for name, rows in drawn.items())
