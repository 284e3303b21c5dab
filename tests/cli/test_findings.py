"""What the commands show and save under caims-2."""

import csv
from pathlib import Path

import pytest

from caims_core import Settings, read_verdicts
from cli_support import caims, printed
from support import CLAUDE, answer, fault, faults, in_turn, said, scripted_rows, write_rows

CAIMS_2 = ["--judge", CLAUDE, "--rubric", "caims-2"]


def mixed_rows():
    bad = ["severity=major kind=wrong quote=Answer."] * 3 + ["severity=minor kind=filler"]
    rows = scripted_rows(*(f"all=90 {script}" for script in [*bad, *[""] * 6]))
    return write_rows([row | {"team": "ab"[i % 2]} for i, row in enumerate(rows)])


def test_a_summary_leads_with_the_pass_rate_and_then_the_failure_modes(server):
    text = said(caims("score", mixed_rows(), *CAIMS_2, "--group-by", "team", "-o", "v.jsonl"))
    assert text.startswith(
        "Pass rate 70% (95% interval 39.6% to 89.2%) 7 of 10 rows reach score 70."
    )
    assert 'wrong 3 0 r0: "Answer."' in text
    assert text.index("Failure modes") < text.index("by team") < text.index("Mean proxy")
    assert ("a wrong 2 0" in text, "b wrong 1 0" in text, "filler 0 1" in text) == (
        True,
        True,
        True,
    )
    assert "Pass rate 0% " in said(caims("rescore", "v.jsonl", "--threshold", 95))
    caims("report", "v.jsonl", "-o", "page.html")
    page = Path("page.html").read_text("utf-8")
    assert page.index("Pass rate 70%") < page.index("Failure modes") < page.index("Mean proxy")


def test_the_turns_of_one_conversation_count_as_fewer_rows(server):
    rows = scripted_rows(*["severity=major"] * 10, *["all=90"] * 30)
    apart, together = (
        said(caims("score", write_rows(given), *CAIMS_2))
        for given in (rows, [row | {"conversation_id": i // 10} for i, row in enumerate(rows)])
    )
    assert "75% (95% interval 59.8% to 85.8%)" in apart
    assert "75% (95% interval 25.6% to 96.3%)" in together


def test_a_table_has_the_worst_finding_and_keeps_the_criteria_column(server):
    server.script = in_turn(faults(fault("critical", quote="=56"), met=[True, False]))
    Path("rows.csv").write_text('Question,Answer,Criteria\nSum?,=56,"Is right.\nIs kind."\n')
    caims("score", "rows.csv", *CAIMS_2, "-o", "v.csv")
    (row,) = csv.DictReader(Path("v.csv").read_text("utf-8-sig").splitlines(keepends=True))
    assert (row["finding_severity"], row["finding_quote"]) == ("critical", "'=56")
    assert row["Criteria"] == "Is right.\nIs kind."


@pytest.mark.parametrize("value", [3, {"tone": 2}, [{"points": 1}], None, True])
def test_any_criteria_column_that_release_1_read_is_still_read(value):
    rows = write_rows([{"question": "Q?", "response": "A.", "criteria": value, "Criteria": "B."}])
    (verdict,) = printed(caims("score", rows, "--judge", "mock", "--json"))
    assert verdict["interaction"]["metadata"].get("criteria") == value


def test_no_text_keeps_quotes_reasons_and_criteria_out_of_results_cache_and_report(server):
    reply = faults(fault(quote="SECRET", reason="SECRET"), met=[False]).replace("Look", "SECRET")
    server.script = in_turn(reply)
    rows = write_rows(
        [answer("SECRET", criteria=["SECRET"], metadata={"model": m}).model_dump() for m in "ab"]
    )
    Path("rules.txt").write_text("SECRET")
    command = ["score", rows, *CAIMS_2, "--policy", "rules.txt"]
    shown = [said(caims(*command, "--no-text", "-o", "bare.jsonl")) for _ in range(2)]
    caims(*command, "--no-cache", "-o", "whole.jsonl")
    shown.append(
        said(
            caims("rescore", "whole.jsonl", "--no-text", "--rubric", "caims-2", "-o", "again.jsonl")
        )
    )
    caims("report", "whole.jsonl", "--no-text", "-o", "page.html")
    files = [
        *map(Path, ["bare.jsonl", "again.jsonl", "page.html"]),
        *Settings().cache_dir.iterdir(),
    ]
    assert [path for path in files if b"SECRET" in path.read_bytes()] == []
    assert "SECRET" not in " ".join(shown)
    for verdict in [*read_verdicts("bare.jsonl"), *read_verdicts("again.jsonl")]:
        assert [finding.kind for finding in verdict.findings] == ["wrong", "unmet_criterion"]
        assert verdict.rescore("caims-2").score == 40.5


def test_a_batch_sends_the_same_request(judge, server):
    rows = write_rows(
        [{"question": "Q?", "response": "[[standin severity=major]]", "criteria": "A."}]
    )
    command = ["score", rows, "--judge", judge, "--rubric", "caims-2", "--json"]
    (batched,), (direct,) = (
        printed(caims(*command, "--batch")),
        printed(caims(*command, "--no-cache")),
    )
    assert (batched["score"], batched["findings"]) == (31.5, direct["findings"])
    assert server.received[0].prompt == server.received[1].prompt


def test_a_conversation_gets_one_verdict_in_score_and_validate(server):
    chat = [{"role": role, "content": "Hi."} for role in ["user", "assistant"] * 2]
    rows = write_rows(
        [{"messages": chat, "label": "pass"}, {"messages": chat[:2], "label": "fail"}]
    )
    whole = [rows, *CAIMS_2, "--scope", "conversation", "--no-cache"]
    assert "--every-turn" not in said(caims("score", *whole))
    assert printed(caims("validate", *whole, "--json"))[0]["basis"]["scope"] == "conversation"
    assert [request.judged[:21] for request in server.received] == ["<whole_conversation/>"] * 4
    assert caims("score", *whole, "--every-turn").returncode == 2


def test_compare_takes_70_as_the_pass_mark(server):
    for name, value in (("a.jsonl", 90), ("b.jsonl", 68)):
        caims("score", write_rows(scripted_rows(f"all={value}")), *CAIMS_2, "-o", name)
    command = ["compare", "a.jsonl", "b.jsonl", "--max-new-failures", 0]
    assert (caims(*command).returncode, caims(*command, "--threshold", 50).returncode) == (1, 0)
